"""What the lower layers are handed by the layers above them."""

from typing import Protocol

from ctxlab.core.frozen import Json


class Summarizer(Protocol):
    """Writes what stands in for `messages`, in at most `budget` o200k tokens.

    The previous summary, if there is one, is the first block of the first message.
    """

    def __call__(self, messages: list[Json], *, budget: int, instructions: str) -> str: ...


class Model(Protocol):
    """Answers the keyword arguments of `messages.create` with a Message, as a dict.

    A response with no "usage" has its usage estimated.
    """

    def __call__(self, request: Json) -> Json: ...


class Files(Protocol):
    """The agent's files, by POSIX path."""

    def read(self, path: str) -> str | None:
        """The file's text, or None if there is no such file."""

    def paths(self) -> list[str]:
        """Every file, the most recently modified last."""
