"""What the commands share for printing: one console, one look, and text that stays text.

The console has markup, emoji codes and highlighting turned off, so style with `rich.text.Text`
or `style=`. Pass whatever came from a transcript through `plain` or `one_line` first.
"""

import re
from datetime import datetime

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ctxlab.text.ellipsis import first_chars

# Control characters drive a terminal; the marks of direction can reorder what it shows.
_UNSAFE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
WIDEST = 110  # lines longer than this are hard to follow


def console(stderr: bool = False) -> Console:
    """A console on the current standard output or error."""
    out = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    out.width = min(out.width, WIDEST) if out.is_terminal else WIDEST
    return out


def plain(text: str) -> str:
    """`text` with each control character spelled out, as in `\\x1b`. Line breaks and tabs stay."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, width: int = 80) -> str:
    """`text` made plain, on one line, and cut to `width` characters."""
    return first_chars(plain(" ".join(text.lstrip()[: width * 8].split())), width)


def heading(out: Console, title: str, note: str = "") -> None:
    out.print()
    out.print(Text.assemble((title, "bold"), (f"  {note}" if note else "", "dim")))


def table(*columns: str) -> Table:
    """A quiet table. A column whose name begins with ">" holds numbers, and is set to the right."""
    grid = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        show_header=any(name.lstrip(">") for name in columns),
        header_style="dim",
        border_style="dim",
        padding=(0, 0, 0, 1),
    )
    for name in columns:
        if name.startswith(">"):
            grid.add_column(name[1:], justify="right", no_wrap=True)
        else:
            grid.add_column(name, overflow="fold")
    return grid


def bar(share: float, width: int = 24, color: str = "") -> Text:
    cells = round(min(1, max(0, share)) * width * 2)
    return Text("━" * (cells // 2) + "╸" * (cells % 2), style=color, no_wrap=True)


def when(time: float) -> str:
    """Local time, or nothing if it is not known."""
    return datetime.fromtimestamp(time).strftime("%Y-%m-%d %H:%M") if time > 1e8 else ""
