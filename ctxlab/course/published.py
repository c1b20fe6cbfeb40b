"""Measurements that other people made. None of these comes from ctxlab's engine."""

from typing import NamedTuple


class Accuracy(NamedTuple):
    base: float  # percent correct in a very short context
    by_length: dict[int, float]  # by thousands of tokens
    effective: int  # the authors' own figure, in thousands of tokens


def _scores(base: float, *scores: float, effective: int) -> Accuracy:
    return Accuracy(base, {2**n: score for n, score in enumerate(scores)}, effective)


# Modarressi et al., "NoLiMa", ICML 2025: the table in github.com/adobe-research/NoLiMa.
NOLIMA = {
    "GPT-4.1": _scores(97.0, 95.6, 95.2, 91.7, 87.5, 84.9, 79.8, effective=16),
    "GPT-4o": _scores(99.3, 98.1, 98.0, 95.7, 89.2, 81.6, 69.7, effective=8),
    "Gemini 1.5 Pro": _scores(92.6, 86.4, 82.7, 75.4, 63.9, 55.5, 48.2, effective=2),
    "Claude 3.5 Sonnet": _scores(87.6, 85.4, 84.0, 77.6, 61.7, 45.7, 29.8, effective=4),
}

# Liu et al., "Lost in the Middle", 2023: percent correct, by which of 20 documents holds the
# answer. From EXPERIMENTS.md in github.com/nelson-liu/lost-in-the-middle.
LOST_IN_THE_MIDDLE = {
    "LongChat-13B": {1: 68.6, 5: 57.4, 10: 55.3, 15: 52.5, 20: 55.0},
    "MPT-30B-Instruct": {1: 53.7, 5: 51.8, 10: 52.2, 15: 52.7, 20: 56.2},
}
