"""A control that runs an experiment again."""

import inspect
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import ipywidgets

from ctxlab.charts.svg import as_output
from ctxlab.core.errors import CtxlabError
from ctxlab.course.shown import Bundle, Panel, Shown
from ctxlab.widgets import TraceView
from ctxlab.widgets.lifetime import close_when_replaced, keep_open
from ctxlab.widgets.wire import close_tree

Result = TraceView | Shown | str


def vary(experiment: Callable[..., Result], **choices: Sequence[Any]) -> "Varied":
    """One control for each argument. It starts at the argument's default, or its first choice."""
    return Varied(experiment, choices)


class Varied(Panel):
    def __init__(
        self, experiment: Callable[..., Result], choices: dict[str, Sequence[Any]]
    ) -> None:
        parameters = inspect.signature(experiment).parameters
        if unknown := choices.keys() - parameters.keys():
            raise CtxlabError(f"The experiment has no argument {min(unknown)!r}.")
        self.controls = {
            name: _control(name, options, parameters[name].default)
            for name, options in choices.items()
        }
        self._experiment, self._text = experiment, ipywidgets.HTML()
        self.result = self._run()
        super().__init__([*self.controls.values(), self._widget()])
        for control in self.controls.values():
            control.observe(self._again, "value")
        close_when_replaced(self)

    def close(self) -> None:
        if getattr(self, "comm", None) is not None:
            self.children: Sequence[ipywidgets.Widget] = ()
            for widget in (*self.controls.values(), self._text, self.layout):
                close_tree(widget)
            if isinstance(self.result, TraceView):
                self.result.close()
        super().close()

    def still(self) -> Bundle:
        controls = self.controls.values()
        setting = ", ".join(
            f"{each.description} = {each.options[each.index][0]}" for each in controls
        )
        drawn = _bundle(self.result)
        note = f"<p><i>{escape(setting)}. Run this cell to get the control.</i></p>"
        return {
            "text/plain": f"{setting}\n{drawn['text/plain']}",
            "text/html": note + drawn["text/html"],
        }

    def _run(self) -> Result:
        return self._experiment(**{name: each.value for name, each in self.controls.items()})

    def _again(self, _change: object) -> None:
        old = self.result
        try:
            self.result = self._run()
        except Exception as error:  # Jupyter would hide it in the log, and leave a stale picture
            self.result = f"{type(error).__name__}: {error}"
        self.children = [*self.controls.values(), self._widget()]
        if isinstance(old, TraceView):
            old.close()

    def _widget(self) -> ipywidgets.Widget:
        if isinstance(self.result, TraceView):
            keep_open(self.result)  # it is closed from here, when the next one takes its place
            return self.result
        self._text.value = _bundle(self.result)["text/html"]
        return self._text


def _control(name: str, options: Sequence[Any], default: object) -> ipywidgets.Widget:
    if not options:
        raise CtxlabError(f"Give {name} a list of values to choose from.")
    is_scale = all(type(option) in (int, float) for option in options)
    settings = {
        "options": [(f"{option:,}" if is_scale else str(option), option) for option in options],
        "value": default if default in options else options[0],
        "description": name.replace("_", " "),
    }
    style = {"description_width": "initial"}
    if is_scale:
        return ipywidgets.SelectionSlider(
            continuous_update=False, style=style, layout={"width": "34em"}, **settings
        )
    return ipywidgets.ToggleButtons(style=style | {"button_width": "auto"}, **settings)


def _bundle(result: Result) -> Bundle:
    if isinstance(result, TraceView):
        return as_output(result.svg, repr(result))
    if isinstance(result, Shown):
        return result.bundle
    text = str(result)
    style = "line-height:1.35;white-space:pre-wrap"
    return {
        "text/plain": text,
        "text/html": f'<pre class="mathjax_ignore" style="{style}">{escape(text)}</pre>',
    }
