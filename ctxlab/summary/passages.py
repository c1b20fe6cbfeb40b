"""Cutting one text into items, and giving each its kind.

The user's words are cut into sentences. Other texts are cut into short paragraphs, which read
better than single sentences. A list's entries remember the line that introduces them.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from ctxlab.summary.items import Item
from ctxlab.text import cues
from ctxlab.text.display import one_line, tidy
from ctxlab.text.sentences import is_question, sentence_spans
from ctxlab.text.words import words

PARAGRAPH = 320  # characters; a longer one is cut between sentences
SHORT_MESSAGE = 200  # characters; such a message is not worth cutting
LONG_MESSAGE = 1200  # characters; twice that of prose. The middle of a longer one was pasted
ENDS = 4  # so many sentences at each end of it were probably typed
MOST_CHARS = 24_000  # of a longer text, only the two ends are read
PASTED = "within a long message, perhaps pasted"
GAP = "[…]"

_FENCE = re.compile(r"^[ \t]*```[^\n`]*\n((?:(?![ \t]*```).*\n)*+)[ \t]*```[ \t]*$", re.MULTILINE)
_HEADING = re.compile(r"#{1,6} +(.+)|\*\*([^*]+)\*\*:?")
_BOLD = re.compile(r"\*\*(?<![\w`/*]..)(?=[^\s*/])([^*\n]+)\*\*(?![/*])")
_ENTRY = re.compile(r"[-*•|] |\d{1,2}[.)] ")
# An address, whose words are not the user's; and a "don't" that describes: "the rows don't add up".
_NO_CUE = re.compile(
    r"(?<!\S)\S+://\S+|\b(?:they|these|those|\w+s) (?:still |just )?do ?n[o'’]?t"
    r" (?:add up|line up|work|match|pass|appear|show up|seem|exist|load|render|compile|fit|look)\b"
    r"|\b(?:ensure|so that|because|why) [\w' -]{1,60}? do ?n[o'’]?t\b",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"[2-9][.)] ")
_WRAPPED = re.compile(
    r"\n(?<=[^\n]{60}[a-z,]\n) {0,4}(?=[a-z])"
)  # a paragraph that an editor broke
_NOT_PROSE = re.compile(r"[\d_=(){}\[\]<>/\\|:;\"$─│]")


def is_prose(text: str) -> bool:
    """Whether it is mostly words, as code and logs are not."""
    sample = text[:1500]
    return len(_NOT_PROSE.findall(sample)) < 0.07 * len(sample)


def users_items(text: str, note: str = "", all_typed: bool = False) -> list[Item]:
    """One item for each sentence of the user's."""
    text = _ends_of(text)
    all_typed |= len(text) < LONG_MESSAGE * (2 if is_prose(text) else 1)
    text = text if all_typed else _WRAPPED.sub(" ", text)
    spans = list(sentence_spans(text))
    items: list[Item] = []
    heading, previous_end = None, 0
    for at, (start, end) in enumerate(spans):
        item = Item("request", "User", text[start:end], note)
        item.same_line = at > 0 and "\n" not in text[previous_end:start]
        previous_end = end
        at_an_end = at < ENDS or at >= len(spans) - ENDS
        if all_typed or (at_an_end and (len(item.text) < 160 or is_prose(item.text))):
            _sort_typed(item)
        else:
            _sort_pasted(item, at)
            item.lead = items[-1] if item.same_line else None if _is_heading(item.text) else heading
        heading = item if _is_heading(item.text) else heading
        items.append(item)
    if items and len(text) < SHORT_MESSAGE:
        items[0].needs += items[1:]
    return items


def _is_heading(line: str) -> bool:
    """A pasted comment or pattern may begin with "#" too."""
    return re.match("#+ ", line) is not None and len(line) < 100 and is_prose(line)


def cue_words(item: Item) -> list[str]:
    """The words of an item among which a cue counts."""
    return words(_NO_CUE.sub(" ", item.text))


def _sort_typed(item: Item) -> None:
    said = cue_words(item)
    if cues.RULE.among(said) and not cues.DOUBT.among(said):
        item.kind = "rule"
        # "Never push" is surely a rule, while "the rows don't add up" only has a rule's word.
        item.boost = 1.5 if cues.RULE.opens(said) else 1
    elif cues.LATER.among(said):
        item.kind = "later"
    if len(item.text) > 60 and not is_prose(item.text):
        item.boost = 0.5


def _sort_pasted(item: Item, place: int) -> None:
    item.note = item.note or PASTED
    if not is_prose(item.text):
        item.kind = "paste"
    elif not is_question(item.text):
        item.kind = "brief"
        item.boost = 2 if cues.RULE.among(item.words) else _by_place(place / 3)


