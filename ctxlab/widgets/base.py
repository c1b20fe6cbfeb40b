"""The base of all views: a trace, a step in it, and a selection."""

import threading
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar

import ipywidgets
import traitlets

from ctxlab.analysis.facts import facts_of
from ctxlab.charts import svg_views
from ctxlab.charts.svg import WIDTH, Picture, as_output, is_picture
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Event
from ctxlab.core.files import write_file
from ctxlab.core.trace import Call, Fact, Trace
from ctxlab.present.scene import Scene
from ctxlab.session import Session
from ctxlab.text.numbers import counted
from ctxlab.widgets.parts import Parts
from ctxlab.widgets.tabs import latest_step
from ctxlab.widgets.wire import CLOSED, Wired, to_json

LINKED = ("step", "selection", "fact", "hide_text")
SHORTEST_WAIT = 0.1  # seconds between two redraws of a live session
REST = 5  # and at least this many times as long as the last one took

Place = int | Call | Event | None


class TraceView(Wired):
    """A picture of a trace at one step. Python can read, set and observe each of its settings.

    Args:
        trace: What to draw. A view of a `Session` follows it as it grows.
        step: An index into `trace.events`, one of `trace.calls`, or an event.
        facts: The facts to follow, if not the trace's own.
        traits: Other settings: `selection` (a block's id), `fact` (a fact's name), `hide_text`,
            `status` (a line of your own over the view), and `controls` (False for no slider).
    """

    step = traitlets.Int(0).tag(sync=True)
    selection = traitlets.Int(None, allow_none=True).tag(sync=True)
    fact = traitlets.Unicode(None, allow_none=True).tag(sync=True)
    controls = traitlets.Bool(True).tag(sync=True)
    gate = traitlets.Int(0, min=0, max=4).tag(sync=True)  # the stepper's; 0 is the one that fired
    highlight = traitlets.Unicode(None, allow_none=True).tag(sync=True)  # a comparison's line
    status = traitlets.Unicode().tag(sync=True)
    _scene = traitlets.Unicode().tag(sync=True)

    view: ClassVar[str]  # its name in the page's code

    def __init__(
        self,
        trace: Trace | Session,
        step: Place = None,
        *,
        facts: Iterable[Fact | str] | None = None,
        **traits: Any,
    ) -> None:
        if not isinstance(trace, Trace | Session):
            raise CtxlabError(
                f"{type(self).__name__} takes a Trace or a Session, not a {type(trace).__name__}: "
                "get one from ctxlab.run, ctxlab.load or ctxlab.Session."
            )
        if unknown := traits.keys() - self.class_trait_names():
            raise CtxlabError(f"{type(self).__name__} has no setting {min(unknown)!r}.")
        self._session = trace if isinstance(trace, Session) else None
        self._facts = None if facts is None else facts_of(Trace(()), facts)
        self._timer: threading.Timer | None = None
        self._wait = SHORTEST_WAIT
        self._lock = threading.RLock()
        self._links: list[ipywidgets.Widget] = []
        self._load(trace.trace if isinstance(trace, Session) else trace)
        traits = {"tab": self.view, "step": self._resolve(step), **traits}
        try:
            super().__init__(_scene=to_json(self._parts.first_paint()), **traits)
        except traitlets.TraitError as error:
            raise CtxlabError(str(error)) from error
        if self._session:
            self._session.watchers.append(self._on_event)

    @property
    def trace(self) -> Trace:
        """The trace that is drawn."""
        if self.closed:
            raise CtxlabError(CLOSED)
        self.refresh()
        return self._trace

    def show(self, trace: Trace, step: Place = None) -> None:
        """Draw another trace in the same place."""
        with self._lock, self.hold_sync():
            self._load(trace)
            self._scene, self.step = to_json(self._parts.first_paint()), self._resolve(step)

    def grow(self, trace: Trace) -> None:
        """Draw a later state of the same trace. A view that was at the last step stays there."""
        with self._lock:
            if not self.closed:
                self.show(trace, -1 if self.step >= latest_step(self._trace) else self.step)

    def refresh(self) -> None:
        """Catch up with a live session now. Left alone, a view does so within a moment."""
        with self._lock:
            timer, self._timer = self._timer, None
            if timer and self._session:
                timer.cancel()
                started = time.monotonic()
                self.grow(self._session.trace)
                self._wait = max(SHORTEST_WAIT, REST * (time.monotonic() - started))

    def svg(self, width: int = WIDTH) -> str:
        """The view at this step, as a static picture. Under 720 pixels, its parts are stacked."""
        if not self.trace.events:
            return svg_views.sentence(svg_views.NOTHING_YET, width)
        return self._picture(width)

    def save_svg(self, path: str | Path, overwrite: bool = False) -> None:
        """Write `svg()` to a file.

        Args:
            path: The file. A picture that ctxlab saved there earlier is replaced.
            overwrite: Replace any other file too.
        """
        write_file(path, self.svg().encode(), may_replace=is_picture, overwrite=overwrite)

    def _empty(self) -> None:
        with self._lock:
            if self._session:
                self._session.watchers.remove(self._on_event)
            self._session = None
            self.unobserve_all()
            while self._links:
                self._links.pop().close()
            self.show(Trace(()))

    def __repr__(self) -> str:
        name = type(self).__name__
        if self.closed:
            return f"<{name}, closed>"
        if not self.trace.events:
            return f"<{name} of an empty trace>"
        now, window = self._drawn.steps[self.step], self._drawn.window_at(self.step)
        return (
            f"<{name} at step {self.step:,}, after {counted(now.calls, 'call')}: "
            f"{now.tokens:,} of {window:,} tokens>"
        )

    def _still(self) -> dict[str, str]:
        return as_output(self.svg, repr(self))

    def _picture(self, width: int) -> str:
        picture = Picture(repr(self).strip("<>"), width)
        self._draw(picture, self._drawn)
        return str(picture)

    def _draw(self, picture: Picture, scene: Scene) -> None:
        raise NotImplementedError

    def _first_step(self) -> int:
        return -1

    def _new_parts(self, trace: Trace) -> Parts:
        return Parts(trace, self._facts)

    def _load(self, trace: Trace) -> None:
        self._trace, self._parts = trace, self._new_parts(trace)
        self._drawn = self._parts.scene

    def _answer(self, part: str, argument: Any, with_text: bool, data: Sequence[bytes]) -> Any:
        return self._parts.answer(part, argument, with_text)

    def _on_event(self, _event: Event) -> None:
        """Redraw soon. A busy session logs many events in a row, and they share one redraw."""
        with self._lock:
            if self._timer is None:
                self._timer = threading.Timer(self._wait, self.refresh)
                self._timer.daemon = True
                self._timer.start()

    def _resolve(self, place: Place) -> int:
        events = self._trace.events
        if isinstance(place, Event):
            found = [step for step, event in enumerate(events) if event is place]
            if not found:
                raise CtxlabError("That event is not one of this trace's.")
            return found[0]
        step = place.step if isinstance(place, Call) else place
        if step is None:
            step = latest_step(self._trace) if self._session else self._first_step()
        if not isinstance(step, int):
            raise CtxlabError("A step is a whole number, one of trace.calls, or an event.")
        return max(0, min(step + len(events) if step < 0 else step, len(events) - 1))

    @traitlets.validate("step")
    def _step_in_range(self, proposal: dict[str, int]) -> int:
        self.refresh()
        return self._resolve(proposal["value"])


