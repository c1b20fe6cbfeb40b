"""The Lab: every view behind one slider, and a panel that replays under another policy."""

from typing import Any

import ipywidgets
import traitlets

from ctxlab.analysis.breakdown import fullest_step
from ctxlab.charts import svg_context
from ctxlab.charts.scene import Scene
from ctxlab.charts.svg import Picture
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Remembered
from ctxlab.core.trace import Trace
from ctxlab.session import Session
from ctxlab.widgets.base import Place, TraceView
from ctxlab.widgets.panel import PolicyPanel
from ctxlab.widgets.views import first_compaction
from ctxlab.widgets.wire import close_tree

RUN_TABS = ("overview", "stages", "diff", "facts", "timeline", "compare")
QUESTION_TABS = ("overview", "filled", "cost", "lost", "find", "helped", "diff", "facts", "stages")
ALL_TABS = {*RUN_TABS, *QUESTION_TABS, "memory", "messages", "reservoir", "flow"}


def tabs_for(trace: Trace) -> list[str]:
    """Someone who opens a session of their own has five questions about it."""
    own = trace.about.source == "transcript" or trace.about.private
    remembers = any(isinstance(event, Remembered) for event in trace.events)
    tabs = QUESTION_TABS if own else RUN_TABS
    return [*tabs, "memory"] if remembers else list(tabs)


def opening_step(trace: Trace, scene: Scene) -> int:
    """A transcript opens at its fullest call, and any other trace at its first compaction."""
    if trace.about.source == "transcript":
        return fullest_step(trace)
    return first_compaction(scene)


class Lab(TraceView):
    """The dashboard. On a live `Session` it follows the session as it grows.

    `tab` is the open tab, and `tuning=True` opens the policy panel.
    """

    view = "overview"
    tuning = traitlets.Bool(False).tag(sync=True)

    def __init__(self, trace: Trace | Session, step: Place = None, **traits: Any) -> None:
        self._panel: PolicyPanel | None = None
        self._original: Trace | None = None  # while a replay is drawn in its place
        self._fixed_tabs = "tabs" in traits
        tuning = traits.pop("tuning", False)
        if unknown := {traits.get("tab", self.view), *traits.get("tabs", ())} - ALL_TABS:
            raise CtxlabError(f"There is no tab {min(unknown)!r}; choose from {sorted(ALL_TABS)}.")
        super().__init__(trace, step, **traits)
        self._box = ipywidgets.VBox([self])
        self._offer_tabs()
        self.tuning = tuning

    @property
    def original(self) -> Trace:
        """The trace that the Lab was given. `trace` is its replay, once the panel has made one."""
        return self._session.trace if self._session else self._original or self._trace

    @property
    def panel(self) -> PolicyPanel:
        """The policy panel. It is built when it is first needed."""
        if self._panel is None:
            self._panel = PolicyPanel(lambda: self.original, self._show_replay)
        return self._panel

    def show(self, trace: Trace, step: Place = None) -> None:
        self._original = None
        super().show(trace, step)
        self._offer_tabs()

    def refresh(self) -> None:
        if self._original is None:
            super().refresh()

    def _empty(self) -> None:
        self._box.children = ()
        for widget in filter(None, (self._box, self._panel)):
            close_tree(widget)
        self._panel = None
        super()._empty()

    def _show_replay(self, replayed: Trace | None) -> None:
        """Stays at the same call, since steps differ from one policy to the next."""
        with self._lock:
            source = self.original
            calls = self._drawn.steps[self.step].calls if self._drawn.steps else 0
            trace = replayed or source
            self._timer = None
            made = trace.calls[:calls]
            super().show(trace, made[-1] if made else 0)
            self._original = source if replayed else None

    def _offer_tabs(self) -> None:
        if not self._fixed_tabs:
            self.tabs = list(dict.fromkeys([*tabs_for(self._trace), self.tab]))

    @traitlets.observe("tuning")
    def _toggle_panel(self, _change: object) -> None:
        if self.tuning and self._panel not in self._box.children:
            self._box.children = (self.panel, self)
        if self._panel:
            self._panel.layout.display = None if self.tuning else "none"

    def _first_step(self) -> int:
        return opening_step(self._trace, self._drawn)

    def _displayed(self) -> ipywidgets.Widget:
        return self._box

    def _draw(self, picture: Picture, scene: Scene) -> None:
        svg_context.overview(picture, scene, self.step)
