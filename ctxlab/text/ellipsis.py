"""Cutting text to a width. `textwrap.shorten` drops whole words, and a path or Chinese is one."""


def first_chars(text: str, width: int) -> str:
    """At most `width` characters from the start, of which the last is "…" if more follow."""
    return text if len(text) <= width else text[: width - 1] + "…"


def last_chars(text: str, width: int) -> str:
    """The same from the end, by which a long path is best known."""
    return text if len(text) <= width else "…" + text[1 - width :]
