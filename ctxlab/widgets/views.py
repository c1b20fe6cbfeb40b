"""The views. Each names its drawing in static/, its first step, and its static picture."""

from collections.abc import Iterable
from typing import Any

from ctxlab.analysis.compare import Comparison, compare
from ctxlab.charts import svg_context, svg_views
from ctxlab.charts.svg import WIDTH, Picture
from ctxlab.core.trace import Fact, Trace
from ctxlab.memory import MemoryStore
from ctxlab.policy import PRESETS
from ctxlab.present import compaction, memory
from ctxlab.present.comparison import comparison_of
from ctxlab.present.facts import fact_chart
from ctxlab.present.flow import flow_of
from ctxlab.present.gates import requests_of
from ctxlab.present.labels import preview_of
from ctxlab.present.scene import Scene
from ctxlab.present.sizes import value_at
from ctxlab.session import Session
from ctxlab.text.numbers import counted
from ctxlab.widgets.base import Place, TraceView
from ctxlab.widgets.parts import Parts
from ctxlab.widgets.tabs import first_compaction


class MessagesArray(TraceView):
    """Each block of the context, sized by tokens, and what has been hidden from it."""

    view = "messages"

    def _draw(self, picture: Picture, scene: Scene) -> None:
        blocks = self._trace.blocks
        rows = [] if scene.private or self.hide_text else scene.live(self.step)
        previews = {row.id: preview_of(blocks[row.id]) for row in rows}
        svg_context.messages(picture, scene, self.step, previews)


class Reservoir(TraceView):
    """How full the window is, by kind, against the lines at which stages fire."""

    view = "reservoir"

    def _draw(self, picture: Picture, scene: Scene) -> None:
        svg_context.caption(picture, scene, self.step)
        svg_context.reservoir(picture, scene, self.step)


class Timeline(TraceView):
    """Tokens by kind over the whole session, with compactions, cost and sub-agents."""

    view = "timeline"

    def _draw(self, picture: Picture, scene: Scene) -> None:
        svg_context.timeline(picture, scene, self.step)


class CompactionDiff(TraceView):
    """The compaction nearest to `step`: before beside after, and what was lost."""

    view = "diff"

    def _first_step(self) -> int:
        return first_compaction(self._drawn)

    def _draw(self, picture: Picture, scene: Scene) -> None:
        if scene.compactions:
            step = value_at(scene.nearest_compaction, self.step, 0)
            svg_context.compaction(picture, compaction.compaction_of(scene, step))
        else:
            picture.paragraph(compaction.NONE)


class StageStepper(TraceView):
    """The first request at or after `step`, a gate at a time. `gate` is 1 to 4."""

    view = "stages"

    def _first_step(self) -> int:
        fired = [mark for mark in self._drawn.marks if mark.level]
        return max(fired, key=lambda mark: mark.level).step if fired else -1

    def _picture(self, width: int) -> str:
        requests = list(requests_of(self._trace))
        if not requests:
            return svg_views.sentence("No stage has judged a request here. A replay would.", width)
        request = next((each for each in requests if each.step >= self.step), requests[-1])
        return svg_views.gates(request, width)


class LifecycleFlow(TraceView):
    """All tokens that have entered by `step`, and what became of them."""

    view = "flow"

    def _picture(self, width: int) -> str:
        return svg_views.flow(flow_of(self._drawn, self._parts.life, self.step), width)


class FactSurvival(TraceView):
    """Facts against steps. They are `facts`, or the trace's own, or the user's sentences."""

    view = "facts"

    def _picture(self, width: int) -> str:
        chart = fact_chart(self._trace, self._parts.fates, with_text=False)
        return svg_views.facts(chart, self._drawn, self.step, width)


class PolicyComparison(TraceView):
    """Tokens, cost and surviving facts under several policies.

    It takes the arguments of `ctxlab.analysis.compare.compare`, or that function's result.
    """

    view = "compare"

    def __init__(
        self,
        trace: Trace | Session | Comparison,
        policies: Any = tuple(PRESETS),
        windows: int | Iterable[int] = (),
        thresholds: float | Iterable[float] = (),
        facts: Iterable[Fact | str] | None = None,
        **traits: Any,
    ) -> None:
        if isinstance(trace, Session):
            trace = trace.trace  # too many replays to repeat at every turn
        if isinstance(trace, Trace):
            trace = compare(trace, policies, windows, thresholds, facts)
        super().__init__(trace.trace if isinstance(trace, Comparison) else trace, **traits)
        self._parts.comparison = trace

    @property
    def comparison(self) -> Comparison:
        return self._parts.comparison

    def __repr__(self) -> str:
        lines = (repr(outcome).strip("<>") for outcome in self.comparison.outcomes)
        return f"<PolicyComparison: {'; '.join(lines).replace('Outcome of ', '')}>"

    def _picture(self, width: int) -> str:
        return svg_views.comparison(comparison_of(self.comparison), width)


class MemoryBrowser(TraceView):
    """The files of a memory store, or those that a trace has written by `step`."""

    view = "memory"

    def __init__(
        self, trace: Trace | Session | MemoryStore, step: Place = None, **traits: Any
    ) -> None:
        self._store = trace if isinstance(trace, MemoryStore) else None
        super().__init__(Trace(()) if isinstance(trace, MemoryStore) else trace, step, **traits)

    def svg(self, width: int = WIDTH) -> str:
        # A store may be the user's own folder, so its files' names stay out of the notebook too.
        named = not (self._store or self.trace.about.private or self.hide_text)
        lines = [f"{f.name} · {f.type}" if named else f.type or "untyped" for f in self._files()]
        title = f"The memory store: {counted(len(lines), 'file')}"
        return svg_views.listing(title, memory.EXPLANATION, lines, width)

    def __repr__(self) -> str:
        return f"<MemoryBrowser of {counted(len(self._files()), 'file')}>"

    def _files(self) -> list[memory.MemoryFile]:
        self.refresh()
        files = self._parts.memory_files
        return [file for file in files if file.exists_at(self.step) and file.type != "index"]

    def _new_parts(self, trace: Trace) -> Parts:
        return Parts(trace, store=self._store)
