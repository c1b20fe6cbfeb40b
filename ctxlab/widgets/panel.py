"""The policy panel: move a control, and the same conversation is replayed under that setting."""

from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets as w

from ctxlab.analysis.replay import replay
from ctxlab.core.errors import CtxlabError
from ctxlab.core.trace import Trace
from ctxlab.policy import PRESETS, Policy
from ctxlab.session.pipeline import name_of
from ctxlab.text.numbers import short
from ctxlab.widgets.wire import close_tree

WINDOWS = [1_000 * k for k in (20, 30, 40, 50, 60, 80, 100, 150, 200, 300, 400, 500, 750, 1_000)]
INVITATION = "Move a control to replay the same messages under that setting."
REPLAY, UNDO = "Replay", "Show the original"
LINES = {"compact_at": "Compacts at", "block_at": "Blocks at"}


class PolicyPanel(w.VBox):  # type: ignore[misc]
    """`policy` and `window` are the setting, and `code` is the Python that replays under it."""

    def __init__(self, source: Callable[[], Trace], show: Callable[[Trace | None], None]) -> None:
        self._source, self._show, self._quiet = source, show, False
        setup = source().setup
        windows = sorted({*WINDOWS, setup.limits.window} - {0})
        self._start = (
            setup.policy if setup.policy in PRESETS else "flood",
            setup.limits.window or windows[-1],
        )
        self.preset = w.Dropdown(options=list(PRESETS), description="Policy", **_sized())
        self.size = w.SelectionSlider(
            options=[(short(tokens), tokens) for tokens in windows],
            description="Window",
            continuous_update=False,
            **_sized(),
        )
        self.lines = {name: _share_slider(label) for name, label in LINES.items()}
        self.stages = w.HBox(layout={"flex_flow": "row wrap"})
        self.message = w.HTML(layout={"flex": "1", "min_width": "0"})
        self.button = w.Button(description=REPLAY, layout={"flex": "none"})
        controls = [self.preset, self.size, *self.lines.values()]
        super().__init__(
            [
                w.HBox(controls, layout={"flex_flow": "row wrap"}),
                self.stages,
                w.HBox([self.message, self.button]),
            ]
        )
        self.add_class("cx-policy")
        self.restore()
        for control in controls:
            control.observe(self._changed, "value")
        self.button.on_click(self._clicked)

    @property
    def window(self) -> int:
        return int(self.size.value)

    @property
    def policy(self) -> Policy:
        preset, changes = PRESETS[self.preset.value], self._changes()
        if "stages" in changes:
            changes["stages"] = [preset.stages[index] for index in changes["stages"]]
        return preset.replace(**changes)

    @property
    def code(self) -> str:
        name, changes = self.preset.value, self._changes()
        lines = [f'policy = ctxlab.Policy.preset("{name}")']
        if "stages" in changes:
            names = [name_of(stage) for stage in PRESETS[name].stages]
            off = [each for index, each in enumerate(names) if index not in changes["stages"]]
            changes["stages"] = f"[s for s in policy.stages if s.name not in {off}]"
        if changes:
            arguments = ", ".join(f"{key}={value}" for key, value in changes.items())
            lines.append(f"policy = policy.replace({arguments})".replace("'", '"'))
        return "\n".join([*lines, f"ctxlab.replay(trace, policy, window={self.window:_})"])

    def restore(self) -> None:
        """Go back to the trace as it was."""
        self._quiet = True
        self.preset.value, self.size.value = self._start
        self._adopt_preset()
        if self.button.description == UNDO:
            self._show(None)
        self.button.description, self.message.value = REPLAY, f"<p>{INVITATION}</p>"

    def apply(self) -> None:
        """Replay under the setting, and draw that."""
        try:
            self._show(replay(self._source(), self.policy, self.window))
        except CtxlabError as error:
            self.message.value = f'<p role="alert"><b>{escape(str(error))}</b></p>'
        else:
            self.message.value = f"<pre>{escape(self.code)}</pre>"
            self.button.description = UNDO

    def _clicked(self, _button: w.Button) -> None:
        (self.apply if self.button.description == REPLAY else self.restore)()

    def _changes(self) -> dict[str, Any]:
        """How the setting differs from its preset. Stages are given by their indexes."""
        preset = PRESETS[self.preset.value]
        shares = {name: round(slider.value, 3) for name, slider in self.lines.items()}
        changes: dict[str, Any] = {k: v for k, v in shares.items() if v != getattr(preset, k)}
        kept = [index for index, box in enumerate(self.stages.children) if box.value]
        return changes | ({"stages": kept} if len(kept) < len(preset.stages) else {})

    def _adopt_preset(self) -> None:
        self._quiet = True
        preset, old = PRESETS[self.preset.value], self.stages.children
        for name, slider in self.lines.items():
            slider.value, slider.disabled = getattr(preset, name), not preset.stages
        self.stages.children = [self._switch(name_of(stage)) for stage in preset.stages]
        for box in old:
            close_tree(box)
        self._quiet = False

    def _switch(self, name: str) -> w.Checkbox:
        layout = {"width": "auto", "margin": "0 14px 0 2px"}
        box = w.Checkbox(True, description=name, indent=False, layout=layout)
        box.observe(self._changed, "value")
        return box

    def _changed(self, change: Any) -> None:
        if self._quiet:
            return
        if change.owner is self.preset:
            self._adopt_preset()
        self.apply()


def _sized() -> dict[str, Any]:
    return {"style": {"description_width": "90px"}, "layout": {"flex": "1 1 300px"}}


def _share_slider(label: str) -> w.FloatSlider:
    return w.FloatSlider(
        min=0.2,
        max=1,
        step=0.005,
        readout_format=".1%",
        description=label,
        continuous_update=False,
        **_sized(),
    )
