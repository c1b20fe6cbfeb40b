"""The built-in scenarios. The agent's words are scripted; all that happens to them is real."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from ctxlab.agent.loop import Agent, open_session
from ctxlab.agent.play import Play
from ctxlab.agent.scenarios.records import shop_records
from ctxlab.agent.script import Exchange, data, script_of, undelegated
from ctxlab.agent.scripted import ScriptedModel
from ctxlab.agent.workspace import Workspace
from ctxlab.core.clock import Clock
from ctxlab.core.errors import ContextFull, CtxlabError
from ctxlab.core.trace import About, Fact, Trace, as_facts
from ctxlab.core.view import SETUP
from ctxlab.memory import Hooks, MemoryStore, Project
from ctxlab.policy import Policy

SCENARIOS = {
    "shop": "A day of bug fixes that fills a small window several times.",
    "research": "One review, which the agent hands to three sub-agents.",
    "memory": "The agent saves, corrects and forgets memories, and has them after a /clear.",
}
SESSION_SETTINGS = ("model", "summarizer", "note_taker", "cache", "max_tokens", "save_to")
CAVEAT = "The agent follows a script, so it acts the same whatever has left its context."


def run(
    name: str, policy: str | Policy = "flood", window: int | None = None, **options: Any
) -> Trace:
    """Play a scenario to its end, or to a blocked request. The options are those of `start`."""
    return start(name, policy, window, **options).finish()


def start(
    name: str,
    policy: str | Policy = "flood",
    window: int | None = None,
    *,
    notes_fail: bool = False,
    summarizer_fails: bool = False,
    api_limit: int | None = None,
    say: str | Sequence[str] | Mapping[int, str | Sequence[str]] = (),
    facts: Iterable[Fact | str] = (),
    claude_md: str = "",
    files: Mapping[str, str] | None = None,
    memory: MemoryStore | str | Path | None = None,
    hooks: Hooks | None = None,
    subagents: bool = True,
    subagent_policy: str | Policy | None = None,
    subagent_window: int | None = None,
    **settings: Any,
) -> Play:
    """A scenario before its first call.

    Args:
        name: "shop", "research" or "memory".
        policy: A preset's name, or a `Policy`.
        window: The context's size in tokens. By default it is the script's, 24,000.
        notes_fail: Make the note-taker raise an error.
        summarizer_fails: Make the summariser raise an error.
        api_limit: Have the pretend API refuse a request of more tokens than this.
        say: Prompts of your own, which follow the script's first exchange. In a dict, each key
            is the number of the script's exchanges that come first.
        facts: More facts for the views to follow. They are not said.
        claude_md: Text to add to the shop's CLAUDE.md.
        files: Files to add or replace, by path.
        memory: A `MemoryStore`, or the folder for one.
        hooks: Functions to run around a compaction and when a session starts.
        subagents: With False, the agent does the sub-agents' work itself.
        subagent_policy: The sub-agents' policy, if it is not the agent's.
        subagent_window: The sub-agents' window, if it is not the agent's.
        settings: For the `Session`: model, summarizer, note_taker, cache, max_tokens, save_to.
    """
    if name not in SCENARIOS:
        raise CtxlabError(f"There is no scenario {name!r}; there are: {', '.join(SCENARIOS)}.")
    if unknown := [key for key in settings if key not in SESSION_SETTINGS]:
        raise CtxlabError(f"A scenario has no option {unknown[0]!r}; see help(ctxlab.agent.start).")
    if api_limit is not None and not (type(api_limit) is int and api_limit > 0):
        raise CtxlabError(f"api_limit is a number of tokens, not {api_limit!r}.")
    script, clock = script_of(name), Clock()
    if notes_fail:
        settings["note_taker"] = _broken
    if summarizer_fails:
        settings["summarizer"] = _broken
    session = open_session(
        Project(tea_shop(claude_md, files), memory=memory, hooks=hooks),
        system=script.system,
        policy=policy,
        window=script.window if window is None else window,
        clock=clock,
        about=About(
            "scenario",
            script.title,
            caveats=(CAVEAT,),
            facts=(*script.facts, *as_facts(facts, "your fact")),
        ),
        **settings,
    )
    if (head := session.view.head_tokens) >= session.limits.block_at:
        raise ContextFull(
            f"A window of {session.limits.window:,} tokens cannot hold a request, because "
            f"{SETUP} alone takes {head:,}."
        )
    agent = Agent(
        session, ScriptedModel([]), subagent_policy=subagent_policy, subagent_window=subagent_window
    )
    exchanges = [
        each if subagents else Exchange(each.user, undelegated(each.replies))
        for each in script.exchanges
    ]
    return Play(agent, _with_own(exchanges, say), clock, script.judged, api_limit)


def _broken(*_args: Any, **_kwargs: Any) -> NoReturn:
    raise RuntimeError("The scenario was asked to make this fail.")


def tea_shop(claude_md: str = "", files: Mapping[str, str] | None = None) -> Workspace:
    """The project that every scenario works on, with more in its CLAUDE.md and other files."""
    workspace = Workspace({**data("shop.files"), **shop_records(), **(files or {})}, "/teashop")
    if claude_md:
        workspace.write("CLAUDE.md", f"{workspace.read('CLAUDE.md')}\n{claude_md}\n")
    return workspace


def _with_own(
    exchanges: list[Exchange], say: str | Sequence[str] | Mapping[int, str | Sequence[str]]
) -> list[Exchange]:
    """The script with the learner's prompts put in; by default, after its first exchange."""
    places = say if isinstance(say, Mapping) else {1: say}
    if not all(isinstance(at, int) and 0 <= at <= len(exchanges) for at in places):
        raise CtxlabError(
            f"The keys of `say` count the script's turns, from 0 to {len(exchanges)}."
        )
    for at, said in sorted(places.items(), reverse=True):
        texts: Sequence[Any] = said if isinstance(said, (list, tuple)) else [said]
        if not all(isinstance(text, str) and text.strip() for text in texts):
            raise CtxlabError("Each turn in `say` must be text, and not blank.")
        exchanges[at:at] = [Exchange(text) for text in texts]
    return exchanges
