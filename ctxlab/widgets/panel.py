"""The policy panel: move a control, and the same conversation is replayed under that setting.

The two lines are shown as shares of the window, as the tank shows them. A policy's own
`compact_at` and `block_at` are shares of what its reserve leaves, so the panel converts.
"""

import re
from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets as w
from IPython.core.getipython import get_ipython

from ctxlab.analysis.compare.outcome import calls_without_room
from ctxlab.analysis.cost import bill
from ctxlab.analysis.replay import replay
from ctxlab.analysis.sheet import Line, Sheet, Table
from ctxlab.core.errors import ContextFull, CtxlabError
from ctxlab.core.limits import Limits, parse_tokens
from ctxlab.core.progress import drawn_by
from ctxlab.core.trace import Trace
from ctxlab.policy import PRESETS, Policy
from ctxlab.present.bill import replay_cost
from ctxlab.present.lines import setting_shown
from ctxlab.present.sizes import percent
from ctxlab.session import Session
from ctxlab.session.pipeline import BLOCKING, level_of, name_of
from ctxlab.session.settings import MAX_TOKENS
from ctxlab.text.numbers import short
from ctxlab.widgets.wire import Wired, close_tree

WINDOWS = [1_000 * k for k in (20, 30, 40, 50, 60, 80, 100, 150, 200, 300, 400, 500, 750, 1_000)]
INVITATION = "Move a control, or type a value, to replay the same messages under that setting."
CAPPED = "That is as high as it goes: compaction comes before blocking, and a reply needs room."
PUSHED = "Compaction comes before blocking, so its line has moved down too."
OWN_SUMMARIES = (
    "A replay's automatic summaries are ctxlab's, which quote from the whole conversation and so "
    "keep more of your words than a model's. “What would help?” assumes a model's size, so its "
    "costs differ."
)
UNNAMED = "# `trace` is what the Lab was given: ctxlab.load(…), ctxlab.run(…) or session.trace"
GLOSSES = {  # for the stages whose names do not say what they do
    "notes": "keeps a running summary",
    "Context Collapse": "drops old turns if the API refuses",
    "Reactive Compact": "summarises if the API refuses",
}
REPLAY, UNDO = "Replay", "Show the original"
LINES = {"compact_at": "Compacts at", "block_at": "Blocks at"}


