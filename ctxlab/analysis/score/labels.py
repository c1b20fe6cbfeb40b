"""The file of labels: for each compaction, the facts that whoever goes on must know.

It is a JSON list. docs/json.md describes its fields.
"""

import json
import os
import unicodedata
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath

import msgspec
from msgspec import Struct

from ctxlab.core.errors import CtxlabError
from ctxlab.core.paths import user_path

Key = str | tuple[str, ...]  # a phrase, or several of which one is enough


class LabelledFact(Struct, frozen=True, omit_defaults=True, kw_only=True):
    type: str = ""  # "goal", "rule", "decision", "outcome", "finding", "pending" or "state"
    fact: str
    keys: tuple[Key, ...] = ()  # a passage holds the fact if it has every one of these
    critical: bool | None = None  # whether its loss would do harm or waste the user's time
    claude_code: float | None = None  # whether the recorded summary conveys it: 1, 0.5 or 0

    def __post_init__(self) -> None:
        groups = ([key] if isinstance(key, str) else key for key in self.keys)
        if not self.fact.strip() or not all(any(map(str.strip, group)) for group in groups):
            raise ValueError("a fact, and each group of its keys, must hold some text")

    def __repr__(self) -> str:  # no text: a repr ends up in saved notebooks
        return "<Labelled fact>"


class Labels(Struct, frozen=True):
    """The facts of one compaction."""

    file: str
    summary: str  # the case's id
    facts: tuple[LabelledFact, ...]

    def __repr__(self) -> str:
        return f"<Labels: {len(self.facts)} facts>"


def read_labels(path: str | os.PathLike[str]) -> list[Labels]:
    """Read a file of labels. Raises CtxlabError, with the place, if it is not one."""
    try:
        entries = json.loads(user_path(path).read_bytes())
        found = msgspec.convert(entries, list[Labels], strict=False)
    except OSError as error:
        raise CtxlabError(f"Could not read {path}: {error.strerror}.") from error
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise CtxlabError(
            f"{path} is not a file of labels, which is a JSON list: {error}."
        ) from error
    return [
        Labels(each.file.strip(), each.summary.strip(), tuple(map(tidied, each.facts)))
        for each in found
    ]


def tidied(fact: LabelledFact) -> LabelledFact:
    """The fact with its type and keys in lower case, and each key as a group."""
    groups = ([key] if isinstance(key, str) else key for key in fact.keys)
    keys = tuple(tuple(_composed(key).lower() for key in group if key.strip()) for group in groups)
    kind = fact.type.strip().lower()
    return msgspec.structs.replace(fact, type=kind, fact=_composed(fact.fact), keys=keys)


def encode_labels(labels: Sequence[Labels]) -> bytes:
    """One fact to a line, so that the file can be read, corrected and compared."""

    def line(value: object) -> str:
        return json.dumps(msgspec.to_builtins(value), ensure_ascii=False)

    entries = [
        f'{{"file": {line(each.file)}, "summary": {line(each.summary)}, "facts": [\n'
        + ",\n".join(f"  {line(fact)}" for fact in each.facts)
        + "\n]}"
        for each in labels
    ]
    return ("[\n" + ",\n".join(entries) + "\n]\n").encode(errors="replace")


def by_file(labels: Sequence[Labels], paths: Sequence[Path]) -> dict[Path, list[Labels]]:
    """Give each entry to the file whose path ends most like its own. Others are left out.

    So the labels still apply when their folder has moved, or when only a part of it is scored.
    """
    named: dict[str, list[Path]] = {}
    for path in paths:
        named.setdefault(_composed(path.name), []).append(path)
    found: dict[Path, list[Labels]] = {}
    for entry in labels:
        parts = PurePosixPath(_composed(entry.file).replace("\\", "/")).parts
        alike = {path: _common_ending(path, parts) for path in named.get("".join(parts[-1:]), ())}
        if alike:
            found.setdefault(max(alike, key=alike.__getitem__), []).append(entry)
    return found


def _composed(text: str) -> str:
    """macOS can store "é" as two characters, which would match nothing in a summary."""
    return unicodedata.normalize("NFC", text)


def _common_ending(path: Path, parts: tuple[str, ...]) -> int:
    """How many of the last folders and names the two paths share."""
    pairs = zip(reversed(path.absolute().parts), reversed(parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
