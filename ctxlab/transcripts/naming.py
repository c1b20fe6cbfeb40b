"""Names that a transcript does not give: a session's title and project, and a response's id."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from ctxlab.core.blocks import text_of
from ctxlab.core.frozen import Json, well_formed
from ctxlab.speakers import command_in
from ctxlab.text.ellipsis import first_chars

TITLE_CHARS = 80
_A_WORD = re.compile(r"[^\W\d_]{2}")
# What people type to go on with a session, which says nothing of what it is about.
_NO_SUBJECT = re.compile(r"(?:ok(?:ay)?|yes|no|hi|hey|hello|go(?: on| ahead)?|continue)\W*", re.I)
_HEADING = re.compile(r"^#+ (.+)", re.MULTILINE)
_TAG = re.compile(r"</?[\w-]+(?: [^<>]*)?>")


class Attributed(Protocol):
    """A block, or a draft of one."""

    @property
    def kind(self) -> str: ...
    @property
    def origin(self) -> str: ...
    @property
    def user_words(self) -> str: ...
    @property
    def data(self) -> Json: ...


def title_from(blocks: Iterable[Attributed]) -> str:
    """The first request that says something; if there is none, the first task from an agent."""
    task = ""
    for block in blocks:
        if block.kind == "prompt":
            text = text_of(block.data)
            title = short_title(str(command_in(text) or block.user_words or text))
            if is_telling(title):
                return title
        elif block.origin == "plan" and (heading := _HEADING.search(text_of(block.data))):
            return short_title(heading[1])
        elif block.origin == "agent" and not task:
            task = short_title(_TAG.sub(" ", text_of(block.data)[: TITLE_CHARS * 8]))
    return task if is_telling(task) else ""


def is_telling(title: str) -> bool:
    """Whether a title says anything, as "1" and "ok" do not."""
    return bool(_A_WORD.search(title)) and not _NO_SUBJECT.fullmatch(title)


def short_title(text: str) -> str:
    return first_chars(" ".join(text.lstrip()[: TITLE_CHARS * 4].split()), TITLE_CHARS)


def untitled(path: Path) -> str:
    """The title of a session in which nothing that could serve as one was said."""
    return short_title(f"Untitled ({well_formed(path.name)})")


def project_from(cwd: object, path: Path) -> str:
    """The folder that a session ran in; if its file does not say, the nearest one with a name."""
    if isinstance(cwd, str) and cwd.strip():
        return cwd
    names = (folder.name for folder in path.absolute().parents)
    return well_formed(next(filter(_A_WORD.search, names), "Unknown project"))


def made_up_id(*facts: object) -> str:
    """An id for a response that has none of its own.

    Give the facts that a fork or a resume copies unchanged, so that the copy gets the same id and
    is counted once, and enough of them that two different responses do not.
    """
    import hashlib  # it takes some milliseconds, and most files never need it

    return "response-" + hashlib.blake2b(ascii(facts).encode(), digest_size=8).hexdigest()