class PolicyPanel(w.VBox):  # type: ignore[misc]
    """`policy` and `window` are the setting, and `code` is the Python that replays under it.

    Args:
        source: Gives the trace to replay.
        show: Is given each replay, or None for the trace as it was.
    """

    def __init__(self, source: Callable[[], Trace], show: Callable[[Trace | None], None]) -> None:
        self._source, self._show = source, show
        self._quiet = False  # while the panel sets its own controls
        self._chosen: dict[str, float] = {}  # the lines that are not the preset's, as shares
        self._inherited: set[str] = set()  # those of them that a transcript gave
        self._result = ""  # what was said about the replay that is on show
        self._usual: tuple[Trace, Trace] | None = None  # a recording, and its unchanged replay
        self.preset = w.Dropdown(options=list(PRESETS), description="Policy", **_look())
        self.size = w.SelectionSlider(options=WINDOWS, description="Window", **_slider_look())
        self.lines = {
            name: w.FloatSlider(min=0.01, max=1, step=0.005, description=label, **_slider_look())
            for name, label in LINES.items()
        }
        sliders = {"window": self.size, **self.lines}
        self.typed = {name: _text_box(slider.description) for name, slider in sliders.items()}
        self.stages = w.HBox(layout={"flex_flow": "row wrap"})
        self.message = w.HTML(layout={"flex": "1 1 380px", "min_width": "0"})
        self.button = w.Button(description=REPLAY, layout={"flex": "none"})
        cells = [[self.preset], *([slider, self.typed[name]] for name, slider in sliders.items())]
        settings = [w.HBox(cell, layout={"flex": "1 1 320px", "min_width": "0"}) for cell in cells]
        rows = [w.HBox(settings, layout={"flex_flow": "row wrap"}), self.stages]
        last_row = w.HBox([self.message, self.button], layout={"flex_flow": "row wrap"})
        super().__init__([*rows, last_row])
        self.add_class("cx-policy")
        self.restore()
        for control in (self.preset, *sliders.values(), *self.typed.values()):
            control.observe(self._changed, "value")
        self.button.on_click(self._clicked)

    @property
    def window(self) -> int:
        return int(self.size.value)

    @property
    def policy(self) -> Policy:
        preset = PRESETS[self.preset.value]
        switches = zip(preset.stages, self.stages.children, strict=True)
        stages = [stage for stage, switch in switches if switch.value]
        return preset.replace(**self._line_settings(), stages=stages)

    @property
    def code(self) -> str:
        lines = ["import ctxlab", f'policy = ctxlab.Policy.preset("{self.preset.value}")']
        preset, settings = PRESETS[self.preset.value], self._line_settings()
        arguments = [f"{key}={value}" for key, value in settings.items()]
        if self._chosen and preset.output_reserve:  # its fields are not shares of the whole window
            reply = f", {self._max_tokens:_}" * (self._max_tokens != MAX_TOKENS)
            shares = "".join(f", {name}={round(s, 6)}" for name, s in self._chosen.items())
            arguments = [f"**policy.changes_for({self.window:_}{reply}{shares})"]
        switches = zip(preset.stages, self.stages.children, strict=True)
        if off := [name_of(stage) for stage, switch in switches if not switch.value]:
            arguments.append(f"stages=[s for s in policy.stages if s.name not in {off}]")
        if arguments:
            lines.append(f"policy = policy.replace({', '.join(arguments)})".replace("'", '"'))
        if not (name := _variable_of(self._source())):
            lines.append(UNNAMED)
        call = f"ctxlab.replay({name or 'trace'}, policy, window={self.window:_})"
        return "\n".join([*lines, call])

    def restore(self) -> None:
        """Go back to the trace as it was."""
        setup, self._quiet = self._source().setup, True
        self._set_window(setup.limits.window or WINDOWS[-1])
        self.preset.value, own = setting_shown(self._source(), self.window)
        self._adopt_preset()
        presets = self._limits(PRESETS[self.preset.value])
        for name in LINES if self.stages.children else ():
            if getattr(own, name) not in (0, getattr(presets, name)):
                self._chosen[name] = getattr(own, name) / self.window
        # A file's lines are sizes in its own window, and say nothing about another.
        self._inherited = (
            set(self._chosen) if self._source().about.source == "transcript" else set()
        )
        self._show_values()
        self._opened_with = self.policy, self.window
        if self.button.description == UNDO:
            self._show(None)
        self.button.description, self.message.value = REPLAY, f"<p>{INVITATION}</p>"

    def apply(self) -> None:
        """Replay under the setting, and draw that."""
        self._show_values()
        is_capped = any(self.lines[n].value < share - 0.001 for n, share in self._chosen.items())
        compacts, blocks = (self.lines[name].value for name in LINES)
        is_pushed = list(self._chosen) == ["block_at"] and compacts >= blocks
        for name, share in self._chosen.items():  # so that the code has what the boxes show
            if self.lines[name].value < share - 0.001:
                self._chosen[name] = self.lines[name].value
        notes = [CAPPED] * is_capped + [PUSHED] * is_pushed
        self.message.value = '<p role="status">Replaying…</p>'
        try:
            with drawn_by(self._show_progress):
                replayed = replay(self._source(), self.policy, self.window)
                usual = self._usual_replay(replayed)
                self._show(replayed)
        except CtxlabError as error:
            self._complain(error)
        else:
            parts: list[Line | Table] = [Line("text", words) for words in notes]
            parts += replay_cost(self._source(), replayed, usual)
            wrote_any = any(event.trigger != "manual" for event in replayed.compactions)
            if wrote_any and self._source().about.source == "transcript":
                parts.append(Line("note", OWN_SUMMARIES))
            said = Sheet(tuple(parts))._repr_html_()
            code = f"<summary>This replay in Python</summary><pre>{escape(self.code)}</pre>"
            self.message.value = self._result = f"{said}<details>{code}</details>"
            self.button.description = UNDO

    def _usual_replay(self, replayed: Trace) -> Trace | None:
        """A recording's replay under the panel's first setting, if that works. It is made once."""
        source = self._source()
        if not bill(source).total.recorded:
            return None
        if (self.policy, self.window) == self._opened_with:
            self._usual = source, replayed
        elif self._usual is None or self._usual[0] != source:
            try:
                self._usual = source, replay(source, *self._opened_with)
            except ContextFull:
                return None
        return None if calls_without_room(self._usual[1]) else self._usual[1]

    def _show_progress(self, label: str, share: float) -> None:
        self.message.value = f'<p role="status">{label}: {share:.0%}</p>'

    def _clicked(self, _button: w.Button) -> None:
        (self.apply if self.button.description == REPLAY else self.restore)()

    def _changed(self, change: Any) -> None:
        if self._quiet:
            return
        self._quiet = True
        try:
            self._take(change.owner)
        except CtxlabError as error:
            self._show_values()
            self._complain(error)
            self.message.value += self._result * (self.button.description == UNDO)
        else:
            self.apply()

    def _take(self, control: w.Widget) -> None:
        """Make a control's new value part of the setting."""
        if control is self.preset:
            self._adopt_preset()
        elif control is self.typed["window"]:
            self._set_window(parse_tokens(control.value))
        for name in LINES:
            if control is self.lines[name]:
                self._chosen[name] = control.value
            elif control is self.typed[name]:
                self._chosen[name] = _parse_share(control.value, self.window)
            elif control not in (self.size, self.typed["window"]):
                continue
            elif name in self._inherited:
                self._chosen.pop(name, None)
            self._inherited.discard(name)

    def _complain(self, error: CtxlabError) -> None:
        self.message.value = f'<p role="alert"><b>{escape(str(error))}</b></p>'

    @property
    def _max_tokens(self) -> int:
        return int(self._source().setup.settings.get("max_tokens", MAX_TOKENS))

    def _limits(self, policy: Policy) -> Limits:
        return policy.limits(self.window, self._max_tokens)

    def _line_settings(self) -> dict[str, Any]:
        """The changes to the preset that put its lines where they were chosen to be."""
        preset = PRESETS[self.preset.value]
        return preset.changes_for(self.window, self._max_tokens, **self._chosen)

    def _show_values(self) -> None:
        """Set the sliders and their boxes to what the setting really gives."""
        self._quiet = True
        limits = self._limits(self.policy)
        is_round = self.window == parse_tokens(short(self.window))
        self.typed["window"].value = short(self.window) if is_round else f"{self.window:,}"
        slides = self.preset.value == "sliding"
        self.lines["compact_at"].description = "Drops at" if slides else LINES["compact_at"]
        levels = set(map(level_of, self.policy.stages))
        is_watched = {"compact_at": 2 in levels, "block_at": BLOCKING in levels}
        for name, slider in self.lines.items():
            slider.value = getattr(limits, name) / self.window
            slider.disabled = self.typed[name].disabled = not is_watched[name]
            share = percent(getattr(limits, name), self.window)
            self.typed[name].value = "never" if slider.disabled else share
        self._quiet = False

    def _set_window(self, tokens: int) -> None:
        if tokens <= 0:
            raise CtxlabError("A window holds at least one token.")
        self.size.options = sorted({*WINDOWS, tokens})
        self.size.value = tokens

    def _adopt_preset(self) -> None:
        self._chosen, old = {}, self.stages.children
        self.stages.children = [self._switch(name_of(s)) for s in PRESETS[self.preset.value].stages]
        for switch in old:
            close_tree(switch)

    def _switch(self, name: str) -> w.Checkbox:
        layout = {"width": "auto", "margin": "0 14px 0 2px"}
        label = f"{name} ({GLOSSES[name]})" if name in GLOSSES else name
        switch = w.Checkbox(True, description=label, indent=False, layout=layout)
        switch.observe(self._changed, "value")
        return switch


