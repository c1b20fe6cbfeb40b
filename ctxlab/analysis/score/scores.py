"""What `ctxlab.score` returns, and how it reads: as tables, Markdown, JSON or records.

Sessions are private. Their words and their files' names stand only in quotations, which a notebook
and Markdown leave out unless asked.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ctxlab.analysis.score.attempts import Scored
from ctxlab.analysis.score.entrants import RECORDED
from ctxlab.analysis.score.measures import MEASURES, WORD_FOR_WORD
from ctxlab.analysis.score.results import Miss, Standing
from ctxlab.analysis.sheet import Line, Record, Sheet, Table, no_formula
from ctxlab.core.errors import CtxlabError
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted

FEW = 10  # a share of fewer things than this moves a long way by chance
MOST_SHOWN = 5  # misses of one summariser, and files that could not be read
FAVOURS_QUOTING = (
    "These measures count exact words, so they favour quoting over retelling. For a fair "
    "comparison with a model's summary, label the facts: `ctxlab label`."
)
BY_KEYS = (
    "A fact counts as kept if one passage has all of its keys, which can pass a fact that is only "
    "half told. The other measures count exact words, so they favour quoting."
)


@dataclass(frozen=True, repr=False)
class Scores:
    """`scores["name"]` is one summariser's standing."""

    standings: tuple[Standing, ...]  # the recorded summaries, then the best first, the failed last
    cases: tuple[Scored, ...]
    is_labelled: bool
    notes: tuple[str, ...] = ()  # what was left out, in sentences that are safe to share
    unreadable: tuple[tuple[Path, str], ...] = ()  # each file that could not be scored, and why

    def __getitem__(self, name: str) -> Standing:
        for standing in self.standings:
            if standing.name == name:
                return standing
        known = ", ".join(standing.name for standing in self.standings)
        raise CtxlabError(f"No summariser is named {name!r} here; there are: {known}.")

    @property
    def entrants(self) -> list[Standing]:
        """The standings of the summarisers that were run."""
        return [standing for standing in self.standings if standing.name != RECORDED]

    @property
    def headline(self) -> str:
        """What a standing's `score` is."""
        return "share of facts kept" if self.is_labelled else "mean of the word-for-word shares"

    @property
    def scope(self) -> str:
        """What was scored, such as "5 real compactions in 3 sessions"."""
        what = "real compaction" if self._has_recorded else "cut"
        sessions = counted(len({case.file for case in self.cases}), "session")
        return f"{counted(len(self.cases), what)} in {sessions}"

    @property
    def caveat(self) -> str:
        return BY_KEYS if self.is_labelled else FAVOURS_QUOTING

    def shortfalls(self, least: float) -> list[str]:
        """A sentence for each summariser that failed, or scored under `least`. For a test."""
        if not 0 <= least <= 1:
            raise CtxlabError(f"The lowest score to pass is a share, such as 0.8, not {least:g}.")
        found = []
        if self.is_labelled and self.unreadable:  # its facts would drop out of the test unnoticed
            found.append(
                f"{counted(len(self.unreadable), 'labelled file')} could not be scored in full."
            )
        for standing in self.entrants:
            if standing.failures:
                found.append(f"{standing.title}: {standing.failures[0][1].failure}")
            elif standing.score is None or standing.score < least - 1e-12:
                score = f"{standing.score or 0:.2%}, under {least * 100:g}%"
                found.append(f"{standing.name}: the {self.headline} is {score}.")
        return found

    def show(self, with_text: bool = False) -> Sheet:
        """The tables. With `with_text`, also the worst misses, in the sessions' own words."""
        parts = [*self._tables(), *self._troubles(with_text)]
        if with_text:
            parts += [line for standing in self.entrants for line in _miss_lines(standing)]
        return Sheet((*parts, *self._method()))

    def markdown(self, with_text: bool = False) -> str:
        """The same as `show`, for a pull request or a job's summary."""
        return "\n\n".join(map(_as_markdown, self.show(with_text).parts)) + "\n"

    def records(self) -> list[Record]:
        """A row for each summariser, as `pandas.DataFrame` takes them."""
        return [
            {
                "summarizer": no_formula(standing.name),
                "score": standing.score,
                "failed": len(standing.failures),
                **{measure: share.value for measure, share in standing.shares.items()},
                "tokens": standing.tokens,
                "seconds": standing.seconds,
            }
            for standing in self.standings
        ]

    def as_json(self) -> Record:
        """Everything, the sessions' words included. docs/json.md lists the keys."""
        return {
            "labelled": self.is_labelled,
            "score_is": self.headline,
            "caveat": self.caveat,
            "notes": list(self.notes),
            "summarizers": {standing.name: _standing_json(standing) for standing in self.standings},
            "cases": [
                {
                    **_place(case),
                    "budget": case.budget,
                    "summaries": {name: each.text or None for name, each in case.attempts.items()},
                }
                for case in self.cases
            ],
            "unreadable": [{"file": str(file), "why": why} for file, why in self.unreadable],
        }

    def __repr__(self) -> str:
        return repr(self.show())

    def _repr_html_(self) -> str:
        return self.show()._repr_html_()

    @property
    def _has_recorded(self) -> bool:
        return self.standings[0].name == RECORDED

    def _tables(self) -> Iterator[Line | Table]:
        first = self.standings[0]
        measures = [m for m in first.shares if not (self.is_labelled and m == "facts")]
        score = "Facts" if self.is_labelled else "Mean"
        yield Line("heading", f"What the summaries kept, at {self.scope}")
        yield Table(
            ("Summariser", score, *(MEASURES[measure][0] for measure in measures), "Tokens"),
            [
                (
                    each.title,
                    "failed" if each.failures else _percent(each.score),
                    *(_percent(None if each.failures else each.shares[m].value) for m in measures),
                    "–" if each.failures else f"{each.tokens:,}",
                )
                for each in self.standings
            ],
        )
        spread = [each for each in self.standings if len(each.by_session) > 1]
        if not spread:
            return
        rival = spread[0]
        yield Line("heading", f"From session to session: the {self.headline}")
        header = ("Summariser", "Lowest", "Median", "Highest", f"Against {rival.name}")
        rows = [
            (
                each.name,
                *map(_percent, each.spread or ()),
                "" if each is rival else "better in {}, worse in {}".format(*each.against(rival)),
            )
            for each in spread
        ]
        columns = len(header) - (len(spread) == 1)
        yield Table(header[:columns], [row[:columns] for row in rows])

    def _troubles(self, with_text: bool) -> Iterator[Line]:
        for standing in self.entrants:
            if standing.failures:
                yield Line("heading", f"Why {standing.name} failed")
            # One of each kind, whatever its numbers.
            kinds = [re.sub(r"[\d,]+", "", attempt.failure) for _, attempt in standing.failures]
            for kind, times in Counter(kinds).most_common(MOST_SHOWN):
                case, attempt = standing.failures[kinds.index(kind)]
                more = f" {counted(times - 1, 'more failure')} like it." if times > 1 else ""
                hint = " ctxlab.count_tokens(text) counts them." if "budget" in kind else ""
                yield Line("item", f"{attempt.failure}{more}{hint}")
                if with_text and attempt.detail:
                    yield Line("quote", one_line(f"{case.file.name}: {attempt.detail}", 300))
        if self.notes or self.unreadable:
            yield Line("heading", "Left out")
        yield from (Line("item", note) for note in self.notes)
        if self.unreadable:
            yield Line(
                "item", f"{counted(len(self.unreadable), 'file')} could not be scored in full."
            )
        for file, why in self.unreadable[: MOST_SHOWN * with_text]:
            yield Line("quote", one_line(why if file.name in why else f"{file.name}: {why}", 300))

    def _method(self) -> Iterator[Line]:
        yield Line("heading", "How this is counted")
        for measure, share in self.standings[0].shares.items():
            heading, meaning = MEASURES[measure]
            exactly = ", word for word" * (measure in WORD_FOR_WORD)
            few = " Too few to trust, and yet a full part of the mean." * (
                share.of < FEW and not self.is_labelled
            )
            yield Line("note", f"{heading} ({share.of:,}): {meaning}{exactly}.{few}")
        if self._has_recorded:
            yield Line("note", f"The row '{RECORDED}' is the summaries that the transcripts hold.")
        yield Line("note", self.caveat)


