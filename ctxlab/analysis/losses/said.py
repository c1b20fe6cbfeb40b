"""What was said that a successor may need: rules, decisions, causes and open items.

The summariser's own reader cuts the context into typed items, and its table gives each kind a
weight. A summary tells the whole story, though, while an audit wants only what still matters. So a
request that was carried out, or a remark in the middle of debugging, counts for little here.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ctxlab.analysis.losses.quotes import is_refusal, quote_of
from ctxlab.analysis.readings import reading_of
from ctxlab.core.blocks import Block
from ctxlab.speakers import own_words
from ctxlab.summary.items import WEIGHTS, Item, Record
from ctxlab.summary.passages import cue_words, is_prose
from ctxlab.summary.read import read_blocks
from ctxlab.text import cues
from ctxlab.text.evidence import Claim
from ctxlab.text.names import names
from ctxlab.text.sentences import is_question
from ctxlab.text.words import terms

RULE = "your rule"
# What the audit calls a saying, and the factor on the weight that its kind has in a summary.
STILL_NEEDED = {
    RULE: 1.0,
    "your rejection": 1.3,
    "your plan for later": 1.0,
    "your answer": 1.2,
    "your decision": 1.1,
    "your request": 0.9,  # the one in hand
    "your remark": 0.7,
    "your earlier request": 0.3,
    "your long message": 0.5,
    "finding": 1.4,
    "open item": 1.8,
    "conclusion": 1.4,
    "remark": 1.0,
    "plan": 1.0,
    "earlier summary": 1.3,
}
LASTING = (RULE, "your rejection", "your plan for later", "your answer", "your decision")
MID_WORK = 0.7  # said between two calls, and mostly dealt with by the next few
DECIDES = 1.25  # it denies or corrects something, which is what a decision or a limit does
IN_THE_MIDDLE = 0.75  # of a long reply, whose point is at its start or its end
NOT_PROSE = 0.6
VAGUE = 0.75  # it gives no cause, and names no file, symbol or number: most often it is chat
NO_CUE = 0.7  # a line of a plan or a summary with no sign of a rule, a cause or open work
CARRIED_OUT = 0.3  # such a line of a plan, two exchanges later
ENOUGH_TERMS = 8  # a shorter item says little alone
PASTED_FROM = 800  # characters; a longer message is mostly a plan, a review or a log
PASTED_WORDS = 5  # fewer may repeat the agent by chance
HALF_LIFE = 6  # exchanges; by then the agent's words have lost half of what age can take

# What logs and terminals have: a clock time, "file.go:12: ", key=value pairs, JSON, a prompt.
_PASTED = re.compile(
    r"^\W*(?:\S+ +){0,3}\d\d:\d\d:\d\d|^\S+\.\w+:\d+:|\w=\S{1,80} \w{1,40}=|\":|[⎿⏺│├└]"
    r"|^(?:\$|//|---|===|\S+ =) |^</?\w+>$|^\W*\[\S+\]\(\S+$"
    r"|^\[[A-Za-z][\w./-]{2,}(?: [0-9a-f]{7,})?\] |^\W*\d+ files? changed"  # a logger's tag, git
)
_STATES_A_FACT = re.compile(r"(?!(?:this|that|it|there)\b)(?:[\w'’-]+ ){1,4}(?:is|are|has) ", re.I)
_OFFER = re.compile(r"\W*(?:if you(?:['’]d| would)? (?:want|like),? I\b|let me know\b)", re.I)
_CLOCK_TIME = re.compile(r"\W*\d\d:\d\d")
_UNDER_WAY = cues.Cue(
    """still running, still in progress, making progress, progressing, now running, running now,
    waiting for, waiting on, while we wait, while that runs, in the background"""
)
_TROUBLE = cues.Cue("issue, problem, bug")  # a status that names one may be all that does
# "Running the tests again…", "Checking the logs now."
_DOING = re.compile(r"\W*[A-Z][a-z]+ing\b.{0,100}(?:…|\.\.\.|\bnow\.?)\W*$")
_SIGNS_OF_WORK = ("deed", "step", "remark", "error", "file", "action", "command", "lookup")
# "One rule before you start." only announces the next sentence.
_ANNOUNCING = set(terms("rule ground start begin important remember"))
_BY_KIND = {
    "finding": "finding",
    "open": "open item",
    "report": "conclusion",
    "remark": "remark",
    "brief": "plan",
    "earlier": "earlier summary",
}


@dataclass(eq=False)
class Saying:
    what: str  # a key of STILL_NEEDED
    text: str
    quote: str  # the text, with what it needs in order to be read alone
    block: Block
    need: float
    kept_by: int = 0  # the number of the last compaction that kept it

    @property
    def is_users(self) -> bool:
        return self.what.startswith("your")


def sayings_in(blocks: Sequence[Block]) -> list[Saying]:
    """All that was said in these blocks and could be worth a row."""
    record = read_blocks(blocks)
    worked = {item.exchange for item in record.items if item.kind in _SIGNS_OF_WORK}
    for item in record.story:
        if item.kind == "goal":  # a summary opens with the first request, even if it is long done
            item.kind = "request"
    found = []
    for at, item in enumerate(record.story):
        block = blocks[item.source]
        if item.kind == "brief" and block.kind == "result" and block.path:
            continue  # a file, which is still on disk
        if _is_old_news(item, blocks) or _is_pasted_reply(item, blocks):
            continue
        what = _what(item, record, worked)
        is_pasted = len(own_words(block)) > PASTED_FROM and not _is_command(item)
        if what in (RULE, "your decision") and is_pasted:
            what = "your long message"
        if what:
            need = math.sqrt(WEIGHTS[item.kind].old) * STILL_NEEDED[what]
            need *= 1 if item.who == "User" and what != "plan" else _prominence(record, at, blocks)
            found.append(Saying(what, item.text, quote_of(record.story, at), block, need))
    return found


def _is_old_news(item: Item, blocks: Sequence[Block]) -> bool:
    """Whether the agent only said what was under way, and the work has moved on since."""
    if item.who != "Agent" or cues.FINDING.among(item.words) or _TROUBLE.among(item.words):
        return False
    is_status = _UNDER_WAY.among(item.words) or _DOING.match(item.text) is not None
    return is_status and any(b.kind in ("reply", "result") for b in blocks[item.source + 1 :])


def _is_pasted_reply(item: Item, blocks: Sequence[Block]) -> bool:
    """Whether the user only pasted back what the agent had just written."""
    if item.who != "User" or len(item.words) < PASTED_WORDS:
        return False
    if "\n" not in own_words(blocks[item.source]).strip():  # one line is an answer, in any words
        return False
    before = (blocks[at] for at in range(item.source - 1, -1, -1))
    reply = next((block for block in before if block.kind == "reply"), None)
    return reply is not None and reading_of(reply).quotes(Claim(item.text)).kept


def _is_command(item: Item) -> bool:
    """Whether it opens with a word such as "never" or "always"."""
    return cues.RULE.among(item.words[:2])


def is_typed(item: Item) -> bool:
    """Whether an item of the user's is a sentence of their own, and not a line of a pasted log."""
    if item.kind not in ("rule", "later", "request") or len(item.terms) < 2:
        return False
    letters = sum(character.isalnum() or character == " " for character in item.text)
    return letters > 0.75 * len(item.text) and not _PASTED.search(item.text)


