"""Tips that would have saved money. Each works out its dollars from the session's own usage."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from ctxlab.analysis.advice.settings import Trial, is_claude_code, starts_midway
from ctxlab.analysis.advice.tip import HABITS, Tip, difference
from ctxlab.analysis.causes.names import command_name
from ctxlab.analysis.compare import rereading
from ctxlab.analysis.cost import CacheBreak, with_cache_hit
from ctxlab.analysis.replay import SUMMARY_TOKENS
from ctxlab.claude_code import AGENT_TOOLS, MCP_PREFIX, SHELL_TOOLS
from ctxlab.core.blocks import Block, total
from ctxlab.core.models import model_info, tokenizer_of
from ctxlab.core.trace import Trace
from ctxlab.core.usage import ONE_HOUR, Usage, cost_of
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted, dollars, short

LEAST_SHARE_TO_COMPACT = 0.25  # compacting more often loses more, so it must save a good deal
LARGE_RESULT = 3_000  # tokens, in a window of 100,000 or more
LEAN_START = 17_000  # o200k tokens; about what Claude Code loads with no extras
WORTH_NAMING = 500  # tokens
MOST_NAMES = 3
SHRINKS_THE_WINDOW = "That sets the window, and Claude Code compacts some way below it. "
_LOADED = {
    "claude-md": "CLAUDE.md",
    "memory": "Memory",
    "skill": "Skills",
    "hook": "A hook's output",
}
_LISTINGS = {  # by the type of the client's attachment
    "skill_listing": "The list of skills",
    "agent_listing_delta": "The list of sub-agents",
    "deferred_tools_delta": "The list of tools, most of them from MCP servers",
    "mcp_instructions_delta": "MCP servers' instructions",
}


def compact_earlier(trial: Trial) -> Iterator[Tip]:
    usual, earlier = trial.usual, trial.earlier
    if not (usual and earlier) or usual.total is None or earlier.total is None:
        return
    saved, more = difference(usual.total, earlier.total), earlier.compactions - usual.compactions
    if usual.total - earlier.total < LEAST_SHARE_TO_COMPACT * usual.total:
        return
    line = short(earlier.trace.limits.compact_at)
    is_command = earlier.label[0] == "/"
    why = SHRINKS_THE_WINDOW * is_command
    why += f"Compacting at {line} tokens saves about {dollars(saved)}"
    if more > 0:
        again = dollars(earlier.rereading.dollars - usual.rereading.dollars)
        why += (
            f", after {again} for reading files again. The catch is "
            f"{counted(more, 'more compaction')}, and each can lose something that you said"
        )
    how = f"compact earlier: `{earlier.label}`" if is_command else earlier.label
    yield Tip("compact-earlier", f"To spend less, {how}.", f"{why}.", saved)


def why_not_earlier(trial: Trial) -> str:
    """For a replay that is cheaper and yet is no tip: what speaks against it. Otherwise ""."""
    usual, earlier = trial.usual, trial.earlier
    if not (usual and earlier) or usual.total is None or earlier.total is None:
        return ""
    saved = difference(usual.total, earlier.total)
    more = earlier.compactions - usual.compactions
    if saved <= 0:
        return ""
    line = short(earlier.trace.limits.compact_at)
    command = f", as `{earlier.label}` does," if earlier.label[0] == "/" else ""
    catch = f"it takes {counted(more, 'more compaction')}" if more > 0 else "it compacts sooner"
    return (
        f"Compacting at {line} tokens{command} would save about {dollars(saved)} "
        f"({dollars(earlier.total)} against {dollars(usual.total)}, both replayed). "
        f"That is not among the tips: {catch}, and a compaction can lose something that you "
        f"said. A tip must save {LEAST_SHARE_TO_COMPACT:.0%} for that, and be among the best three."
    )


def use_the_hour_cache(trace: Trace, breaks: list[CacheBreak]) -> Iterator[Tip]:
    """Price every call again: pauses of under an hour now hit, and each write costs more."""
    rescued = {b.call: b for b in breaks if b.cause == "expired" and _pause(trace, b) <= ONE_HOUR}
    can_choose = is_claude_code(trace) or trace.about.source != "transcript"
    if not (rescued and can_choose and model_info(trace.setup.model)):
        return
    saved = 0.0
    for number, call in enumerate(trace.calls, 1):
        paid = call.event.iterations[0] if call.event.iterations else call.usage
        hit = with_cache_hit(paid, rescued[number].tokens) if number in rescued else paid
        hourly = replace(hit, hour_tokens=hit.cache_creation_input_tokens)
        saved += (cost_of(paid, call.event.model) or 0) - (cost_of(hourly, call.event.model) or 0)
    rewriting = sum(found.extra_dollars or 0 for found in rescued.values())
    why = (
        f"The five-minute cache ran out in {counted(len(rescued), 'pause')} of under an hour, and "
        f"sending the context again cost {dollars(rewriting)}. The longer cache costs more to "
        f"write, which leaves a saving of about {dollars(saved)}."
    )
    in_python = 'Turn on the one-hour cache: Session(cache="1h").'
    yield Tip(
        "hour-cache", HABITS["hour-cache"] if is_claude_code(trace) else in_python, why, saved
    )


def compact_before_breaks(trace: Trace, breaks: list[CacheBreak]) -> Iterator[Tip]:
    """No cache outlasts a long break, but a compacted context is less to send again."""
    savings = []
    long = [each for each in breaks if each.cause == "expired" and _pause(trace, each) > ONE_HOUR]
    for found in long:
        if found.extra_dollars:
            call = trace.calls[found.call - 1]
            summary = round(SUMMARY_TOKENS * tokenizer_of(call.event.model).factor)
            left = total(trace.setup.head) + summary + rereading.TOKENS
            spared = min(1, max(0, call.context_tokens - left) / found.tokens)
            summarising = cost_of(Usage(0, call.context_tokens, 0, summary), call.event.model) or 0
            if (saved := found.extra_dollars * spared - summarising) > 0:
                savings.append(saved)
    if savings:
        paid = sum(found.extra_dollars or 0 for found in long)
        which = f", before the {len(savings)} where it pays," * (len(savings) < len(long))
        why = (
            f"After {counted(len(long), 'such break')}, the whole context was paid for again: "
            f"{dollars(paid)}. Compacting first{which} saves about {dollars(sum(savings))} of that."
        )
        general = "Before a break of over an hour, compact the conversation or start a new one."
        advice = HABITS["long-breaks"] if is_claude_code(trace) else general
        yield Tip("long-breaks", advice, why, sum(savings))


def read_less(trace: Trace, costs: dict[int, float]) -> Iterator[Tip]:
    """A result is paid for again with every call, for as long as it stays in the context."""
    limit = trace.limits.scaled(LARGE_RESULT)
    large = [b for b in trace.blocks.values() if b.kind == "result" and b.tokens > limit]
    large = [block for block in large if costs.get(block.id) and block.tool not in AGENT_TOOLS]
    if not large:
        return
    calls = {b.data.get("id"): b for b in trace.blocks.values() if b.kind == "call"}
    by_source: dict[str, list[Block]] = defaultdict(list)
    for block in large:
        by_source[_source_of(block, calls.get(block.data.get("tool_use_id")))].append(block)

    def cost(blocks: list[Block]) -> float:
        return sum(costs[block.id] for block in blocks)

    dearest = sorted(by_source.items(), key=lambda item: -cost(item[1]))[:MOST_NAMES]
    names = [
        f"{source}: {counted(len(blocks), 'result')}, {total(blocks):,} tokens, "
        f"{dollars(cost(blocks))}"
        for source, blocks in dearest
    ]
    saved = sum(costs[block.id] * (1 - limit / block.tokens) for block in large)
    why = (
        f"{counted(len(large), 'result')} of over {limit:,} tokens went with call after call, "
        f"for {dollars(cost(large))}. Keeping each to that size saves up to {dollars(saved)}."
    )
    yield Tip("large-results", HABITS["large-results"], why, saved, quote="\n".join(names))


def trim_the_start(trace: Trace, costs: dict[int, float]) -> Iterator[Tip]:
    """What is loaded before the first prompt goes with every call of the session."""
    if not (trace.calls and is_claude_code(trace)) or starts_midway(trace):
        return
    first = trace.calls[0]
    loaded = [b for b in first.blocks if b.role == "head" or b.origin in (*_LOADED, "reminder")]
    lean = round(LEAN_START * tokenizer_of(first.event.model).factor, -3)
    if (tokens := total(loaded)) <= lean:
        return
    saved = sum(costs.get(block.id, 0) for block in loaded) * (1 - lean / tokens)
    why = (
        f"The session began with about {short(tokens)} tokens of instructions and tools, where "
        f"Claude Code alone needs about {short(int(lean))}. Trimming saves up to {dollars(saved)}."
    )
    sizes: Counter[str] = Counter()
    for block in loaded:
        sizes[_loaded_name(block)] += block.tokens
    named = [(name, size) for name, size in sizes.most_common() if name and size >= WORTH_NAMING]
    names = [f"{name}: {size:,} tokens" for name, size in named]
    if not names:
        why += " The file does not itemise the start. Look at MCP servers and CLAUDE.md."
        called = {b.tool for b in trace.blocks.values() if b.tool.startswith(MCP_PREFIX)}
        if servers := sorted({tool.split("__")[1] for tool in called}):
            names = [one_line(f"MCP servers that were loaded, at least: {', '.join(servers)}")]
    yield Tip("trim-start", HABITS["trim-start"], why, saved, quote="\n".join(names[:MOST_NAMES]))


def _pause(trace: Trace, found: CacheBreak) -> float:
    """The seconds between the call that missed the cache and the call before it."""
    return trace.calls[found.call - 1].event.time - trace.calls[found.call - 2].event.time


def _source_of(result: Block, call: Block | None) -> str:
    """The file, the command or else the tool that a result came from."""
    if call and call.tool in SHELL_TOOLS:
        return f"{call.tool} {command_name(call.data.get('input'))}"
    return one_line(result.path or result.tool or "A tool", 200)


def _loaded_name(block: Block) -> str:
    """What a block that loads at the start is, or "" if the transcript does not say."""
    if block.tool in _LISTINGS:
        return _LISTINGS[block.tool]
    which = one_line(block.path or block.tool, 200)
    return _LOADED[block.origin] + f" ({which})" * bool(which) if block.origin in _LOADED else ""
