"""`ctxlab inspect FILE`, laid out for a terminal. Long lists are cut; --json has them whole."""

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ctxlab.analysis import tables
from ctxlab.analysis.breakdown import Breakdown, breakdown, fullest_step, tool_totals
from ctxlab.analysis.causes import causes
from ctxlab.analysis.cost import Spend, all_calls, bill, cache_breaks
from ctxlab.charts.palette import KINDS
from ctxlab.cli import terminal
from ctxlab.cli.sections import print_note, print_section
from ctxlab.cli.terminal import one_line
from ctxlab.core.blocks import Block
from ctxlab.core.trace import Trace
from ctxlab.core.usage import dollars_of
from ctxlab.present import labels
from ctxlab.present.causes import HOW_TO_PRICE, cause_sections, uncounted_note
from ctxlab.present.sections import share_of
from ctxlab.present.sizes import fit
from ctxlab.text.ellipsis import last_chars
from ctxlab.text.numbers import counted, dollars, short

TOP, LISTED, STRIP_WIDTH = 5, 12, 64
LEVELS = "▁▂▃▄▅▆▇█"
AROUND_A_COMPACTION = (
    "Before includes what was added after that call. After is the whole context: the summary, the "
    "system prompt, the tools and all that was put back."
)
KINDS_OF_TOKENS = (
    "Uncached input was neither read from the cache nor written to it. Output is replies, thinking "
    "and tool calls, with the text of files written."
)


def show(trace: Trace, step: int, file_argument: str) -> None:
    """Print the whole report, with the context broken down at `step`."""
    out = terminal.console()
    _overview(out, trace)
    _window(out, trace, step)
    _compactions(out, trace)
    _drops(out, trace)
    _subagents(out, trace)
    _cost(out, trace)
    for section in cause_sections(causes(trace), with_text=True):
        print_section(out, section)
    _cache(out, trace)
    show_skipped(trace)
    if trace.about.caveats:
        terminal.heading(out, "What the transcript does not tell")
        for caveat in trace.about.caveats:
            print_note(out, caveat)
    terminal.heading(out, "Ask more", f"ctxlab inspect {file_argument} ...")
    grid = terminal.table("", "")
    if trace.compactions:
        grid.add_row("--losses", "what each compaction lost")
    grid.add_row('--find "a phrase"', "where it entered the context, and what removed it")
    grid.add_row("--advise", "what to change, and what that would have saved")
    grid.add_row("--html report.html", "a page to share: sizes, but no text, titles or paths")
    out.print(grid)


