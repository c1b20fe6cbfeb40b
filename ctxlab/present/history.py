"""The history of many sessions as tables, for a terminal, a page and a widget.

Without `with_text`, nothing here names a project, title, file, command, MCP server or account.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from pathlib import PureWindowsPath

from ctxlab.analysis.history.answers import MOST_HABITS, Lost
from ctxlab.analysis.history.figures import Total
from ctxlab.analysis.history.totals import UUID, SessionRow, Sessions
from ctxlab.present.causes import HOW_TO_PRICE, cause_sections, uncounted_note
from ctxlab.present.sections import Section, share_of
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted, dollars, short
from ctxlab.text.privacy import public_model

ROWS = 10
QUOTE_CHARS = 120
LIST_PRICES = "at the API's list prices, which subscribers are not charged"
ORDER_NOTES = {
    "cost": "the most expensive first",
    "peak": "the largest context first",
    "compactions": "the most compactions first",
    "date": "the newest first",
    "losses": "the worst losses first",
}


def headline(history: Sessions) -> str:
    """One sentence with the totals."""
    if not history.sessions:
        return "No sessions were found" + (" in that time." if history.since else ".")
    compactions = sum(row.compactions for row in history.sessions)
    since = f" since {date.fromtimestamp(history.since)}" if history.since else ""
    figures = (row.figures for row in history.sessions)
    is_too_low = any(each.undercounted or each.uncounted_summaries for each in figures)
    total = history.total
    is_floor = total.dollars and (is_too_low or total.unpriced_calls)
    cost = f"at least {dollars(total.dollars)}" if is_floor else cost_of_total(total)
    return (
        f"{counted(len(history.sessions), 'session')}{since}: {cost}, "
        f"{counted(total.calls, 'call')} to a model, {counted(compactions, 'compaction')}"
    )


def cost_of_total(total: Total) -> str:
    """Dollars, with a "+" if some of the calls have no known price."""
    if not total.unpriced_calls:
        return dollars(total.dollars)
    return f"{dollars(total.dollars)}+" if total.dollars else "unknown"


class Tables:
    """Makes the tables of one history.

    Args:
        history: The sessions.
        with_text: Whether names and titles may be shown.
        limit: The most rows in a table, or None for all of them.
    """

    def __init__(self, history: Sessions, with_text: bool, limit: int | None = ROWS) -> None:
        self.history, self.with_text, self.limit = history, with_text, limit
        self._places = {row.file: index for index, row in enumerate(history.sessions)}
        self._projects = _project_names(list(history.by_project), with_text)

    def causes(self) -> Iterator[Section]:
        """What the money was spent on."""
        return cause_sections(self.history.causes, self.with_text)

    def totals(self) -> Iterator[Section]:
        """The totals by week (the newest first), by project and by model."""
        weeks = dict(reversed(self.history.by_week.items()))
        yield self._totals("Week", weeks, "each by its Monday; weeks with no calls are left out")
        by_project = self.history.by_project
        projects = {self._projects[folder]: total for folder, total in by_project.items()}
        yield self._totals("Project", projects, "the folder that a session ran in")
        models: dict[str, Total] = defaultdict(Total)
        for model, total in self.history.by_model.items():
            models[self._model(model)].add(total)
        has_advisor = any(total.dollars and not total.calls for total in models.values())
        yield self._totals("Model", models, "an advisor works within another's calls" * has_advisor)

    def sessions(self, rows: list[SessionRow], order: str) -> Section:
        """A table of these sessions, which are in the given order."""
        listed = rows[: self.limit]
        has_losses = any(row.lost for row in self.history.sessions)
        cells = [
            (
                *self._who(row),
                cost_of_total(row.total),
                short(row.peak_tokens),
                str(row.compactions),
                *([str(row.lost.count)] if row.lost else []),
            )
            for row in listed
        ]
        columns = (*self._who_columns(), ">Cost", ">Peak context", ">Compactions")
        columns += (">Lost",) if has_losses else ()
        return self._leading_to(listed, len(rows), "Sessions", ORDER_NOTES[order], columns, cells)

    def answers(self) -> Iterator[Section]:
        """The answers to `advise`, `losses` and `find`, as far as they were asked for."""
        if self.history.habits is not None:
            yield self._habits()
        if any(row.lost for row in self.history.sessions):
            yield self._losses()
        if self.history.phrase is not None:
            yield self._sightings()

    def gaps(self) -> Iterator[Section]:
        """What the totals leave out or only estimate, and the files that could not be read."""
        if notes := list(self._gap_notes()):
            yield Section("About these figures", footnotes=notes)
        if problems := list(self.history.problems.items()):
            listed = problems[: self.limit] if self.with_text else []
            reasons = [why if str(path) in why else f"{path}: {why}" for path, why in listed]
            more = _more(len(problems) - len(listed), "file") if listed else []
            note = f"{counted(len(problems), 'file')} could not be read"
            yield Section("Left out", note, footnotes=reasons + more)

    def name(self, row: SessionRow) -> str:
        """A short name for a session: the start of its id, as every command accepts it."""
        if UUID.fullmatch(row.id):
            return row.id[:8]
        return one_line(row.id, 40) if self.with_text else f"#{self._places[row.file] + 1}"

    def _totals(self, kind: str, totals: dict[str, Total], note: str = "") -> Section:
        listed, whole = list(totals.items())[: self.limit], self.history.total.dollars
        top = max((total.dollars for _, total in listed), default=0.0) or 1
        return Section(
            f"By {kind.lower()}",
            note,
            (kind, ">Calls", ">Cost", ">Share"),
            [(n, f"{t.calls:,}", cost_of_total(t), share_of(t.dollars, whole)) for n, t in listed],
            bars=[total.dollars / top for _, total in listed],
            footnotes=_more(len(totals) - len(listed), kind.lower()),
        )

    def _habits(self) -> Section:
        habits = self.history.habits or []
        places = [self._places[habit.example] for habit in habits]
        rows: list[tuple[str, ...]] = []
        for habit, place in zip(habits, places, strict=True):
            gains = [f"kept {counted(habit.losses, 'clearly lost item')}"] if habit.losses else []
            if round(habit.dollars, 2):
                amount = dollars(abs(habit.dollars))
                gains.append(f"saved {amount}" if habit.dollars > 0 else f"cost {amount} more")
            example = self.name(self.history.sessions[place])
            rows.append((habit.advice, " and ".join(gains), str(habit.sessions), example))
        note = "The savings are estimates, and they overlap, so do not add them up."
        return Section(
            "Habits to change",
            f"the best {MOST_HABITS} at most",
            ("What to do", "It would have", ">Sessions", "Look at"),
            rows,
            sessions=places,
            footnotes=[note if rows else "Nothing in these sessions calls for a change."],
        )

    def _losses(self) -> Section:
        losing = [(row, row.lost) for row in self.history.sessions if row.lost and row.lost.weight]
        losing.sort(key=lambda pair: -pair[1].weight)
        listed = losing[: self.limit]
        cells = [(*self._who(row), _in_words(lost)) for row, lost in listed]
        note = "the worst first; a lost rule or plan weighs most" if losing else "nothing was found"
        columns = (*self._who_columns(), "Not in the summaries")
        rows = [row for row, _ in listed]
        return self._leading_to(rows, len(losing), "What compactions lost", note, columns, cells)

    def _sightings(self) -> Section:
        seen = [(row, row.found) for row in self.history.sessions if row.found]
        listed = seen[: self.limit]
        cells = []
        for row, found in listed:
            quote = f"“{one_line(found.quote, QUOTE_CHARS)}” " if found.quote else ""
            cells.append((*self._who(row), (quote if self.with_text else "") + found.verdict))
        note = f"in {len(seen):,} of {counted(len(self.history.sessions), 'session')}"
        columns = (*self._who_columns(), "What became of it")
        rows = [row for row, _ in listed]
        return self._leading_to(rows, len(seen), "Where the phrase is", note, columns, cells)

    def _leading_to(
        self,
        listed: list[SessionRow],
        total: int,
        title: str,
        note: str,
        columns: tuple[str, ...],
        cells: list[tuple[str, ...]],
    ) -> Section:
        """A table in which each row is one of the `listed` sessions, out of `total`."""
        places = [self._places[row.file] for row in listed]
        more = _more(total - len(listed), "session")
        return Section(title, note, columns, cells, sessions=places, footnotes=more)

    def _who_columns(self) -> tuple[str, ...]:
        return ("Session", "Last used", "Project", *(["Title"] if self.with_text else []))

    def _who(self, row: SessionRow) -> tuple[str, ...]:
        ended = str(date.fromtimestamp(row.figures.ended)) if row.figures.ended else ""
        title = [one_line(row.title)] if self.with_text else []
        return (self.name(row), ended, self._projects[row.project], *title)

    def _model(self, model: str) -> str:
        return (model if self.with_text else public_model(model)) or "(unnamed)"

    def _gap_notes(self) -> Iterator[str]:
        history = self.history
        figures = [row.figures for row in history.sessions]
        if history.unpriced:
            models = ", ".join(dict.fromkeys(map(self._model, history.unpriced)))
            calls = counted(history.total.unpriced_calls, "call")
            yield f"No price is known for {models}, so the cost leaves out {calls}. {HOW_TO_PRICE}"
        if copied := sum(each.copied_calls for each in figures):
            yield f"Forked and resumed sessions repeat {counted(copied, 'call')}; each counts once."
        if summaries := sum(each.uncounted_summaries for each in figures):
            yield uncounted_note(summaries)
        if short_of := sum(each.undercounted for each in figures):
            sessions = counted(short_of, "session")
            yield f"The cost of {sessions} is too low: sub-agents or output counts are missing."
        if estimated := sum(each.estimated_calls for each in figures):
            yield f"The tokens of {counted(estimated, 'call')} are estimated: no usage was saved."
        if skipped := sum(each.skipped_records for each in figures):
            yield f"{counted(skipped, 'line')} of the transcripts could not be read."
        if history.undated_left_out:
            yield f"Left out for having no dates: {counted(history.undated_left_out, 'session')}."


def _in_words(lost: Lost) -> str:
    kinds = [f"{kind} ×{number}" if number > 1 else kind for kind, number in lost.by_kind.items()]
    return ", ".join(kinds + [f"{lost.unsure} uncertain"] * bool(lost.unsure))


def _more(hidden: int, noun: str) -> list[str]:
    return [f"and {counted(hidden, f'more {noun}')}"] if hidden else []


def _project_names(projects: list[str], with_text: bool) -> dict[str, str]:
    """The shortest end of each project's path that says something and is like no other's."""
    if not with_text:
        return {project: f"Project {number}" for number, project in enumerate(projects, 1)}
    endings = {project: _endings(project) for project in projects}
    uses = Counter(ending for each in endings.values() for ending in each)
    return {
        project: next((ending for ending in each if uses[ending] == 1), project)
        for project, each in endings.items()
    }


def _endings(path: str) -> list[str]:
    """For "/a/shop/1", these are "shop/1" and "a/shop/1". A number alone names nothing."""
    parts = PureWindowsPath(path).parts  # it knows both kinds of slash
    starts = [at for at, part in enumerate(parts) if any(map(str.isalpha, part))]
    return ["/".join(parts[at:]) for at in reversed(starts) if at or not parts[0].endswith("\\")]
