"""The history of many sessions as one offline HTML page, with no JavaScript."""

import os
from html import escape

from ctxlab.analysis.history.totals import Sessions
from ctxlab.charts.palette import BLUE, FONT, GRID, INK, MUTED, PAPER
from ctxlab.charts.svg_weeks import weeks_picture
from ctxlab.core.files import write_file
from ctxlab.core.frozen import well_formed
from ctxlab.present.history import LIST_PRICES, Tables, headline
from ctxlab.present.sections import Section
from ctxlab.present.weeks import week_chart
from ctxlab.widgets.report import is_report

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>ctxlab report</title>
<style>
body {{ max-width: 980px; margin: 24px auto; padding: 0 16px; font: 14px/1.45 {font};
       color: {ink}; background: {paper}; }}
h1 {{ font-size: 20px; }}
h2 {{ font-size: 16px; margin: 28px 0 6px; }}
p, small, th {{ color: {muted}; font-weight: normal; font-size: 13px; }}
svg {{ max-width: 100%; height: auto; }}
table {{ border-collapse: collapse; }}
th, td {{ padding: 3px 18px 3px 0; text-align: left; border-bottom: 1px solid {grid}; }}
.number {{ text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }}
.short {{ white-space: nowrap; }}
.bar {{ height: 8px; background: {bar}; }}
</style>
{body}
</html>
"""


def write_page(
    history: Sessions, path: str | os.PathLike[str], with_text: bool, overwrite: bool
) -> None:
    """Write the page. It replaces only another of ctxlab's reports, unless `overwrite` is set."""
    tables = Tables(history, with_text, limit=None)
    sections = [
        *tables.answers(),
        *tables.causes(),
        *tables.totals(),
        tables.sessions(history.sessions, history.order),
        *tables.gaps(),
    ]
    hidden = "" if with_text else " This page holds no titles, paths or private names."
    body = [
        f"<h1>{escape(headline(history))}</h1>",
        f"<p>{escape(f'Dollars are {LIST_PRICES}.{hidden}')}</p>",
        weeks_picture(week_chart(history)),
        *map(_section, sections),
    ]
    colors = {"ink": INK, "paper": PAPER, "muted": MUTED, "grid": GRID, "bar": BLUE}
    page = PAGE.format(font=FONT, body="\n".join(body), **colors)
    write_file(path, well_formed(page).encode(), may_replace=is_report, overwrite=overwrite)


def _section(section: Section) -> str:
    def cells(tag: str, texts: tuple[str, ...]) -> str:
        pairs = zip(section.columns, texts, strict=True)
        return "".join(f"<{tag}{_style(name, text)}>{escape(text)}</{tag}>" for name, text in pairs)

    rows = [cells("td", row) for row in section.rows]
    for at, length in enumerate(section.bars):
        rows[at] += f'<td><div class="bar" style="width:{160 * length:.0f}px"></div></td>'
    header = tuple(name.removeprefix(">") for name in section.columns)
    if rows and any(header):
        rows.insert(0, cells("th", header))
    table = "<table>" + "\n".join(f"<tr>{row}</tr>" for row in rows) + "</table>" if rows else ""
    notes = "".join(f"<p>{escape(note)}</p>" for note in section.footnotes)
    return f"<h2>{escape(section.title)} <small>{escape(section.note)}</small></h2>{table}{notes}"


def _style(column: str, text: str) -> str:
    """Numbers are set to the right, and a short text such as a date stays on one line."""
    if column.startswith(">"):
        return ' class="number"'
    return ' class="short"' if len(text) <= len("2026-03-31") else ""
