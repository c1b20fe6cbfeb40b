"""Prints what a command's `--json` asks for."""

import codecs
import json
from typing import Any

import msgspec

from ctxlab.core.frozen import Json


def write(value: Json) -> None:
    """Print JSON in ASCII, which any console can show and no terminal takes for a command."""
    text = msgspec.json.format(msgspec.json.encode(value), indent=1).decode()
    codecs.register_error("ctxlab-json", _escaped)
    print(text.encode("ascii", "ctxlab-json").decode().replace("\x7f", "\\u007f"))


def _escaped(error: Any) -> tuple[str, int]:
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end
