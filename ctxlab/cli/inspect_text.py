"""`ctxlab inspect FILE`, laid out for a terminal. Long lists are cut; --json has them whole."""

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ctxlab.analysis import tables
from ctxlab.analysis.breakdown import Breakdown, breakdown, fullest_step, tool_totals
from ctxlab.analysis.cost import Spend, bill, cache_breaks
from ctxlab.charts.palette import KINDS, kinds_for
from ctxlab.cli import terminal
from ctxlab.cli.terminal import one_line
from ctxlab.core.blocks import Block
from ctxlab.core.trace import Trace
from ctxlab.text.numbers import counted, dollars

TOP, LISTED, STRIP_WIDTH = 5, 12, 64
LEVELS = "▁▂▃▄▅▆▇█"


def show(trace: Trace, step: int, file_argument: str) -> None:
    out = terminal.console()
    _overview(out, trace)
    _window(out, trace, step)
    _compactions(out, trace)
    _drops(out, trace)
    _subagents(out, trace)
    _cost(out, trace)
    _cache(out, trace)
    show_skipped(trace)
    if trace.about.caveats:
        terminal.heading(out, "What this cannot know")
        for caveat in trace.about.caveats:
            _note(out, caveat)
    terminal.heading(out, "Ask more", f"ctxlab inspect {file_argument} ...")
    grid = terminal.table("", "")
    if trace.compactions:
        grid.add_row("--losses", "what each compaction lost")
    grid.add_row('--find "a phrase"', "where it entered the context, and what removed it")
    grid.add_row("--advise", "what another policy or window would have done")
    grid.add_row("--html report.html", "a page to explore and share, without your text")
    out.print(grid)