def _variable_of(trace: Trace) -> str:
    """How the notebook's own code can name this trace, or "" if no variable leads to it."""
    for name, value in list(getattr(get_ipython(), "user_ns", {}).items()):
        ways = {name: value}
        if isinstance(value, Session):
            ways[f"{name}.trace"] = value.trace
        elif isinstance(value, Wired):  # a Lab, or a list of sessions that has opened one
            ways[f"{name}.original"] = getattr(value, "original", None)
            ways[f"{name}.lab.original"] = getattr(getattr(value, "lab", None), "original", None)
        for way, found in ways.items():
            # A name such as _3 is IPython's own, for an earlier output.
            if isinstance(found, Trace) and found == trace and not name.startswith("_"):
                return str(way)
    return ""


def _parse_share(text: str, window: int) -> float:
    """A line as people type it: "60%", "60", "0.6", or tokens such as "120K"."""
    typed = re.fullmatch(r"\s*(\d{0,3}[.,]\d{1,2}|0\.\d+|\d{1,3})\s*(%?)\s*", text)
    try:
        number = float(typed[1].replace(",", ".")) if typed else parse_tokens(text) / window * 100
    except CtxlabError:
        number = 0
    share = number if typed and not typed[2] and number <= 1 else number / 100
    if share > 1 and not typed:
        raise CtxlabError(f"{text.strip()} tokens is more than the window of {short(window)}.")
    if not 0.01 <= share <= 1:
        raise CtxlabError(f"{text!r} is not a share of the window, such as 60%, or tokens in it.")
    return share


def _look() -> dict[str, Any]:
    return {"style": {"description_width": "84px"}, "layout": {"flex": "1", "min_width": "0"}}


def _slider_look() -> dict[str, Any]:
    return {"readout": False, "continuous_update": False, **_look()}


def _text_box(name: str) -> w.Text:
    layout = {"width": "76px", "flex": "none"}
    return w.Text(placeholder=name, continuous_update=False, layout=layout)
