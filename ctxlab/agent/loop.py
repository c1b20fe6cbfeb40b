"""The agent loop: ask the model, run the tools that it calls, and ask again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ctxlab.agent.tools import TOOLS, Tool, Use, with_skills
from ctxlab.core.blocks import content_of
from ctxlab.core.errors import CtxlabError
from ctxlab.core.frozen import Json
from ctxlab.core.protocols import Model
from ctxlab.memory import Project
from ctxlab.policy import Policy
from ctxlab.session import Session

SYSTEM = (
    "You are a coding agent. Read code before you change it, and run the tests afterwards. "
    "If you need something that has left this conversation, use Recall instead of guessing."
)


@dataclass(repr=False)
class Agent:
    """The session decides what the model sees. The agent only takes turns with it."""

    session: Session
    model: Model
    tools: Sequence[Tool] = TOOLS
    # The model for a sub-agent, given its session and its task's name. By default, `model`.
    model_for: Callable[[Session, str], Model] | None = None
    subagent_policy: str | Policy | None = None  # by default, the session's
    subagent_window: int | None = None
    max_calls: int = 200  # for one prompt
    depth: int = 0  # how many agents are above this one
    answer: str = ""  # the text of the latest reply

    def __post_init__(self) -> None:
        self.project = self.session.project or Project(self.session.files)

    def run(self, prompt: str) -> str:
        """Work on `prompt` until the model calls no more tools, and return what it says then."""
        self.session.append({"role": "user", "content": prompt})
        for _ in range(self.max_calls):
            if not self.step():
                return self.answer
        raise CtxlabError(f"The agent was stopped after {self.max_calls} calls for one prompt.")

    def step(self) -> bool:
        """One call to the model, and its tools. False once it is the user's turn."""
        reply = self.session.ask(self.model)
        content, stop = content_of(reply), reply.get("stop_reason")
        self.answer = "\n".join(block["text"] for block in content if block["type"] == "text")
        if calls := self.session.open_calls:
            self._run_tools(calls)
            return True
        # A call that was cut off can look whole and lack arguments, so it is never among the
        # open ones: the session has closed it with an error, and the model may try again.
        cut_off = stop == "max_tokens" and any(block["type"] == "tool_use" for block in content)
        return cut_off or stop == "pause_turn"

    def _run_tools(self, calls: list[Json]) -> None:
        uses = [Use(self, call["id"]) for call in calls]
        results = [_result(use, "The tool was interrupted.", failed=True) for use in uses]
        try:
            for at, call in enumerate(calls):
                results[at] = self._run_tool(uses[at], call)
        finally:  # even after Ctrl-C, every call has its result
            self.session.append({"role": "user", "content": results})
        for use in uses:
            for text, origin, path in use.injections:
                self.session.inject(text, origin, path)

    def _run_tool(self, use: Use, call: Json) -> Json:
        tools = {tool.name: tool for tool in self.tools}
        if call["name"] not in tools:
            return _result(use, f"There is no tool named {call['name']}.", failed=True)
        try:
            return _result(use, tools[call["name"]](use, call["input"]))
        except CtxlabError as error:  # the model reads what went wrong, and can correct it
            return _result(use, str(error), failed=True)
        except Exception as error:
            return _result(use, f"{type(error).__name__}: {error}", failed=True)


def open_session(
    project: Project, tools: Sequence[Tool] = TOOLS, system: str = SYSTEM, **settings: Any
) -> Session:
    """A session that tells its model of these tools and of the project's skills."""
    return Session(
        system=with_skills(system, project),
        tools=[tool.schema for tool in tools],
        project=project,
        **settings,
    )


def _result(use: Use, text: str, failed: bool = False) -> Json:
    result = {"type": "tool_result", "tool_use_id": use.id, "content": text.rstrip() or "(empty)"}
    return {**result, "is_error": True} if failed else result
