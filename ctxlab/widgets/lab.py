"""The Lab: every view behind one slider, and a panel that replays under another policy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ipywidgets
import traitlets

from ctxlab.charts import svg_context
from ctxlab.charts.svg import Picture
from ctxlab.core.errors import CtxlabError
from ctxlab.core.trace import Trace
from ctxlab.present.scene import Scene
from ctxlab.present.sizes import value_at
from ctxlab.session import Session
from ctxlab.transcripts import load
from ctxlab.widgets.base import Place, TraceView
from ctxlab.widgets.panel import PolicyPanel
from ctxlab.widgets.parts import Parts
from ctxlab.widgets.tabs import ALL_TABS, opening_step, tabs_for
from ctxlab.widgets.wire import close_tree


class Lab(TraceView):
    """The dashboard. On a live `Session` it follows the session as it grows.

    It takes a view's arguments, or a transcript's path for the first, and these settings: `tabs`,
    `tab` (the open one), and `tuning` (True opens the policy panel).
    """

    view = "overview"
    tuning = traitlets.Bool(False).tag(sync=True)
    _output = traitlets.Unicode().tag(sync=True)  # the id of the widget whose still is this Lab's

    def __init__(
        self, trace: Trace | Session | str | Path, step: Place = None, **traits: Any
    ) -> None:
        trace = load(trace) if isinstance(trace, str | Path) else trace
        self._panel: PolicyPanel | None = None
        self._original: Trace | None = None  # while a replay is drawn in its place
        self._original_parts: Parts | None = None  # advice is about the original, even then
        self._fixed_tabs = "tabs" in traits
        self._opens_at_loss = traits.get("tab") == "lost"
        tuning = traits.pop("tuning", False)
        if unknown := {traits.get("tab", self.view), *traits.get("tabs", ())} - ALL_TABS:
            raise CtxlabError(f"There is no tab {min(unknown)!r}; choose from {sorted(ALL_TABS)}.")
        super().__init__(trace, step, **traits)
        # The panel goes into a box of its own: a new child beside this view would draw it anew.
        self._slot = ipywidgets.VBox()
        self._box = ipywidgets.VBox([self._slot, self])
        self._output = self._box.model_id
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
        self._original = self._original_parts = None
        super().show(trace, step)
        self._offer_tabs()

    def grow(self, trace: Trace) -> None:
        with self._lock:
            if self._original is None:
                super().grow(trace)
            else:  # the replay stays on show
                self._original = trace

    def _answer(self, part: str, argument: Any, with_text: bool, data: Sequence[bytes]) -> Any:
        if part == "still":
            return self._still()
        return super()._answer(part, argument, with_text, data)

    def _empty(self) -> None:
        self._output = ""
        self._box.children = self._slot.children = ()
        for widget in filter(None, (self._box, self._slot, self._panel)):
            close_tree(widget)
        self._panel = None
        super()._empty()

    def _show_replay(self, replayed: Trace | None) -> None:
        """Draw a replay, or the original again, at the same call: their steps differ."""
        with self._lock, self.hold_sync():
            source = self.original
            calls = self._drawn.steps[self.step].calls if self._drawn.steps else 0
            trace = replayed or source
            self._timer = None
            made = trace.calls[:calls]
            self._original = source if replayed else None
            self._original_parts = (self._original_parts or self._parts) if replayed else None
            super().show(trace, made[-1] if made else 0)
            if not replayed and self.tab == "stages" and not self._drawn.safeguards:
                self.tab = self.view
            self._offer_tabs()

    def _new_parts(self, trace: Trace) -> Parts:
        parts = super()._new_parts(trace)
        parts.original = self._original_parts
        return parts

    def _offer_tabs(self) -> None:
        if not self._fixed_tabs:
            stages = ["stages"] if self._original else []  # a replay shows how they decided
            self.tabs = list(dict.fromkeys([*tabs_for(self.original), *stages, self.tab]))

    @traitlets.observe("tuning")
    def _toggle_panel(self, _change: object) -> None:
        if self.tuning:
            self._slot.children = (self.panel,)
        if self._panel:
            self._panel.layout.display = None if self.tuning else "none"

    def _first_step(self) -> int:
        step = opening_step(self._trace, self._drawn)
        nearest = value_at(self._drawn.nearest_compaction, step, step)
        return nearest if self._opens_at_loss else step

    def _displayed(self) -> ipywidgets.Widget:
        return self._box

    def _draw(self, picture: Picture, scene: Scene) -> None:
        if self._original:
            picture.paragraph(scene.subtitle)  # it says that this is a replay
        svg_context.overview(picture, scene, self.step)