def _overview(out: Console, trace: Trace) -> None:
    about = trace.about
    out.print(one_line(about.title or "A session", out.width), style="bold")
    facts = (
        about.client,
        one_line(trace.setup.model, 50),
        terminal.when(trace.events[0].time),
        counted(len(trace.calls), "call") + " to the model",
        counted(len(trace.compactions), "compaction"),
    )
    out.print(terminal.plain(" · ".join(filter(None, facts))), style="dim")
    sizes = [call.context_tokens for call in trace.calls]
    if len(sizes) > 1 and (peak := max(sizes)):
        legend = f"  the context by call, up to {short(peak)}"
        width = min(len(sizes), STRIP_WIDTH, max(1, out.width - len(legend) - 2))
        cuts = [len(sizes) * at // width for at in range(width + 1)]
        peaks = (max(sizes[start:end]) for start, end in pairwise(cuts))
        strip = "".join(LEVELS[size * (len(LEVELS) - 1) // peak] for size in peaks)
        out.print(Text.assemble("\n ", (strip, KINDS["result"].color), (legend, "dim")))


def _window(out: Console, trace: Trace, step: int) -> None:
    parts, window = breakdown(trace, step), trace.limits.window
    number = bisect([call.step for call in trace.calls], step)
    fullest = ", the fullest" if step == fullest_step(trace) else ""
    where = f"call {number:,} of {len(trace.calls):,}{fullest}" if number else "at the end"
    terminal.heading(out, "What filled the window", f"{where}; the parts are estimates")
    out.print(
        f" {parts.tokens:,} tokens ({'recorded by the API' if parts.recorded else 'estimated'}): "
        f"{parts.tokens / max(1, window):.0%} of a {window:,} window"
        f"{' (inferred: a transcript does not state it)' if trace.about.window_inferred else ''}."
    )
    out.print()
    unseen = parts.by_kind.get("unseen", 0)
    # Estimates that come to more than the API counted are too high. In a transcript, the sizes
    # are right, and something has left.
    scale = (
        1 if labels.is_recording(trace) else parts.tokens / max(1, parts.tokens - min(0, unseen))
    )
    out.print(_kinds(trace, parts, scale))
    if scale < 1:
        print_note(
            out, f"The estimates came to {-unseen:,} more, and are scaled down to the total."
        )
    elif unseen < 0:
        print_note(out, labels.excess_note(trace, -unseen))
    elif unseen and labels.is_recording(trace):
        label = labels.kind_labels(trace)["unseen"]
        print_note(out, f"{label}: the API counted these tokens, but the file does not show them.")
    overall = tool_totals(trace)
    tools = [
        (one_line(tool, 50), f"{tokens * scale:,.0f}", f"{overall.get(tool, tokens) * scale:,.0f}")
        for tool, tokens in parts.by_tool.items()
    ]
    here = ">Tokens in this call"
    _ranking(out, ("Results by tool", here, ">In the whole session"), tools, TOP, "tool")
    files = [
        (_tail(path, min(80, out.width - 24)), f"{tokens * scale:,.0f}")
        for path, tokens in parts.by_file.items()
    ]
    _ranking(out, ("Files read or written", here), files, TOP, "file")
    calls = {b.data.get("id"): b for b in trace.blocks.values() if b.kind == "call"}
    largest = [(_what(block, labels.kind_labels(trace)), block) for block in parts.largest[:TOP]]
    room = min(64, out.width - 14 - max([13, *(len(what) for what, _ in largest)]))
    blocks = [(what, _about(b, calls, room), f"{b.tokens * scale:,.0f}") for what, b in largest]
    _ranking(out, ("Largest items", "", ">Tokens"), blocks, TOP, "item")


def _kinds(trace: Trace, parts: Breakdown, scale: float) -> Table:
    """A row for each kind of block. Text that the client added is split by where it came from."""
    names = labels.kind_labels(trace)
    rows = [(names[kind], kind, n) for kind, n in parts.by_kind.items() if kind != "injected"]
    rows += [(labels.origin_label(origin), "injected", n) for origin, n in parts.by_origin.items()]
    rows = sorted((row for row in rows if row[2] > 0), key=lambda row: -row[2])
    whole = sum(tokens for _, _, tokens in rows)
    grid = terminal.table("", ">", ">", "")
    shown = fit([tokens for _, _, tokens in rows], round(whole * scale))
    for (label, kind, tokens), size in zip(rows, shown, strict=True):
        bar = terminal.bar(tokens / whole, 36, KINDS[kind].color)
        grid.add_row(one_line(label, 40), f"{size:,}", share_of(tokens, whole), bar)
    return grid


def _what(block: Block, kind_names: dict[str, str]) -> str:
    if block.kind == "injected":
        return one_line(labels.origin_label(block.origin), 30)
    return one_line(f"{block.tool} {block.kind}" if block.tool else kind_names[block.kind], 30)


def _about(block: Block, calls: dict[object, Block], width: int) -> str:
    """A few words that identify a block: its file, its text, or for a result its call's input."""
    if block.path:
        return _tail(block.path, width)
    call = calls.get(block.data.get("tool_use_id")) if block.kind == "result" else None
    return one_line((call or block).text, max(10, width))


def _tail(path: str, width: int) -> str:
    width = max(10, width)
    return last_chars(one_line(path[-width * 2 :], width * 8), width)


def _compactions(out: Console, trace: Trace) -> None:
    found = tables.compaction_rows(trace)
    if found:
        terminal.heading(out, "Compactions", "a summary replaced the history; ~ marks an estimate")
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
    columns = (">#", ">After call", "When", "Trigger", ">Tokens before", ">After", ">Summary")
    _ranking(out, columns, rows, 50, "compaction", gap=False)
    if rows:
        print_note(out, AROUND_A_COMPACTION)


def _drops(out: Console, trace: Trace) -> None:
    drops = sorted(tables.drop_rows(trace), key=lambda row: -row["tokens"])
    if drops:
        why = "the context shrank, and the transcript does not say what left"
        terminal.heading(out, "Unexplained drops", why)
    hint = "perhaps earlier thinking, which some models drop at your next message"
    rows = [
        (f"{row['after_call']:,}", f"~{row['tokens']:,}", hint if row["may_be_thinking"] else "")
        for row in drops
    ]
    _ranking(out, (">After call", ">Tokens", ""), rows, TOP, "drop", gap=False)


def _subagents(out: Console, trace: Trace) -> None:
    found = tables.subagent_rows(trace)
    if found:
        how = "" if all(row["recorded"] for row in found) else "tokens are estimated; "
        note = f"each had a context of its own; {how}--agent N opens one"
        terminal.heading(out, "Sub-agents", note)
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
    columns = (">#", "Task", ">Calls", ">Largest context", ">Tokens in", ">Tokens out", ">Cost")
    _ranking(out, columns, rows, LISTED, "sub-agent", gap=False)


def _cost(out: Console, trace: Trace) -> None:
    costs = bill(trace)
    if not costs.total.calls:
        return
    how = "" if costs.total.recorded else "tokens are estimated; "
    note = f"{how}at the API's list prices, which subscribers are not charged"
    terminal.heading(out, "What it cost", note)
    parts = {
        "The agent": costs.agent,
        "Writing summaries": costs.summaries,
        "Sub-agents": costs.subagents,
    }
    parts = {name: part for name, part in parts.items() if part.calls}
    columns = (">Calls", ">Uncached input", ">Read from cache", ">Written to cache", ">Output")
    grid = terminal.table("", *columns, ">Cost")
    for name, part in parts.items() if len(parts) > 1 else ():
        grid.add_row(name, *_spend_cells(part))
    grid.add_row("In all", *_spend_cells(costs.total), style="bold")
    if not costs.total.unpriced:
        grid.add_row("Their cost", "", *_dollar_cells(trace), style="dim")
    out.print(grid)
    print_note(out, KINDS_OF_TOKENS)
    if costs.total.unpriced:
        models = one_line(", ".join(model or "an unnamed model" for model in costs.total.unpriced))
        known = costs.total.known_dollars
        rest = f" The other calls come to {dollars(known)}." if known else ""
        print_note(out, f"No price is known for {models}.{rest} {HOW_TO_PRICE}")
    elif trace.calls:
        costs_ = [call.cost or 0 for call in trace.calls]
        top = f"call {costs_.index(max(costs_)) + 1:,}, at {dollars(max(costs_))}"
        print_note(
            out, f"The median call cost {dollars(median(costs_))}; the most expensive was {top}."
        )
    if costs.uncounted_summaries:
        print_note(out, uncounted_note(costs.uncounted_summaries))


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


def _dollar_cells(trace: Trace) -> list[str]:
    """What the uncached input, the cache's reads, its writes and the output each cost."""
    prices = [
        price
        for call in all_calls(trace.events)
        for usage in call.iterations or (call.usage,)
        if (price := dollars_of(usage, call.model))
    ]
    kinds = ("input", "cache_read", "cache_write", "output")
    return [dollars(sum(getattr(price, kind) for price in prices)) for kind in kinds]


def _cache(out: Console, trace: Trace) -> None:
    breaks = cache_breaks(trace)
    if not breaks:
        return
    extras = [found.extra_dollars for found in breaks]
    extra = "" if None in extras else f", {dollars(sum(filter(None, extras)))} in all"
    note = f"{counted(len(breaks), 'call')} missed the cache for part of the history{extra}"
    terminal.heading(out, "Cache breaks", note)
    rows = [
        (f"{found.call:,}", f"{found.tokens:,}", dollars(found.extra_dollars), found.reason)
        for found in sorted(breaks, key=lambda found: -found.tokens)
    ]
    columns = (">Call", ">Tokens", ">Extra cost", "Likely cause")
    _ranking(out, columns, rows, LISTED, "cache break", gap=False)


def show_skipped(trace: Trace) -> None:
    """List the lines of the transcript that could not be read."""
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
    _ranking(out, ("", ""), rows, LISTED, "reason", gap=False)


def _ranking(
    out: Console,
    columns: Sequence[str],
    rows: Sequence[Sequence[str]],
    most: int,
    noun: str,
    gap: bool = True,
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
        print_note(out, f"and {counted(len(rows) - most, f'more {noun}')}")
