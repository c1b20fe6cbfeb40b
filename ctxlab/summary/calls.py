"""What one tool call is, whichever agent made it: a test run, an edit, a fetched ticket."""

import re

from ctxlab.core.blocks import path_of
from ctxlab.core.frozen import Json
from ctxlab.text.display import one_line
from ctxlab.text.prose import base_name

_WRITES = re.compile(r"write|edit|create|replace|insert", re.IGNORECASE)
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_NEW_TEXT = ("content", "new_string", "new_source", "new_str", "file_text")
_SUBJECT = ("url", "pattern", "query", "description", "skill", "id", "path")
_TICKET = re.compile(r"^[^`]*(?:issue|ticket|jira)|\bissue view|\bbd show", re.IGNORECASE)
_SHOWS = re.compile(r"(?:cat|curl|wget|type) ")
_TEST = re.compile(
    r"(?:^|[;&|(] *)(?:\w+=\S* +|timeout \S+ +)*+"  # where a command starts, not a word in one
    r"(?:(?:uv|poetry|bundle|pnpm) (?:run|exec) +|npx +|\S*python[\d.]* -m +|\S*/)?"
    r"(?:pytest|unittest|jest|vitest|rspec|phpunit|ctest|tox|(?:run[-_])?tests?\.sh"
    r"|(?:go|cargo|mix|mise|make|just|npm|pnpm|yarn|bun|deno|dotnet|swift|mvn|gradlew?|rake|rails"
    r"|playwright)(?: run)? (?:nex)?test[\w:-]*)(?=\s|$)",
    re.MULTILINE,
)
_COMMITTED = re.compile(r"^\[(\S+) (?:\(root-commit\) )?([\da-f]{7,40})\] (.+)", re.MULTILINE)
_PUSHED = re.compile(r"^ [ +*].* -> \S+", re.MULTILINE)
_PULL_REQUEST = re.compile(r"https://\S{1,200}/(?:pull|merge_requests)/\d+")


def arguments_of(call: Json) -> Json:
    given = call.get("input")
    return given if isinstance(given, dict) else {}


def dicts_in(items: object) -> list[Json]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def command_of(call: Json) -> str:
    """The shell command, if it has one. With a path, "command" is only an editor's verb."""
    given = arguments_of(call)
    command = "" if "path" in given else given.get("command") or given.get("cmd") or ""
    if isinstance(command, list):
        return " ".join(map(str, command[2:] if command[1:2] in (["-lc"], ["-c"]) else command))
    return str(command)


def label_of(call: Json) -> str:
    """A call in a few words, such as "Bash `pytest -q`"."""
    given, name = arguments_of(call), one_line(str(call.get("name") or "a tool"), 60)
    subjects: list[object] = [
        base_name(path_of(call)),
        re.sub(r"^cd \S+ && ", "", command_of(call)),
    ]
    subjects += [
        *(given.get(key) for key in _SUBJECT),
        *(v for key, v in given.items() if key != "plan"),
    ]
    subject = next((text for text in subjects if text and isinstance(text, str)), "")
    subject = one_line(subject, 160 if is_test(call) else 90).replace("`", "'")
    return f"{name} `{subject}`" if subject else name


def is_test(call: Json) -> bool:
    if command := command_of(call):
        return _TEST.search(command[:1000].partition("<<")[0]) is not None
    return re.search(r"(?:^|_|[Rr]un)[Tt]ests?$", str(call.get("name"))) is not None


def is_ticket(label: str) -> bool:
    return _TICKET.search(label) is not None


def only_shows(call: Json) -> bool:
    """Whether its output can be a document, and not a program's chatter."""
    return not (command := command_of(call)) or _SHOWS.match(command) is not None


def changed_by(call: Json) -> list[str]:
    """The files that it writes. What a shell command changes cannot be known from the call."""
    given = arguments_of(call)
    if path := path_of(call) or str(given.get("path") or ""):
        return [path] if _WRITES.search(str(given.get("command") or call.get("name"))) else []
    patch = "patch" in f"{call.get('name')} {command_of(call)[:20]}"
    return (
        _PATCHED.findall("\n".join([command_of(call), *map(str, given.values())])) if patch else []
    )


def shipped_by(call: Json, output: str) -> list[str]:
    """The commit, push and pull request that a command asked for and its output confirms."""
    command, found = command_of(call), []
    if re.search(r"\bgit (?:-\S+ \S+ )*commit", command) and (made := _COMMITTED.search(output)):
        found.append(one_line(f"committed {made[2]} on {made[1]}, “{made[3]}”", 160))
    if "git push" in command and _PUSHED.search(output) and "rejected]" not in output:
        found.append("pushed")
    if re.search(r"\b(?:pr|mr) create", command) and (opened := _PULL_REQUEST.search(output)):
        found.append(one_line(f"opened {opened[0]}"))
    return found


def new_text_of(edit: Json) -> str:
    return "\n".join([str(edit[key]) for key in _NEW_TEXT if key in edit])