def _miss_lines(standing: Standing) -> Iterator[Line]:
    if standing.misses:
        shown = standing.misses[:MOST_SHOWN]
        part = f": the worst {len(shown)} of {len(standing.misses):,}"
        yield Line("heading", f"What {standing.name} missed{part * (shown != standing.misses)}")
        for miss in shown:
            yield Line("item", f"In {one_line(miss.case.file.name)}.", lead=_kind_of(miss))
            yield Line("quote", one_line(miss.wanted.text, 300))


def _kind_of(miss: Miss) -> str:
    kinds = {"names": "A name", "prompts": "A prompt", "earlier": "An earlier prompt"}
    kind = kinds.get(miss.wanted.measure, "A critical fact" if miss.critical else "A fact")
    later = ", one summary later" * (miss.wanted.measure == "lasting")
    return f"{kind}{later}{', which the recorded summary kept' * bool(miss.recorded_kept)}."


def _standing_json(standing: Standing) -> Record:
    spread = standing.spread
    return {
        "score": standing.score,
        "failed": bool(standing.failures),
        "shares": {
            measure: {"share": share.value, "kept": share.kept, "of": share.of}
            for measure, share in standing.shares.items()
        },
        "spread": spread and dict(zip(("lowest", "median", "highest"), spread, strict=True)),
        "sessions": {str(file): score for file, score in standing.by_session.items()},
        "tokens": standing.tokens,
        "seconds": standing.seconds,
        "failures": [
            {**_place(case), "why": attempt.failure, "detail": attempt.detail}
            for case, attempt in standing.failures
        ],
        "misses": [
            {
                **_place(miss.case),
                "measure": miss.wanted.measure,
                "text": miss.wanted.text,
                "critical": miss.critical,
                "recorded_kept": miss.recorded_kept,
            }
            for miss in standing.misses
        ],
    }


def _place(case: Scored) -> Record:
    return {"file": str(case.file), "summary": case.id}


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def _as_markdown(part: Line | Table) -> str:
    if isinstance(part, Table):
        header, *rows = ([_escaped(cell) for cell in row] for row in (part.header, *part.rows))
        alignment = ["---", *["--:"] * (len(header) - 1)]
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, alignment, *rows))
    if part.style == "quote":  # an indented block, in which Markdown reads no links or mentions
        return f"      {one_line(part.text)}"
    lead = f"**{_escaped(part.lead)}** " if part.lead else ""
    return {"heading": "### ", "item": "- "}.get(part.style, "") + lead + _escaped(part.text)


def _escaped(text: str) -> str:
    """A name stays text, whatever marks it holds."""
    return re.sub(r"[\\*_\[\]<>|&$~@]", r"\\\g<0>", one_line(text, 1_000))
