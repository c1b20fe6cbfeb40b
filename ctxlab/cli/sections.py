"""Prints the tables of `present.sections` in a terminal."""

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from ctxlab.charts.palette import BLUE
from ctxlab.cli import terminal
from ctxlab.present.sections import Section

BAR_WIDTH = 20
CUT_SHORT = ("Session", "Project", "Title")  # where these do not fit, they end in "…"


def print_section(out: Console, section: Section) -> None:
    if section.title:
        terminal.heading(out, terminal.plain(section.title), terminal.plain(section.note))
    grid = terminal.table(*section.columns, *([""] if section.bars else []))
    for at, row in enumerate(section.rows):
        cells = [Text(terminal.one_line(cell, 400)) for cell in row]
        for name, cell in zip(section.columns, cells, strict=True):
            if name in CUT_SHORT:
                cell.no_wrap, cell.overflow = True, "ellipsis"
        bar = [terminal.bar(section.bars[at], BAR_WIDTH, BLUE)] if section.bars else []
        grid.add_row(*cells, *bar)
    if section.rows:
        out.print(grid)
    for footnote in section.footnotes:
        print_note(out, footnote)


def print_note(out: Console, text: str) -> None:
    out.print(Padding(Text(terminal.plain(text), "dim"), (0, 0, 0, 1), expand=False))
