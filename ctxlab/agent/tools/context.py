"""The tools with which an agent keeps something past a compaction, or gets it back."""

from ctxlab.agent.tools.base import Tool, Use
from ctxlab.core.blocks import text_of
from ctxlab.core.errors import CtxlabError
from ctxlab.memory import Project
from ctxlab.memory.store import MemoryType
from ctxlab.session.recall import Recall


@Tool
def plan(use: Use, steps: str) -> str:
    """Set the plan for the current task. It is shown again after a compaction."""
    use.injections.append((f"The current plan:\n{steps}", "plan", ""))
    return "The plan is set."


@Tool
def skill(use: Use, name: str) -> str:
    """Load the instructions of a skill that the system prompt lists."""
    skills = use.project.model_skills()
    if name not in skills:
        raise CtxlabError(f"There is no skill {name!r}; there are: {', '.join(skills) or 'none'}.")
    use.injections.append((f"Skill {name}:\n{skills[name].text}", "skill", name))
    return f"Loaded {name}."


def with_skills(system: str, project: Project) -> str:
    """A system prompt that lists the skills. Each costs only its line until it is used."""
    lines = [f"- {each.name}: {each.description}" for each in project.model_skills().values()]
    return "\n".join([system, "", "Skills that you can load:", *lines]) if lines else system


@Tool
def recall(
    use: Use, query: str = "", block: int | None = None, calls_of: str = "", page: int = 1
) -> str:
    """Search what was cut or compacted out of this conversation, read one `block` of it, or list
    the `calls_of` a tool. A long answer has pages."""
    return text_of(
        {
            "type": "tool_result",
            "content": Recall(use.agent.session).read(query, block, calls_of, page),
        }
    )


@Tool
def save_memory(use: Use, name: str, type: MemoryType, description: str, text: str) -> str:
    """Keep something for later sessions: who the user is, how they want you to work, the
    project's state, or where to look. Use an existing name to correct that memory."""
    event = use.project.memory.write(name, type, description, text)
    use.agent.session.log(event)
    return f"{event.name}.md was {event.action}."


@Tool
def read_memory(use: Use, name: str) -> str:
    """Read a memory that MEMORY.md lists."""
    return use.project.memory.read(name).text


@Tool
def delete_memory(use: Use, name: str) -> str:
    """Delete a memory that is no longer true."""
    event = use.project.memory.delete(name)
    use.agent.session.log(event)
    return f"{event.name}.md was deleted."
