"""`ctxlab inspect --losses`, `--find` and `--advise`: for the terminal, and as JSON.

Both quote the transcript: whoever asks what was lost asks for its words.
"""

from rich.console import Console
from rich.text import Text

from ctxlab.analysis import advice
from ctxlab.analysis import find as finding
from ctxlab.analysis import losses as auditing
from ctxlab.analysis.losses.audit import ROWS
from ctxlab.analysis.sheet import INDENTS, Line, Record, Sheet, Table
from ctxlab.analysis.traffic import calls_by
from ctxlab.cli import hook, terminal
from ctxlab.core.trace import Trace


def losses(trace: Trace, limit: int | None) -> None:
    print_sheet(
        auditing.losses(trace, ROWS if limit is None else limit or None).show(with_text=True)
    )


def find(trace: Trace, phrase: str) -> None:
    print_sheet(finding.find(trace, phrase).show(with_text=True))


def advise(trace: Trace) -> None:
    result = advice.advise(trace)
    print_sheet(result.show(with_text=True))
    hook.say_if_installed(tip.habit for tip in result.tips + result.lesser)


def losses_json(trace: Trace) -> Record:
    result = auditing.losses(trace)
    return {"method": auditing.METHOD, "compactions": [_audit(result, a) for a in result.audits]}


def find_json(trace: Trace, phrase: str) -> Record:
    found = finding.find(trace, phrase)
    return {
        "phrase": phrase,
        "verdict": found.verdict,
        "state": found.state,
        "in_context": found.in_context,
        "moments": list(found.rows()),
        "calls": list(found.calls),
        "subagents": list(found.subagents),
        "nearest": found.nearest,
    }


def advise_json(trace: Trace) -> Record:
    result = advice.advise(trace)
    return {
        "settings": list(result.comparison.rows()),
        "caveat": result.comparison.caveat,
        "advice": list(result.rows()),
    }


def _audit(result: auditing.Losses, audit: auditing.Audit) -> Record:
    first, hooked = audit.first(), result.kept_by_hook(audit) if result.tries_hook(audit) else None
    return {
        "compaction": audit.number,
        "trigger": audit.event.trigger,
        "after_call": calls_by(result.trace, audit.step),
        "weight": round(audit.weight, 1),
        "rows": [
            row.record() | {"kept_by_hook": None if hooked is None else row in hooked}
            for row in first
        ],
        "lesser_rows": [row.record() for row in audit.rows if row not in first],
        "sentences": dict(audit.sentences),
        "names_dropped": audit.names_dropped,
        "names_used_again": list(audit.names_used_again),
        "rereading": audit.rereading._asdict(),
        "next": audit.next._asdict(),
        "usual": audit.usual._asdict(),
    }


def print_sheet(sheet: Sheet) -> None:
    """Print an answer in the terminal's own styles."""
    out = terminal.console()
    for part in sheet.parts:
        if isinstance(part, Table):
            grid = terminal.table(part.header[0], *(f">{name}" for name in part.header[1:]))
            for row in part.rows:
                grid.add_row(*map(terminal.plain, row))
            out.print(grid)
        else:
            _print_line(out, part)


def _print_line(out: Console, line: Line) -> None:
    text = terminal.plain(line.text)
    if line.style == "heading":
        terminal.heading(out, text)
    elif line.style == "quote":  # the terminal wraps it, so that it is copied as one line
        out.print(Text.assemble("    > ", (text, "cyan")), soft_wrap=True)
    else:
        lead = f"{line.lead} " if line.lead else ""
        whole = Text.assemble((lead, "bold"), text, style="dim" if line.style == "note" else "")
        first, rest = INDENTS.get(line.style, ("", ""))
        for number, piece in enumerate(whole.wrap(out, out.width - 4)):
            piece.rstrip()
            out.print(Text.assemble("  ", rest if number else first, piece))
