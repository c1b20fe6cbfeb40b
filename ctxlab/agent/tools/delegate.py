"""Sub-agents: a task is done in a window of its own, and only the result comes back."""

from dataclasses import replace

from ctxlab.agent.tools.base import Tool, Use
from ctxlab.agent.tools.context import delete_memory, save_memory, with_skills
from ctxlab.core.errors import CtxlabError

MAX_DEPTH = 3
SYSTEM = (
    "Another agent has handed you one task. It will see your last message and nothing else, "
    "so put everything that it needs there, with file names, and leave out how you got there."
)


@Tool
def agent(use: Use, description: str, prompt: str) -> str:
    """Hand a self-contained task that takes much reading to a sub-agent. It sees only `prompt`,
    and you see only its report. `description` names the task in a few words."""
    parent = use.agent
    depth = parent.depth + 1
    if depth > MAX_DEPTH:
        raise CtxlabError(f"Sub-agents nest at most {MAX_DEPTH} deep; do this task yourself.")
    # It never hears the user, so it is no judge of what they would want remembered.
    withheld = [save_memory, delete_memory]
    if depth == MAX_DEPTH:
        withheld.append(agent)
    tools = [tool for tool in parent.tools if tool not in withheld]
    session = parent.session.subagent(
        system=with_skills(SYSTEM, use.project),
        tools=[tool.schema for tool in tools],
        policy=parent.subagent_policy,
        window=parent.subagent_window,
    )
    model = parent.model_for(session, description) if parent.model_for else parent.model
    try:
        return replace(parent, session=session, model=model, tools=tools, depth=depth).run(prompt)
    finally:  # its calls were paid for, even if it failed
        parent.session.adopt(session, description, use.id)
