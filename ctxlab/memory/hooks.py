"""Hooks: your own code, run before and after a compaction and when a session starts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxlab.core.errors import CtxlabError
from ctxlab.core.frozen import Json, thaw

Hook = Callable[[Json], str | None]


class HookBlocked(Exception):
    """Raise this in a PreCompact hook to stop the compaction. Its message is the reason."""


class HookResult(NamedTuple):
    output: str = ""  # what the hook returned; of one that blocked, its reason
    error: str = ""
    blocked: bool = False


@dataclass
class Hooks:
    """Each hook takes Claude Code's payload as a dict, and returns text or None."""

    pre_compact: Sequence[Hook] = ()  # its text joins the summariser's instructions
    session_start: Sequence[Hook] = ()  # its text joins the context
    post_compact: Sequence[Hook] = ()  # its text is only logged

    def __post_init__(self) -> None:
        for name, hooks in vars(self).items():
            if not isinstance(hooks, (list, tuple)) or not all(map(callable, hooks)):
                raise CtxlabError(f"{name} must be a list of functions, such as [my_hook].")
            setattr(self, name, list(hooks))

    def run(self, name: str, payload: Json) -> list[HookResult]:
        """Run every hook of one event, in order. One that fails does not stop the others."""
        events = {
            "PreCompact": self.pre_compact,
            "SessionStart": self.session_start,
            "PostCompact": self.post_compact,
        }
        if name not in events:
            raise CtxlabError(f"There is no hook {name!r}; the hooks are {', '.join(events)}.")
        return [_call(hook, name, payload) for hook in events[name]]


def _call(hook: Hook, name: str, payload: Json) -> HookResult:
    try:
        output = hook({**thaw(payload), "hook_event_name": name})
    except HookBlocked as reason:
        if name == "PreCompact":
            return HookResult(str(reason), blocked=True)
        return HookResult(error=f"Only a PreCompact hook can block, and this is {name}.")
    except (Exception, SystemExit) as error:  # a hook that was a script may still call exit()
        return HookResult(error=f"{type(error).__name__}: {error}")
    if not isinstance(output, str | None):
        return HookResult(error=f"A hook returns text or None, not {type(output).__name__}.")
    return HookResult((output or "").strip())