def _overview(out: Console, trace: Trace) -> None:
    about = trace.about
    out.print(one_line(about.title or "A session", out.width), style="bold")
    facts = (
        about.client,
        one_line(trace.setup.model, 50),
        terminal.when(trace.events[0].time),
        counted(len(trace.calls), "call"),
        counted(len(trace.compactions), "compaction"),
    )
    out.print(terminal.plain(" · ".join(filter(None, facts))), style="dim")
    sizes = [call.context_tokens for call in trace.calls]
    if len(sizes) > 1 and (peak := max(sizes)):
        width = min(len(sizes), STRIP_WIDTH, max(1, out.width - 16))
        cuts = [len(sizes) * at // width for at in range(width + 1)]
        peaks = (max(sizes[start:end]) for start, end in pairwise(cuts))
        strip = "".join(LEVELS[size * (len(LEVELS) - 1) // peak] for size in peaks)
        out.print(
            Text.assemble("\n ", (strip, KINDS["result"].color), ("  context by call", "dim"))
        )


def _window(out: Console, trace: Trace, step: int) -> None:
    parts, window = breakdown(trace, step), trace.limits.window
    number = bisect([call.step for call in trace.calls], step)
    fullest = ", the fullest" if step == fullest_step(trace) else ""
    where = f"call {number:,} of {len(trace.calls):,}{fullest}" if number else "at the end"
    terminal.heading(out, "What filled the window", f"{where}; the parts are estimates")
    out.print(
        f" {parts.tokens:,} tokens ({'recorded' if parts.recorded else 'estimated'}): "
        f"{parts.tokens / max(1, window):.0%} of a {window:,} window"
        f"{' (inferred)' if trace.about.window_inferred else ''}."
    )
    out.print()
    out.print(_kinds(trace, parts))
    overall = tool_totals(trace)
    tools = [
        (one_line(tool, 50), f"{tokens:,}", f"{overall.get(tool, tokens):,}")
        for tool, tokens in parts.by_tool.items()
    ]
    _ranking(out, ("Results by tool", ">Here", ">Whole session"), tools, TOP)
    files = [
        (_tail(path, min(80, out.width - 14)), f"{tokens:,}")
        for path, tokens in parts.by_file.items()
    ]
    _ranking(out, ("By file", ">Tokens"), files, TOP)
    calls = {b.data.get("id"): b for b in trace.blocks.values() if b.data["type"] == "tool_use"}
    largest = parts.largest[:TOP]
    room = min(64, out.width - 14 - max([14, *(len(_what(block)) for block in largest)]))
    blocks = [(_what(b), _about(b, calls, room), f"{b.tokens:,}") for b in largest]
    _ranking(out, ("Largest blocks", "", ">Tokens"), blocks, TOP)


def _kinds(trace: Trace, parts: Breakdown) -> Table:
    grid, swatches = terminal.table("", ">", ">", ""), kinds_for(trace.about)
    whole = max(1, parts.tokens)
    for kind, tokens in parts.by_kind.items():
        label, color = swatches[kind].label, swatches[kind].color
        if tokens < 0 and trace.about.source == "transcript":
            label = "Left with no record"
        elif kind == "system" and "tools" not in parts.by_kind and _hides_head(trace):
            label = "System prompt and tools"
        share = f"{tokens / whole:.0%}" if abs(tokens) * 100 >= whole else "<1%"
        grid.add_row(label, f"{tokens:,}", share, terminal.bar(tokens / whole, 36, color))
    return grid


def _hides_head(trace: Trace) -> bool:
    return not any(block.text for block in trace.setup.head)


def _what(block: Block) -> str:
    return one_line(f"{block.tool or block.origin} {block.kind}", 30)


def _about(block: Block, calls: dict[object, Block], width: int) -> str:
    """A result is best known by what its call asked for."""
    if block.path:
        return _tail(block.path, width)
    call = calls.get(block.data.get("tool_use_id")) if block.data["type"] == "tool_result" else None
    return one_line((call or block).text, max(10, width))


def _tail(path: str, width: int) -> str:
    width = max(10, width)
    line = one_line(path[-width * 2 :], width * 8)
    return line if len(line) <= width else "…" + line[1 - width :]


def _compactions(out: Console, trace: Trace) -> None:
    found = tables.compaction_rows(trace)
    if found:
        terminal.heading(out, "Compactions", "tokens are recorded, unless marked ~")
    rows = [
        (
            str(number),
            f"{row['after_call']:,}",
            terminal.when(row["time"] or 0),
            one_line(row["trigger"], 12),
            f"{'' if row['before_recorded'] else '~'}{row['tokens_before']:,}",
            f"{'' if row['after_recorded'] else '~'}{row['tokens_after']:,}",
            f"~{row['summary_tokens']:,}",
        )
        for number, row in enumerate(found, 1)
    ]
    columns = (">#", ">After call", "When", "Trigger", ">Before", ">After", ">Summary")
    _ranking(out, columns, rows, 50, gap=False)


def _drops(out: Console, trace: Trace) -> None:
    drops = sorted(tables.drop_rows(trace), key=lambda row: -row["tokens"])
    if drops:
        terminal.heading(out, "Unexplained drops", "the context shrank, and the file has no record")
    hint = "may be earlier thinking, lost at a new prompt"
    rows = [
        (f"{row['after_call']:,}", f"~{row['tokens']:,}", hint if row["may_be_thinking"] else "")
        for row in drops
    ]
    _ranking(out, (">After call", ">Tokens", ""), rows, TOP, gap=False)


def _subagents(out: Console, trace: Trace) -> None:
    found = tables.subagent_rows(trace)
    if found:
        how = "recorded" if all(row["recorded"] for row in found) else "estimated"
        terminal.heading(
            out, "Sub-agents", f"{how} tokens, in windows of their own; --agent N opens one"
        )
    rows = [
        (
            str(number),
            one_line(row["name"], 40),
            *(
                f"{row[key]:,}"
                for key in ("calls", "peak_tokens", "total_input_tokens", "output_tokens")
            ),
            dollars(row["dollars"]),
        )
        for number, row in sorted(enumerate(found, 1), key=lambda r: -r[1]["total_input_tokens"])
    ]
    columns = (">#", "Task", ">Calls", ">Peak", ">All input", ">Output", ">Cost")
    _ranking(out, columns, rows, LISTED, gap=False)


def _cost(out: Console, trace: Trace) -> None:
    costs = bill(trace)
    if not costs.total.calls:
        return
    usage = "recorded" if costs.total.recorded else "estimated"
    terminal.heading(
        out, "What it cost", f"{usage} usage; dollars are estimated at API list prices"
    )
    parts = {"The agent": costs.agent, "Summaries": costs.summaries, "Sub-agents": costs.subagents}
    parts = {name: part for name, part in parts.items() if part.calls}
    grid = terminal.table("", ">Calls", ">Input", ">Cache read", ">Cache write", ">Output", ">Cost")
    for name, part in parts.items() if len(parts) > 1 else ():
        grid.add_row(name, *_spend_cells(part))
    grid.add_row("In all", *_spend_cells(costs.total), style="bold")
    out.print(grid)
    if costs.total.unpriced:
        models = one_line(", ".join(model or "an unnamed model" for model in costs.total.unpriced))
        known = costs.total.known_dollars
        rest = f" The other calls come to {dollars(known)}." if known else ""
        _note(out, f"No price is known for {models}.{rest}")
    elif trace.calls:
        costs_ = [call.cost or 0 for call in trace.calls]
        dearest = f"call {costs_.index(max(costs_)) + 1:,}, at {dollars(max(costs_))}"
        _note(out, f"The median call cost {dollars(median(costs_))}; the dearest was {dearest}.")
    if costs.uncounted_summaries:
        missing = counted(costs.uncounted_summaries, "summarising call")
        _note(out, f"Not in the file, so not counted: {missing}.")


def _spend_cells(part: Spend) -> list[str]:
    usage = part.usage
    numbers = (
        part.calls,
        usage.input_tokens,
        usage.cache_read_input_tokens,
        usage.cache_creation_input_tokens,
        usage.output_tokens,
    )
    return [*(f"{number:,}" for number in numbers), dollars(part.dollars)]


def _cache(out: Console, trace: Trace) -> None:
    breaks = cache_breaks(trace)
    if not breaks:
        return
    extras = [found.extra_dollars for found in breaks]
    extra = (
        "" if None in extras else f", which cost about {dollars(sum(filter(None, extras)))} more"
    )
    terminal.heading(out, "Cache breaks", f"{len(breaks):,}{extra}; the largest first")
    rows = [
        (f"{found.call:,}", f"{found.tokens:,}", dollars(found.extra_dollars), found.reason)
        for found in sorted(breaks, key=lambda found: -found.tokens)
    ]
    _ranking(out, (">Call", ">Tokens", ">Extra", "Likely cause"), rows, LISTED, gap=False)


def show_skipped(trace: Trace) -> None:
    if not trace.skipped:
        return
    out = terminal.console()
    terminal.heading(out, "Skipped", f"{counted(len(trace.skipped), 'record')} could not be read")
    lines: dict[tuple[str, str], list[int]] = {}
    for skipped in trace.skipped:
        lines.setdefault((skipped.file, skipped.reason), []).append(skipped.line)
    rows = []
    for (file, reason), numbers in lines.items():
        more = f" and {len(numbers) - TOP:,} more" if len(numbers) > TOP else ""
        place = f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:TOP]))}{more}"
        rows.append((one_line(f"{file} {place}"), one_line(reason)))
    _ranking(out, ("", ""), rows, LISTED, gap=False)


def _ranking(
    out: Console, columns: Sequence[str], rows: Sequence[Sequence[str]], most: int, gap: bool = True
) -> None:
    if not rows:
        return
    if gap:
        out.print()
    grid = terminal.table(*columns)
    for row in rows[:most]:
        grid.add_row(*row)
    out.print(grid)
    if len(rows) > most:
        _note(out, f"and {len(rows) - most:,} more")


def _note(out: Console, text: str) -> None:
    out.print(Padding(Text(terminal.plain(text), "dim"), (0, 0, 0, 1), expand=False))
