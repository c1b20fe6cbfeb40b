"""Who spoke? Most text in the user's role was never typed by the user.

`speaker_of` decides, for a live session, for plain Messages and for every transcript format:

1. The role and the block's type settle replies, thinking, tool calls and media.
2. A tool's result is the tool's, unless it carries the user's answer or reason for a rejection.
3. In a text, whatever a client wrapped in its own tags is set aside. If words remain, the block
   is a prompt and those words are the user's. If none do, it is injected.

A block is never split or changed, because it must reach the API as it was written. So a prompt
that shares its block with a client's text carries the user's part as `user_words`.
"""

import re
from typing import NamedTuple

from ctxlab import claude_code
from ctxlab.core.blocks import Block, Kind, text_of
from ctxlab.core.errors import InvalidMessage
from ctxlab.core.frozen import Json

# What other APIs and frameworks call the four roles.
_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "ipython"), "tool"),
}
# Each client's tags, with the origin of what stands inside them.
_TAGS = claude_code.TAGS | {
    # Codex
    "user_instructions": "claude-md",
    "environment_context": "reminder",
    "codex_internal_context": "reminder",
    "recommended_plugins": "reminder",
    "turn_aborted": "reminder",
    "user_shell_command": "command",
    "subagent_notification": "agent",
    # Conductor, which runs Claude Code
    "system_instruction": "reminder",
    "system-instruction": "reminder",
}
_OPENINGS = claude_code.OPENINGS | {"# AGENTS.md instructions": "claude-md"}
# Codex's editor extension lists the open files, and then gives the request under a heading.
_EDITOR_OPENINGS = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_EDITOR_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)

_MARKS = ("<", *claude_code.LINE_OPENINGS)
# A tag in backticks is one that the user is talking about, so code is matched only to skip it.
_CODE_OR_TAG = re.compile(
    rf"(?s:```.*?```)|`[^`\n]*`|<(?P<tag>{'|'.join(_TAGS)})(?: [^<>\n]*)?>"
    rf"|^(?P<line>{'|'.join(map(re.escape, claude_code.LINE_OPENINGS))}).*",
    re.MULTILINE,
)
_HOOK_REMINDER = re.compile(rf"<{claude_code.REMINDER_TAG}>\s*\S{{1,200}} hook ")
# Answers read "question"="answer", with perhaps a preview of the option and the user's notes.
_QUOTED_ANSWER = re.compile(
    r'"="(.{0,5000}?)"(?=, "|\. |\.?$| selected \w+:| user notes:)'
    r'| user notes: (.{0,5000}?)(?=, "[^\n]{0,500}?"="|\. (?:You can now|Read the answers)|\.?$)',
    re.DOTALL,
)
_SENT_MEANWHILE = re.compile(
    rf"<{claude_code.REMINDER_TAG}>\s*(?:{'|'.join(claude_code.QUEUED_OPENINGS)})\n(.*?)"
    rf"(?:\n\n(?:{'|'.join(claude_code.QUEUED_ENDINGS)})|</{claude_code.REMINDER_TAG}>)",
    re.DOTALL,
)
_LISTED_ANSWER = re.compile(r"^\s*(?:Answer:|\d+\.) (.+)", re.MULTILINE)


class Speaker(NamedTuple):
    """Who wrote a block. The fields mean what they do on a `Block`."""

    kind: Kind
    origin: str = ""  # whose text an injected block is
    user_words: str = ""  # the user's part, if that is only a part of the block
    path: str = ""  # a skill's name


class SlashCommand(NamedTuple):
    name: str  # without its slash
    arguments: str

    def __str__(self) -> str:
        return f"/{self.name} {self.arguments}".strip()


def own_words(block: Block) -> str:
    """What the user wrote in this block, or "" if none of it is theirs."""
    return block.user_words or (block.text if block.kind == "prompt" else "")


def role_of(name: object) -> str:
    """One of "user", "assistant", "system" and "tool". Raises `InvalidMessage` for any other."""
    role = _ROLES.get(name.strip().lower()) if isinstance(name, str) else None
    if role is None:
        raise InvalidMessage(
            f"A message's role is user, assistant, system or tool, not {repr(name)[:40]}."
        )
    return role