def agents_items(text: str, kind: str, note: str = "") -> list[Item]:
    """The paragraphs of a "report", a "remark" or a "thought". A cue can change one's kind."""
    items = quoted_items(text, kind, "Agent", note)
    for item in items:
        is_step = cues.STEP.opens(item.words)
        if kind != "thought" and cues.FINDING.among(item.words):
            item.kind = "finding"
        elif kind != "report" and cues.GUESS.among(item.words):
            item.kind = "guess"
        elif kind == "thought" and not is_step:
            item.boost *= 0.3 if item.words[:2] == ["the", "user"] else 1  # it repeats the request
        elif cues.OPEN.among(item.words + (item.lead.words if item.lead else [])):
            item.kind = "open"
        elif (is_step and not is_question(item.text)) or (kind == "remark" and len(item.terms) < 4):
            item.kind = "step"
    return items


def quoted_items(text: str, kind: str, who: str, note: str = "") -> list[Item]:
    """The paragraphs and list entries of a text in Markdown."""
    items: list[Item] = []
    above: list[tuple[int, Item]] = []  # the lines that the next may stand under, with their depth
    for depth, line, paragraphs in _outline(_ends_of(text)):
        sibling = None
        while above and above[-1][0] >= depth:
            sibling = above.pop()
        if not line:  # it only ends a heading
            continue
        first = len(items)
        for paragraph in paragraphs:
            item = Item(kind, who, paragraph, note, boost=_by_place(len(items)))
            item.same_line = len(items) > first
            item.lead = items[first] if item.same_line else above[-1][1] if above else None
            items.append(item)
        if sibling and sibling[0] == depth and _NUMBERED.match(line):
            items[first].needs.append(sibling[1])  # a list may be cut short, but has no hole
        if depth < 0:
            items[-1].boost = 0  # a heading is quoted only with something that stands under it
        if depth != 0 or line.endswith((":", "：")):
            above.append((depth, items[-1] if depth <= 0 else items[first]))
    _link_neighbours(items)
    return items


def _link_neighbours(items: list[Item]) -> None:
    for item, following in pairwise(items):
        if item.text.endswith((":", "：")) and not following.same_line:
            item.needs.append(following)  # an introduction says nothing alone
        if not item.boost and following.boost:
            following.boost = max(following.boost, 0.8)  # the start of each part gives an outline


def _by_place(place: float) -> float:
    """Writers put the main point first."""
    return 0.4 + 0.6 / (1 + place / 6)


def _ends_of(text: str) -> str:
    if len(text) > MOST_CHARS:
        head, tail = text[: MOST_CHARS * 3 // 4], text[-MOST_CHARS // 4 :]
        text = f"{head.rpartition(' ')[0] or head}\n{GAP}\n{tail.partition(' ')[2] or tail}"
    return "\n".join(tidy(text).splitlines())


@lru_cache(maxsize=1 << 12)  # each summary of a long session reads the older messages again
def _outline(text: str) -> list[tuple[int, str, list[str]]]:
    """Each line's depth, the line, and its paragraphs."""
    return [(depth, line, list(_paragraphs(line))) for depth, line in _lines(text)]


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line without its emphasis, and its depth: a heading -1, a paragraph 0, an entry more."""
    text = _FENCE.sub(lambda code: f"  `{one_line(code[1], 160)}`", text)
    in_table = under_label = False
    for line in _WRAPPED.sub(" ", text).split("\n"):
        bare = " ".join(line.split())
        if not bare.strip("-=|:*_`#> "):
            in_table = in_table and bool(bare)
        elif heading := _HEADING.fullmatch(bare):
            under_label = not heading[1]
            yield -1, (heading[1] or heading[2]).replace("**", "").rstrip(":") + ":"
        else:
            if under_label and line.startswith("**"):  # a label of its own, beside the last one
                under_label = False
                yield -1, ""
            indent = len(line) - len(line.lstrip())
            # A table's rows stand under its first row.
            depth = indent + bool(_ENTRY.match(bare)) + (in_table and bare[0] == "|")
            in_table = bare[0] == "|"
            yield depth, _BOLD.sub(r"\1", bare)


def _paragraphs(line: str) -> Iterator[str]:
    """A line in parts of whole sentences. The announcement of a step starts a part of its own."""
    start = end = 0
    for first, last in sentence_spans(line):
        if end and (last - start > PARAGRAPH or cues.STEP.opens(words(line[first : first + 20]))):
            yield line[start:end]
            start = first
        end = last
    yield line[start:end]
