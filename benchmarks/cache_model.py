"""How well the cache model predicts what real sessions cost.

python benchmarks/cache_model.py FOLDER
"""

import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

import ctxlab
from ctxlab.core.cache import PromptCache
from ctxlab.core.events import Called, Drifted
from ctxlab.core.trace import Trace
from ctxlab.core.usage import Usage, cost_of
from ctxlab.core.view import View


def predicted(trace: Trace) -> Iterator[tuple[Called, Usage]]:
    """The model sees messages, times and context sizes, and only the first call's usage."""
    view, cache = View(), PromptCache()
    first = trace.calls[0].event
    cache.warm(first, trace.view_at(trace.calls[0].step).head_tokens)
    for event in trace.events:
        if isinstance(event, Called) and event.purpose == "turn":
            view.apply(Drifted(tokens=event.context_tokens - view.tokens))
            usage = cache.call(view, event.model, event.time, event.usage.output_tokens)
            yield event, usage
        view.apply(event)


def error(trace: Trace) -> float:
    pairs = list(predicted(trace))
    recorded = sum(call.cost or 0 for call, _ in pairs)
    return sum(cost_of(usage, call.model) or 0 for call, usage in pairs) / recorded - 1


def errors(folder: Path) -> list[float]:
    """One per priced session; sub-agents' files are not sessions."""
    paths = [path for path in sorted(folder.rglob("*.jsonl")) if not path.name.startswith("agent-")]
    traces = map(ctxlab.load, paths)
    return [abs(error(trace)) for trace in traces if any(call.cost for call in trace.calls)]


if __name__ == "__main__":
    found = errors(Path(sys.argv[1]))
    median, ninetieth = statistics.median(found), statistics.quantiles(found, n=10)[-1]
    print(f"{len(found)} sessions: median error {median:.1%}, 90th percentile {ninetieth:.1%}")
