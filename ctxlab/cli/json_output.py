"""Prints what a command's `--json` asks for."""

import json
import re

import msgspec

from ctxlab.core.frozen import Json


def write(value: Json) -> None:
    """Print JSON in ASCII, which any console can show and no terminal takes for a command."""
    text = msgspec.json.format(msgspec.json.encode(value), indent=1).decode()
    print(re.sub(r"[^\n -~]+", lambda run: json.dumps(run[0])[1:-1], text))