def speaker_of(role: str, data: Json, tool: str = "", before: Json | None = None) -> Speaker:
    """Who wrote one content block of a message.

    Args:
        role: The message's role, in any spelling that `role_of` knows.
        data: The content block, as the Messages API spells it.
        tool: For a result, the name of the tool that was called, if it is known.
        before: The block before this one in the same message. The text of a custom command or a
            skill has no mark of its own, and is known by what it follows.
    """
    role, type_ = role_of(role), str(data.get("type"))
    if type_.endswith("tool_use"):
        return Speaker("call")
    if type_.endswith("tool_result"):
        return Speaker("result", user_words=words_in_result(data, tool) if role == "user" else "")
    if type_.endswith("thinking"):
        return Speaker("thinking")
    if role == "assistant":
        return Speaker("reply")
    if type_ != "text":
        return Speaker("media")
    if role == "tool":
        return Speaker("injected", "tool")
    speaker = _speaker_of_text(text_of(data))
    if role == "system" and speaker.kind != "injected":
        return Speaker("injected", "reminder")
    if speaker.kind == "prompt" and before and (origin := _origin_after(before, text_of(data))):
        return Speaker("injected", origin)
    return speaker


def command_in(text: str) -> SlashCommand | None:
    """The slash command that this text records, if it is Claude Code's record of one."""
    if "<command-name>" not in text:
        return None
    records = "".join(part for _, part in _split(text)[1] if part.startswith("<command-"))
    name = _inside("command-name", records).removeprefix("/")
    return SlashCommand(name, _inside("command-args", records)) if name else None


def words_in_result(result: Json, tool: str) -> str:
    """What the user said in a result of `tool`: an answer, or a reason for rejecting the call.

    A file or a web page can hold the same phrases, so the phrase alone is not enough: a rejection
    is an error, and an answer comes from the tool that asks.
    """
    if result.get("is_error"):
        return _reason_for_rejection(text_of(result))
    if tool and not tool.endswith(claude_code.QUESTION_TOOL):
        return ""
    text = text_of(result)
    if text.startswith(claude_code.ANSWER_OPENINGS):
        found = _QUOTED_ANSWER.findall(without_reminders(text[:20_000]).strip())
        return "\n".join(dict.fromkeys((answer or notes).strip() for answer, notes in found))
    if tool and text.startswith("User responses:"):  # Conductor's own tool for questions
        return "\n".join(_LISTED_ANSWER.findall(text))
    return ""


def as_reminder(text: str) -> str:
    """`text` inside the tag that tells a model that the user did not write it."""
    opening, closing = f"<{claude_code.REMINDER_TAG}>", f"</{claude_code.REMINDER_TAG}>"
    _, end, after = text.partition(closing)
    if text.startswith(opening) and end and not after.strip():
        return text
    inert = text.replace(closing, closing.replace("/", "\\/"))  # or it could end the mark early
    return f"{opening}\n{inert}\n{closing}"


def without_reminders(text: str) -> str:
    """A tool's output, less the reminders that the client added to it."""
    tag = claude_code.REMINDER_TAG
    kept, *reminded = text.split(f"<{tag}>")
    return kept + "".join([part.rpartition(f"</{tag}>")[2] for part in reminded])


def _speaker_of_text(text: str) -> Speaker:
    """Who wrote a text in the user's role."""
    if whole := _speaker_by_opening(text.lstrip()):
        return whole
    words, client_parts = _split(text)
    origins = [origin for origin, _ in client_parts]
    if origins and (whole := _speaker_by_opening(words)):
        return whole
    if not origins:
        return Speaker("prompt")
    if "agent" in origins and not _opens_with(text, words):
        return Speaker("injected", "agent")  # what follows such a message is the client's advice
    if "command" in origins and (command := command_in(text)) and _is_task(command, text):
        words = f"{command.arguments or command}\n{words}".strip()
    return Speaker("prompt", user_words=words) if words else Speaker("injected", origins[0])


