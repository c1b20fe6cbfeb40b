"""Searching texts for the lines that best match a query.

1. Cut each text into pieces: its lines, and overlapping parts of a line that is very long.
2. Score each piece by BM25: a rare term counts for more, and so does a short piece.
3. Double the score of a piece that has the query exactly as it was typed.
4. Quote the best pieces, each around its rarest matching word.

Nothing is indexed. A plain substring test rules out most pieces before they are split into words.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from math import log
from typing import NamedTuple

from ctxlab.text.passage import Passage, passage_at
from ctxlab.text.words import Span, fold, terms, terms_of, word_spans

PIECE_CHARS = 400
SATURATION, LENGTH_EFFECT = 1.2, 0.5  # BM25's k1 and b
USUAL_TERMS = 10  # in a line


class Match(NamedTuple):
    """One result of a search."""

    source: int  # which of the texts, from 0
    line_number: int  # from 1
    passage: Passage
    score: float


class Piece(NamedTuple):
    """A part of a text that has at least one of the terms looked for."""

    source: int
    span: Span
    text: str
    terms: list[str]


def search(texts: Iterable[str], query: str, limit: int = 10) -> list[Match]:
    """The lines that best match `query`, best first. A repeated line is listed once.

    Args:
        texts: What to search. A match's `source` is a position among these.
        query: Words in any order. Case, accents and endings do not matter.
        limit: The most matches to return.
    """
    texts, wanted, typed = list(texts), set(terms(query)), fold(query).strip()
    if not typed:
        return []
    pieces = pieces_with(texts, wanted | {typed}, _line_spans)
    total = sum(text.count("\n") + 1 + len(text) // PIECE_CHARS for text in texts)
    weights = rarity(wanted, pieces, total)
    # The 7 of "otter-7" alone would find every seventh line of a file.
    telling = {term for term in wanted if not (term.isdigit() and len(term) < 4)} or wanted
    scored = []
    for piece in pieces:
        score = 0.0 if telling.isdisjoint(piece.terms) else _bm25(piece.terms, weights)
        if typed in fold(piece.text):
            score = max(2 * score, 0.1)  # also finds a part of a word, and common words
        if score:
            scored.append((score, piece))
    scored.sort(key=lambda item: -item[0])

    matches: dict[str, Match] = {}
    quoted: set[tuple[int, Span]] = set()  # pieces overlap, so two can lead to the same word
    for score, piece in scored:
        # Beside a line with all of the words, one with only the commonest of them is noise.
        if len(matches) >= limit or score < scored[0][0] / 4:
            break
        text, span = texts[piece.source], _best_word(piece, typed, weights)
        if (piece.source, span) not in quoted:
            quoted.add((piece.source, span))
            fits = piece.span[1] - piece.span[0] < PIECE_CHARS
            passage = passage_at(text, *span, around=PIECE_CHARS if fits else PIECE_CHARS // 2)
            if str(passage) not in matches:
                line_number = text.count("\n", 0, span[0]) + 1
                matches[str(passage)] = Match(piece.source, line_number, passage, score)
    return list(matches.values())


def pieces_with(
    texts: Iterable[str], wanted: set[str], split: Callable[[str], Iterable[Span]]
) -> list[Piece]:
    """The pieces, as `split` cuts them, that may hold one of the `wanted` terms."""

    def may_hold(text: str) -> bool:
        folded = fold(text).replace(",", "")  # the term of "1,250" is "1250"
        return any(clue in folded for clue in clues)

    clues = [term.replace(",", "") for term in wanted]
    return [
        Piece(source, (start, end), text[start:end], terms(text[start:end]))
        for source, text in enumerate(texts)
        if may_hold(text)
        for start, end in split(text)
        if may_hold(text[start:end])
    ]


def rarity(wanted: set[str], pieces: Iterable[Piece], total: int) -> dict[str, float]:
    """BM25's weight for each wanted term, given how many of `total` pieces hold it."""
    holders = Counter(term for piece in pieces for term in wanted.intersection(piece.terms))
    total = max(total, *holders.values(), 1)
    return {t: log(1 + (total - holders[t] + 0.5) / (holders[t] + 0.5)) for t in sorted(wanted)}


def _bm25(found: list[str], weights: dict[str, float]) -> float:
    damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * len(found) / USUAL_TERMS)
    counts = ((weight, found.count(term)) for term, weight in weights.items())
    return sum(weight * count * (SATURATION + 1) / (count + damping) for weight, count in counts)


def _line_spans(text: str) -> Iterator[Span]:
    start = 0
    for line in text.split("\n"):
        end = start + len(line)
        while end - start > PIECE_CHARS:
            yield start, start + PIECE_CHARS
            start += PIECE_CHARS // 2
        yield max(end - PIECE_CHARS, end - len(line)), end
        start = end + 1


def _best_word(piece: Piece, typed: str, weights: dict[str, float]) -> Span:
    """Where the query stands as typed, or else its rarest word does."""
    offset, lowered = piece.span[0], piece.text.lower()
    if len(lowered) == len(piece.text) and (at := lowered.find(typed)) >= 0:
        return offset + at, offset + at + len(typed)
    _, (start, end) = max(
        word_spans(piece.text),
        key=lambda item: sum(weights.get(term, 0) for term in terms_of(item[0])),
        default=("", (0, len(piece.text))),
    )
    return offset + start, offset + end
