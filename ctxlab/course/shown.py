"""Outputs that read the same in JupyterLab, on GitHub and under nbval."""

import inspect
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import ipywidgets

from ctxlab.core.errors import CtxlabError

Bundle = dict[str, str]  # a cell's output, by MIME type


@dataclass(frozen=True, repr=False)
class Shown:
    bundle: Bundle

    def __repr__(self) -> str:
        return self.bundle["text/plain"]

    def _repr_mimebundle_(self, **_kwargs: Any) -> Bundle:
        return self.bundle


class Panel(ipywidgets.VBox):  # type: ignore[misc]
    """Widgets, and what a saved notebook shows in their place."""

    def __init__(self, children: Sequence[ipywidgets.Widget]) -> None:
        super().__init__(children)
        self.add_class("cx-course")

    def still(self) -> Bundle:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.still()["text/plain"]

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, Any]:
        return {**super()._repr_mimebundle_(**kwargs), **self.still()}


def card(html: str, color: str) -> str:
    """The classes stop MathJax from reading "$5 … $7" as a formula."""
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="border-left:4px solid {color};'
        f'padding:6px 12px;line-height:1.5;max-width:56em;font-size:14px">{html}</div>'
    )


def source(function: Callable[..., object]) -> Shown:
    """The code of one of the package's functions or classes, as it is installed."""
    try:
        code = textwrap.dedent(inspect.getsource(function))
    except (OSError, TypeError):
        raise CtxlabError("source shows a function or a class that is written in Python.") from None
    where = f"{function.__module__}.{function.__qualname__}"
    return Shown({"text/plain": f"<The source of {where}>", "text/markdown": _fenced(where, code)})


def _fenced(where: str, code: str) -> str:
    return f"`{where}`\n\n````python\n{code}````"