def _what(item: Item, record: Record, worked: set[int]) -> str:
    """What the audit calls this item, or "". `worked` has the exchanges that used tools."""
    is_corrected = any(other.source > item.source for other in item.needs)
    if is_corrected or not item.terms or not item.boost:
        return ""
    if item.who == "User" and item.kind != "brief":
        return _what_the_user_did(item, record, item.exchange in worked)
    is_statement = len(item.terms) >= 4 and not item.text.endswith((":", "："))
    is_statement &= item.kind != "brief" or is_prose(item.text)  # code is no point of a plan
    is_statement &= item.who != "Agent" or not _CLOCK_TIME.match(item.text)  # a line of a log
    wants_a_reply = is_question(item.text) or (item.who == "Agent" and _OFFER.match(item.text))
    is_settled = wants_a_reply and item.exchange < record.exchange
    if not is_statement or is_settled or cues.STEP.opens(item.words):
        return ""
    return _BY_KIND.get(item.kind, "")


def _what_the_user_did(item: Item, record: Record, led_to_work: bool) -> str:
    if item.note.startswith(("refusing", "answering")):
        return "your rejection" if is_refusal(item) else "your answer"
    if not is_typed(item) or item.text.endswith((":", "：")):  # that only introduces something
        return ""
    if item.kind == "rule" and item.terms <= _ANNOUNCING:
        return ""
    if item.kind in ("rule", "later") and not is_question(item.text):
        return RULE if item.kind == "rule" else "your plan for later"
    if item.exchange == record.exchange and not item.carried:
        return "your request"
    if is_question(item.text):
        return "your earlier request"
    if _decides(item):
        return "your decision"
    # What the agent only took note of was no task, and so it is not finished either.
    # Nor is "The ceiling is 300 euros" a task, whatever else its message asked for.
    is_task = led_to_work and not _STATES_A_FACT.match(item.text)
    return "your earlier request" if is_task else "your remark"


def _prominence(record: Record, at: int, blocks: Sequence[Block]) -> float:
    """A factor for where and how an item that is not the user's was said."""
    item, story = record.story[at], record.story
    factor = (DECIDES if _decides(item) else 1) * (1 if is_prose(item.text) else NOT_PROSE)
    factor *= math.sqrt(min(1, len(item.terms) / ENOUGH_TERMS))
    freshness = HALF_LIFE / (HALF_LIFE + record.exchange - item.exchange)
    factor *= 0.6 + 0.4 * freshness
    if item.who != "Agent":  # a plan or a summary, most of whose lines tell of work that is done
        lasts = any(cue.among(item.words) for cue in (cues.RULE, cues.FINDING, cues.OPEN))
        if (lasts or _decides(item)) and not is_question(item.text):
            return factor
        is_carried_out = item.kind == "brief" and item.exchange < record.exchange - 1
        return factor * (CARRIED_OUT if is_carried_out else NO_CUE)
    if item.kind in ("report", "remark") and not (names(item.text) or "`" in item.text):
        factor *= VAGUE
    later = (blocks[n].kind for n in range(item.source + 1, len(blocks)))
    if next((kind for kind in later if kind not in ("reply", "thinking")), "") == "call":
        factor *= MID_WORK
    near = story[max(0, at - 3)], story[min(at + 3, len(story) - 1)]
    if item.kind == "report" and all(other.source == item.source for other in near):
        factor *= IN_THE_MIDDLE
    return factor


def _decides(item: Item) -> bool:
    said = cue_words(item) if item.who == "User" else item.words
    return cues.CORRECTION.among(said) or cues.NEGATION.among(said)
