"""A session's settings: checked once, and written to the log so that a saved session can go on."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from ctxlab.api.messages import checked
from ctxlab.api.options import check_options
from ctxlab.core.blocks import Block, Kind
from ctxlab.core.errors import CtxlabError, TranscriptError
from ctxlab.core.events import Configured
from ctxlab.core.frozen import Json, freeze
from ctxlab.core.limits import Limits
from ctxlab.core.models import DEFAULT_MODEL, model_info
from ctxlab.core.tokens import count_tokens
from ctxlab.core.usage import FIVE_MINUTES, ONE_HOUR
from ctxlab.policy import PRESETS, Policy
from ctxlab.stages.maker import Maker

Cache = Literal["5m", "1h"] | None
CACHE_SECONDS: dict[Cache, int] = {"5m": FIVE_MINUTES, "1h": ONE_HOUR, None: 0}
MAX_TOKENS = 20_000
SAVED_POLICY_FIELDS = ("compact_at", "block_at", "compact_margin", "auto_compact_window")
# These can hold a key, or are no JSON. Neither belongs in a file.
NEVER_SAVED = ("extra_headers", "extra_query", "timeout", "mcp_servers")


@dataclass(frozen=True, repr=False)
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
        """The event that puts these settings, and this head, into the log."""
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
        options = _without_private(self.options)
        if "extra_body" in options:
            options["extra_body"] = _without_private(options["extra_body"] or {})
        return {
            "window": self.window,
            "max_tokens": self.max_tokens,
            "cache": self.cache,
            "system_is_text": self.system_is_text,
            "options": json.loads(json.dumps(options, default=lambda _: None)),
            "policy": changes if is_data else None,
        }


def _without_private(options: Json) -> Json:
    return {name: value for name, value in options.items() if name not in NEVER_SAVED}


def has_own_stages(setup: Configured) -> bool:
    """Whether a session ran under a policy that is code, which a file cannot hold."""
    return bool(setup.settings) and setup.settings.get("policy") is None


def settings_of(setup: Configured, policy: str | Policy | None = None) -> Settings:
    """The settings with which to go on from `setup`. A transcript records only some of them."""
    saved = setup.settings
    if not saved:
        return Settings(
            model=setup.model or DEFAULT_MODEL,
            policy=Policy.preset(
                policy or (setup.policy if setup.policy in PRESETS else "claude-code")
            ),
            window=setup.limits.window or None,
            max_tokens=MAX_TOKENS,
            cache=next((n for n, s in CACHE_SECONDS.items() if s == setup.cache_seconds), "5m"),
        )
    if policy is None and has_own_stages(setup):
        raise CtxlabError("This session had stages of its own, which are code; pass policy= again.")
    try:
        return Settings(
            model=setup.model,
            policy=Policy.preset(policy or Policy.preset(setup.policy).replace(**saved["policy"])),
            window=saved["window"],
            max_tokens=saved["max_tokens"],
            cache=saved["cache"],
            options={name: value for name, value in saved["options"].items() if value is not None},
            system_is_text=saved.get("system_is_text", False),
        )
    except (LookupError, TypeError, AttributeError):
        raise TranscriptError("This file's settings are damaged; ctxlab.load opens it.") from None


def tool_blocks(make: Maker, tools: Iterable[Any]) -> list[Block]:
    """A block for each tool's definition. The SDK's own tool objects will do."""
    if isinstance(tools, (str, dict)) or not isinstance(tools, Iterable):
        tools = [None]
    schemas = [freeze(tool.to_dict() if hasattr(tool, "to_dict") else tool) for tool in tools]
    if not all(isinstance(schema, dict) for schema in schemas):
        raise CtxlabError("tools is a list of tool definitions, each a dict.")
    return [
        _head_block(make, "tools", each, json.dumps(each, ensure_ascii=False)) for each in schemas
    ]


def system_blocks(make: Maker, system: str | Iterable[Json]) -> list[Block]:
    _, texts = checked({"role": "system", "content": system or []})
    return [_head_block(make, "system", freeze(data), data.get("text", "")) for data in texts]


def _head_block(make: Maker, kind: Kind, data: Json, text: str) -> Block:
    tokens = count_tokens(text, make.model)
    return Block(make.next_id(), "head", kind, data, tokens, tool=str(data.get("name", "")))
