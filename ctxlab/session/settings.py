"""A session's settings: checked once, and written to the log so that a saved session can go on."""

import json
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from ctxlab.core.blocks import Block, Kind, text_of
from ctxlab.core.errors import CtxlabError, TranscriptError
from ctxlab.core.events import Configured
from ctxlab.core.frozen import Json, freeze
from ctxlab.core.limits import Limits
from ctxlab.core.maker import Maker
from ctxlab.core.models import model_info
from ctxlab.core.tokens import count_tokens
from ctxlab.core.usage import FIVE_MINUTES, ONE_HOUR
from ctxlab.policy import PRESETS, Policy
from ctxlab.session.messages import check_options, checked

Cache = Literal["5m", "1h"] | None
CACHE_SECONDS: dict[Cache, int] = {"5m": FIVE_MINUTES, "1h": ONE_HOUR, None: 0}
SAVED_POLICY_FIELDS = ("compact_at", "block_at", "auto_compact_window")


@dataclass(frozen=True)
class Settings:
    model: str
    policy: Policy
    window: int | None  # None follows the model
    max_tokens: int
    cache: Cache
    options: Json = field(default_factory=dict)  # passed on with each request
    system_is_text: bool = False  # it was given as a string, and so is sent as one

    def __post_init__(self) -> None:
        if not isinstance(self.model, str):
            raise CtxlabError("A model is given by its name, such as 'claude-opus-4-6'.")
        if self.cache not in tuple(CACHE_SECONDS):
            raise CtxlabError(f"cache is '5m', '1h' or None, not {self.cache!r}.")
        for name in ("max_tokens", "window"):
            value = getattr(self, name)
            if (name, value) != ("window", None) and not (type(value) is int and value > 0):
                raise CtxlabError(f"{name} is a whole number of tokens above 0, not {value!r}.")
        if self.window is None and model_info(self.model) is None:
            raise CtxlabError(
                f"The model {self.model!r} is unknown: check its name, or give its size as window=."
            )
        check_options(self.options)

    def limits(self) -> Limits:
        info = model_info(self.model)
        usual = info and (info.client_window if self.policy.client_window else info.window)
        return self.policy.limits(self.window or usual or 0, self.max_tokens)

    def event(self, head: Iterable[Block], rule: str = "") -> Configured:
        return Configured(
            model=self.model,
            policy=self.policy.name,
            limits=self.limits(),
            head=tuple(head),
            cache_seconds=CACHE_SECONDS[self.cache],
            settings=freeze(self._saved()),
            rule=rule,
        )

    def _saved(self) -> Json:
        changes = {name: getattr(self.policy, name) for name in SAVED_POLICY_FIELDS}
        preset = PRESETS.get(self.policy.name)
        is_data = preset is not None and preset.replace(**changes) == self.policy
        # Headers can hold a key, and a timeout is no JSON: neither belongs in a file.
        private = ("extra_headers", "extra_query", "timeout", "mcp_servers")
        options = {name: value for name, value in self.options.items() if name not in private}
        return {
            "window": self.window,
            "max_tokens": self.max_tokens,
            "cache": self.cache,
            "system_is_text": self.system_is_text,
            "options": json.loads(json.dumps(options, default=lambda _: None)),
            "policy": changes if is_data else None,
        }


def saved_arguments(setup: Configured, overrides: Json, own_arguments: Container[str]) -> Json:
    """The arguments that make a `Session` like the one that logged `setup`."""
    saved = setup.settings
    try:
        # A file may come from anyone, so it sets a request's options and never, say, `save_to`.
        options = saved["options"].items()
        arguments = {k: v for k, v in options if v is not None and k not in own_arguments}
        arguments |= {name: saved[name] for name in ("window", "max_tokens", "cache")}
        if saved["policy"] is not None:
            arguments["policy"] = Policy.preset(setup.policy).replace(**saved["policy"])
    except (LookupError, TypeError, AttributeError):
        raise TranscriptError("This file holds a trace, not a session; use ctxlab.load.") from None
    arguments |= {
        "model": setup.model,
        "tools": [block.data for block in setup.head if block.kind == "tools"],
        "system": system_as_given(
            [block.data for block in setup.head if block.kind == "system"],
            saved.get("system_is_text", False),
        ),
        **overrides,
    }
    if "policy" not in arguments:
        raise CtxlabError("This session had stages of its own, which are code; pass policy= again.")
    return arguments


def system_as_given(blocks: list[Json], is_text: bool) -> str | list[Json]:
    """A string stays a string, unless it has to carry a marker or other blocks have joined it."""
    is_plain = len(blocks) <= 1 and all(block.keys() == {"type", "text"} for block in blocks)
    return "".join(map(text_of, blocks)) if is_text and is_plain else blocks


def head_blocks(make: Maker, system: str | Iterable[Json], tools: Iterable[Any]) -> list[Block]:
    """The tools, then the system prompt, in the order in which the API reads them."""
    schemas = [freeze(tool.to_dict() if hasattr(tool, "to_dict") else tool) for tool in tools]
    if not all(isinstance(schema, dict) for schema in schemas):
        raise CtxlabError("tools is a list of tool definitions, each a dict.")
    _, texts = checked({"role": "system", "content": system or []})

    def block(kind: Kind, data: Json, text: str) -> Block:
        tool = str(data.get("name", ""))
        return Block(make.next_id(), "head", kind, data, count_tokens(text, make.model), tool)

    return [
        *(block("tools", schema, json.dumps(schema, ensure_ascii=False)) for schema in schemas),
        *(block("system", freeze(data), data.get("text", "")) for data in texts),
    ]