def link(*views: TraceView) -> ipywidgets.VBox:
    """Stack views of one trace. They share the first one's slider and their selection."""
    if not views or not all(isinstance(view, TraceView) for view in views):
        raise CtxlabError("link takes one view or more, such as link(Reservoir(t), Timeline(t)).")
    first, *others = views
    box = _Stack(views)
    first._links += [box, box.layout]
    for view in others:
        view.controls = False
        for name in LINKED:
            setattr(view, name, getattr(first, name))
            first._links.append(ipywidgets.jslink((first, name), (view, name)))

    def spread(change: Any) -> None:
        # The page has passed on its own changes, and an echo from here would undo a later one.
        if change.name not in change.owner._property_lock:
            for view in views:
                setattr(view, change.name, change.new)

    for view in views:
        view.observe(spread, LINKED)
    return box


class _Stack(ipywidgets.VBox):  # type: ignore[misc]
    def __init__(self, views: Sequence[TraceView]) -> None:
        super().__init__([view._displayed() for view in views])
        self._views = views

    def __repr__(self) -> str:
        return "\n".join(map(repr, self._views))

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, Any]:
        images = (view._still()["text/html"] for view in self._views)
        live = super()._repr_mimebundle_(**kwargs)
        return {**live, "text/plain": repr(self), "text/html": "<br>".join(images)}
