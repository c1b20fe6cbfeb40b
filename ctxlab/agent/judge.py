"""A keyless stand-in for a model's judgement of what is worth remembering.

A real model judges by meaning. This one goes by English phrases, so you can read why it decided.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ctxlab.agent.scripted import Reply
from ctxlab.core.blocks import content_of, text_of
from ctxlab.core.frozen import Json
from ctxlab.memory.store import MAX_DESCRIPTION, index_entries
from ctxlab.speakers import speaker_of
from ctxlab.text.sentences import is_question, sentences
from ctxlab.text.words import fold, terms, terms_of, words

NOT_KEPT = {
    "it may be a secret": r"\b(password|secret|key|token)( is\b| ?[:=])",
    "it holds only for now": r"\b(for now|right now|today|tonight|this time|this once)\b",
}
RETRACTS = r"^(please )?forget\b|\bno longer\b|\bany ?more\b"
LASTS = {  # the first type that fits is taken
    "reference": r"https?://|\b(tracked|kept|documented|lives?) (in|at|on)\b",
    "feedback": r"\b(from now on|in future|always|never|i prefer|i want you to)\b",
    "user": r"\b(i am|i'm) (an?|the|new to)\b|\bi work (as|on|in)\b|\bmy (job|role|background)\b",
    "project": r"\b(deadline|freeze|launch|we decided|we agreed|is due)\b",
}
# These say that a sentence is worth keeping or is taken back, but not what it is about.
CUE_WORDS = "actually always anymore forget future instead longer moved never prefer use want"
SAME_TOPIC = 0.5  # the share of the shorter sentence's words that both must have


class MemoryDecision(NamedTuple):
    action: Literal["write", "update", "delete", "skip"]
    why: str
    name: str = ""
    type: str = ""


def judge(sentence: str, known: dict[str, str]) -> MemoryDecision:
    """What to do with one sentence of the user's. `known` has each memory's line, by name."""
    said = fold(sentence)
    if re.search(RETRACTS, said):
        if old := closest(sentence, known):
            return MemoryDecision("delete", "it is no longer true", old)
        return MemoryDecision("skip", "it takes back something that I had not saved")
    for why, pattern in NOT_KEPT.items():
        if re.search(pattern, said):
            return MemoryDecision("skip", why)
    type_ = type_of(sentence)
    if not type_:
        return MemoryDecision("skip", "nothing in it points beyond this task")
    old = closest(sentence, {name: line for name, line in known.items() if type_of(line) == type_})
    if old and known[old] == _line(sentence):
        return MemoryDecision("skip", "I already know it")
    if old:
        return MemoryDecision("update", "it replaces what I knew", old, type_)
    name = "_".join([type_, *_topic(sentence)[:3]])[:50]
    while name in known:  # another topic that happens to start with the same words
        name += "_"
    return MemoryDecision("write", "it will matter in later sessions", name, type_)


def type_of(sentence: str) -> str:
    """The type of memory that a sentence would make, or "" if it has no lasting value."""
    fitting = (type_ for type_, pattern in LASTS.items() if re.search(pattern, fold(sentence)))
    return next(fitting, "")


def closest(sentence: str, known: dict[str, str]) -> str:
    """The name of the memory that is about the same thing, if there is one."""
    stems = _stems(sentence)

    def overlap(name: str) -> float:
        other = _stems(known[name])
        shared, shorter = len(stems & other), max(1, min(len(stems), len(other)))
        return shared / shorter if shared >= min(2, len(stems)) else 0  # one word is chance

    best = max(known, key=overlap, default="")
    return best if best and overlap(best) >= SAME_TOPIC else ""


class MemoryJudge:
    """The judge as a `Model`. Like any other model, it knows only what is in the request."""

    def __init__(self) -> None:
        self._calls = 0

    def __call__(self, request: Json) -> Json:
        self._calls += 1
        return reply_to(request).message(f"judge_{self._calls}")


def reply_to(request: Json) -> Reply:
    """Judge each sentence that the user has said since the last reply, and answer each question."""
    last = content_of(request["messages"][-1])
    prompts = [text_of(block) for block in last if speaker_of("user", block).kind == "prompt"]
    if not prompts:  # the tools have run, so it reports what they did
        results = [text_of(block) for block in last if block["type"] == "tool_result"]
        return Reply(" ".join(results) or "Noted.")
    known, said, calls = _known(request), [], []
    for sentence in sentences("\n".join(prompts)):
        if is_question(sentence):
            name = closest(sentence, known)
            said.append(f"From {name}.md: {known[name]}" if name else "I have nothing on that.")
            continue
        decision = judge(sentence, known)
        action = "not save that" if decision.action == "skip" else f"{decision.action} a memory"
        said.append(f"I will {action}: {decision.why}.")
        if decision.action != "skip":
            calls.append(_call(decision, sentence))
            _apply(known, *calls[-1])
    return Reply(" ".join(said) or "Noted.", calls)


def _call(decision: MemoryDecision, sentence: str) -> tuple[str, Json]:
    if decision.action == "delete":
        return "DeleteMemory", {"name": decision.name}
    memory = {"name": decision.name, "type": decision.type, "description": _line(sentence)}
    return "SaveMemory", memory | {"text": sentence}


def _known(request: Json) -> dict[str, str]:
    """The index as it was loaded, and the changes that this conversation has made since."""
    known: dict[str, str] = {}
    for block in _blocks(request):
        if block["type"] == "tool_use":
            _apply(known, block["name"], block["input"])
        elif "MEMORY.md" in (text := text_of(block)):
            known |= index_entries(text)
    return known


def _blocks(request: Json) -> Iterator[Json]:
    for message in ({"content": request.get("system")}, *request["messages"]):
        yield from content_of(message)


def _apply(known: dict[str, str], tool: str, arguments: Json) -> None:
    if tool == "SaveMemory":
        known[arguments["name"]] = arguments["description"]
    elif tool == "DeleteMemory":
        known.pop(arguments["name"], None)


def _line(sentence: str) -> str:
    """A sentence as the index of memory holds it."""
    return " ".join(sentence.split())[:MAX_DESCRIPTION].rstrip()


def _topic(sentence: str) -> list[str]:
    """The words that say what a sentence is about."""
    return [word for word in words(sentence) if terms_of(word) and word not in CUE_WORDS.split()]


def _stems(sentence: str) -> set[str]:
    return set(terms(" ".join(_topic(sentence))))