def _speaker_by_opening(text: str) -> Speaker | None:
    """Who wrote a text that a client begins with set words, or None if it is not such a text."""
    if text.startswith(claude_code.SUMMARY_OPENING):
        return Speaker("summary")
    if text.startswith(claude_code.SKILL_OPENING):
        return Speaker("injected", "skill", path=_skill_name(text))
    if text.startswith(claude_code.PLAN_OPENING) and claude_code.PLAN_ENDING in text:
        return Speaker("injected", "plan")
    if text.startswith(_EDITOR_OPENINGS) and (heading := _EDITOR_REQUEST.search(text)):
        request = text[heading.end() :].strip()
        return Speaker("prompt", user_words=request) if request else Speaker("injected", "reminder")
    if (queued := _SENT_MEANWHILE.match(text)) and queued[1].strip():
        return Speaker("prompt", user_words=queued[1].strip())
    origin = next((origin for start, origin in _OPENINGS.items() if text.startswith(start)), "")
    return Speaker("injected", origin) if origin else None


def _split(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The text that stands outside every client's marks, and each marked part with its origin."""
    if not any(mark in text for mark in _MARKS):  # true of most prompts, and quick to see
        return text.strip(), []
    outside, marked, done, at = [], [], 0, 0
    while found := _CODE_OR_TAG.search(text, at):
        at = found.end()
        if found["line"]:
            origin = claude_code.LINE_OPENINGS[found["line"]]
        elif found["tag"]:
            end = _end_of_element(text, found["tag"], at)
            if end is None and (text[: found.start()].strip() or text[at : at + 1] == " "):
                break  # a tag in a sentence, which is never closed: the user is naming it
            at = end or len(text)
            origin = "hook" if _HOOK_REMINDER.match(text, found.start()) else _TAGS[found["tag"]]
        else:
            continue
        outside.append(text[done : found.start()])
        marked.append((origin, text[found.start() : at]))
        done = at
    return "\n".join(filter(None, map(str.strip, [*outside, text[done:]]))), marked


def _end_of_element(text: str, tag: str, start: int) -> int | None:
    """Where the element that opened just before `start` ends, or None if it is never closed.

    It may quote a file that holds the same tag, so a spare closing tag moves the end further on.
    """
    depth, end = 1, None
    for found in re.compile(rf"<(/?){tag}[ >]").finditer(text, start):
        if found[1]:
            depth, end = depth - 1, found.end()
        elif depth <= 0:
            break
        else:
            depth += 1
    return end


def _opens_with(text: str, words: str) -> bool:
    """Whether the user's words come first, as when they paste a notification to ask about it."""
    return bool(words) and text.lstrip().startswith(words.partition("\n")[0])


def _is_task(command: SlashCommand, text: str) -> bool:
    """Whether a command asks something of the model, as /goal does and /model does not."""
    if command.name in claude_code.CLIENT_COMMANDS:
        return False
    if command.name == "goal" and command.arguments.lower() in claude_code.GOAL_ENDINGS:
        return False
    return bool(command.arguments) or _is_expanded(text)


def _is_expanded(text: str) -> bool:
    """A command whose prompt the client fills in is recorded with this tag first (observed)."""
    return text.lstrip().startswith("<command-message>")


def _origin_after(before: Json, text: str) -> str:
    """The origin of an unmarked text, if the block before it shows that the client wrote it."""
    earlier = text_of(before)
    if before.get("type") == "tool_result":
        if text == claude_code.TOOL_LOADED:
            return "reminder"
        return "skill" if earlier.startswith(claude_code.SKILL_LAUNCHED) else ""
    command = command_in(earlier) if _is_expanded(earlier) else None
    return "command" if command and _is_task(command, earlier) else ""


def _skill_name(text: str) -> str:
    folder = text.removeprefix(claude_code.SKILL_OPENING).partition("\n")[0].strip()
    return re.split(r"[/\\]", folder)[-1]


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def _reason_for_rejection(text: str) -> str:
    if not text.startswith(claude_code.REJECTION_OPENING):
        return ""
    reason = without_reminders(text).partition(claude_code.REJECTION_REASON)[2]
    reason = reason.partition(claude_code.REJECTION_NOTE)[0].strip()
    if reason.startswith(claude_code.CLARIFY_OPENING):  # the client's words, around any answers
        return "\n".join(_LISTED_ANSWER.findall(reason))
    return reason
