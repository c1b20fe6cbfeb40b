"""A tool is a function. Its signature is its schema, and its docstring is what the model reads."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, get_type_hints

import msgspec

from ctxlab.core.errors import CtxlabError
from ctxlab.core.frozen import Json
from ctxlab.memory import Project

if TYPE_CHECKING:
    from ctxlab.agent.loop import Agent


@dataclass
class Use:
    """A tool's first argument: who is calling."""

    agent: "Agent"
    id: str  # of the tool_use block
    # Text for `Session.inject`, as (text, origin, path). It has to wait until every result is in.
    injections: list[tuple[str, str, str]] = field(default_factory=list)

    @property
    def project(self) -> Project:
        return self.agent.project


class Tool:
    """Use it as a decorator: `def run_tests(use, path: str)` becomes the tool RunTests."""

    def __init__(self, function: Callable[..., str]) -> None:
        self.function = function
        self.name = function.__name__.title().replace("_", "")
        hints = get_type_hints(function)
        parameters = list(inspect.signature(function).parameters.values())[1:]
        self.parameters = [each.name for each in parameters]
        fields: list[tuple[str, Any, Any]] = []
        for each in parameters:
            default = msgspec.NODEFAULT if each.default is each.empty else each.default
            fields.append((each.name, hints.get(each.name, str), default))
        self._arguments = msgspec.defstruct(self.name, fields, forbid_unknown_fields=True)

    @property
    def schema(self) -> Json:
        """The tool as the Messages API takes it."""
        whole = msgspec.json.schema(self._arguments)
        arguments = whole["$defs"].pop(self.name)
        del arguments["title"]
        return {
            "name": self.name,
            "description": " ".join((self.function.__doc__ or "").split()),
            "input_schema": arguments | ({"$defs": whole["$defs"]} if whole["$defs"] else {}),
        }

    def __call__(self, use: Use, arguments: Json) -> str:
        try:
            checked = msgspec.convert(arguments, self._arguments, strict=False)
        except msgspec.ValidationError as error:
            raise CtxlabError(f"Wrong arguments for {self.name}: {error}.") from error
        return str(self.function(use, **msgspec.structs.asdict(checked)))

    def __repr__(self) -> str:
        return f"<Tool {self.name}({', '.join(self.parameters)})>"
