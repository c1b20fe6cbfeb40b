"""What the page asks for when it needs it: text, and whatever takes time to work out.

Each part is a method that takes the page's argument and `with_text`. Without it, the answer holds
no text, path or title of the conversation, and no name of an MCP server or of a user's own tool.
That serves the switch that hides text, and the report.
"""

import json
from collections.abc import Iterable
from functools import cache, cached_property
from typing import Any

from msgspec.structs import asdict

from ctxlab.analysis.advice import Advice, advise
from ctxlab.analysis.causes import causes
from ctxlab.analysis.compare import Comparison, compare
from ctxlab.analysis.facts import Fate, fates
from ctxlab.analysis.find import find
from ctxlab.analysis.lifecycle import Lifecycle, lifecycle
from ctxlab.analysis.losses import Losses, losses
from ctxlab.analysis.readings import evidence_in
from ctxlab.analysis.sheet import Line, Table
from ctxlab.core.errors import CtxlabError
from ctxlab.core.frozen import Json
from ctxlab.core.trace import Fact, Trace
from ctxlab.memory import MemoryStore
from ctxlab.present import compaction, flow, gates, memory
from ctxlab.present.bill import bill_of, costs_of, largest_breaks
from ctxlab.present.causes import cause_sections
from ctxlab.present.comparison import comparison_of
from ctxlab.present.facts import fact_chart, facts_lost_at, spans_of
from ctxlab.present.labels import noun_of, preview_of
from ctxlab.present.rankings import rankings_of
from ctxlab.present.scene import Scene, scene_of
from ctxlab.present.timeline import timeline_of
from ctxlab.text.evidence import Claim
from ctxlab.text.passage import Passage
from ctxlab.text.privacy import public_tool

DETAIL_CHARS = 200_000
COLUMNS = 1_000  # of the slider's track: about one for each pixel


class Parts:
    """The answers about one trace. What is slow is worked out once.

    Args:
        trace: The trace that is drawn.
        facts: The facts to follow, if not the trace's own.
        store: A memory store to show, in place of the files that the trace wrote.
    """

    def __init__(
        self,
        trace: Trace,
        facts: Iterable[Fact | str] | None = None,
        store: MemoryStore | None = None,
    ) -> None:
        # A trace of its own: answers run on another thread, and a trace moves one shared view.
        self.trace = own = Trace(trace.events, trace.about)
        self.chosen_facts, self.store = facts, store
        self.original: Parts | None = None  # if the trace is a replay that the Lab made of it
        self._summary_lines = cache(lambda step: compaction.summary_lines(own, step))

    def answer(self, part: str, argument: Any, with_text: bool) -> Any:
        """The answer of the method `part`. If it fails, one tab says so and the others work."""
        try:
            return getattr(self, f"_{part}")(argument, with_text)
        except CtxlabError as error:
            return {"error": str(error)}

    def first_paint(self) -> Json:
        """What the page has from the start, so that moving the slider needs no answer."""
        return asdict(self.scene) | {"chart": timeline_of(self.scene, COLUMNS)}

    @cached_property
    def scene(self) -> Scene:
        return scene_of(self.trace)

    @cached_property
    def fates(self) -> list[Fate]:
        return fates(self.trace, self.chosen_facts)

    @property
    def marked_fates(self) -> list[Fate]:
        """Of the facts that someone named. The user's weightiest sentences are only a guess."""
        return self.fates if self.chosen_facts or self.trace.facts else []

    @cached_property
    def life(self) -> Lifecycle:
        return lifecycle(self.trace)

    @cached_property
    def losses(self) -> Losses:
        return losses(self.trace)

    @cached_property
    def comparison(self) -> Comparison:
        return compare(self.trace, facts=self.chosen_facts)

    @cached_property
    def advice(self) -> Advice:
        return advise(self.trace, self.chosen_facts, lost=vars(self).get("losses"))

    @property
    def memory_files(self) -> list[memory.MemoryFile]:
        if self.store:
            return memory.files_of_store(self.store)
        return memory.files_of_trace(self.trace, self.scene)

    def _labels(self, _: None, with_text: bool) -> Json:
        """For each block: its noun with its tool's name, and the start of its text."""
        blocks = {}
        for id_, block in self.trace.blocks.items():
            noun = noun_of(block, self.scene.kinds, _tool_name(block.tool, with_text))
            blocks[id_] = noun, preview_of(block) if with_text else ""
        return {"blocks": blocks, "title": self.trace.about.title if with_text else ""}

    def _block(self, id_: int, _with_text: bool) -> Json:
        block = self.trace.blocks.get(id_)
        if block is None:
            raise CtxlabError(f"This trace has no block {id_}.")
        raw = json.dumps(block.data, indent=2, ensure_ascii=False)
        return {"text": _capped(block.text), "json": _capped(raw)}

    def _search(self, query: str, _with_text: bool) -> Json:
        """The blocks that `find` would find, and any whose text or path has these characters."""
        wanted, blocks = query.casefold(), self.trace.blocks.values()
        found = evidence_in(self.trace, Claim(query, cut_off=True))
        ids = {id_ for id_, evidence in found.items() if evidence.state == "word for word"}
        ids.update(b.id for b in blocks if wanted in f"{b.path}\n{b.text}".casefold())
        return {"ids": sorted(ids)}

    def _gates(self, _: None, _with_text: bool) -> Json:
        requests = list(gates.requests_of(self.trace))
        used = {card.function for r in requests for gate in r.gates for card in gate.stages}
        sources = {name: gates.source_of(name) for name in sorted(used)}
        return {"requests": requests, "sources": sources, "explanation": gates.EXPLANATION}

    def _flow(self, _: None, with_text: bool) -> Json:
        chart = flow.flow_of(self.scene, self.life)
        facts = fact_chart(self.trace, self.marked_fates, with_text).rows
        return asdict(chart) | {
            "threads": flow.threads_of(chart, self.life),
            "lives": self.life.lives,
            "facts": [row for row in facts if row.runs],
        }

    def _rankings(self, _: None, with_text: bool) -> object:
        return rankings_of(self.trace, lambda tool: _tool_name(tool, with_text), with_text)

    def _compaction(self, step: int, _with_text: bool) -> object:
        return compaction.compaction_of(self.scene, step)

    def _summary(self, step: int, with_text: bool) -> Json:
        """The summary's lines with their sources. Without text there is nothing to show of them."""
        return {"lines": self._summary_lines(step) if with_text else []}

    def _lost(self, step: int, with_text: bool) -> Json:
        """What one compaction lost: the marked facts, then what the audit found."""
        audit = next((audit for audit in self.losses.audits if audit.step == step), None)
        if audit is None:  # the page asked just as the trace was replaced
            raise CtxlabError(f"There is no compaction at step {step}.")
        found = list(self.losses.parts_of(audit))
        facts = list(facts_lost_at(self.marked_fates, step, found))
        if facts and not audit.first(self.losses.limit):
            del found[0]  # it says that nothing important was found, as it knows no facts
        shifts = (fate.shift_at(step) for fate in self.marked_fates)
        passages = [shift.passage for shift in shifts if shift]
        return {"sheet": _sheet([*facts, *found], with_text, passages)}

    def _other_losses(self, _: None, with_text: bool) -> Json:
        return {"sheet": _sheet(self.losses.closing_parts(), with_text)}

    def _cost(self, _: None, with_text: bool) -> object:
        return costs_of(self.trace, with_text)

    def _bill(self, _: None, with_text: bool) -> Json:
        return {
            "causes": list(cause_sections(causes(self.trace), with_text)),
            "sheet": _sheet(bill_of(self.trace), with_text),
            "breaks": _sheet(largest_breaks(self.trace), with_text),
        }

    def _facts(self, _: None, with_text: bool) -> Json:
        given = self.marked_fates
        chosen_as = "the chosen facts" if given else "the user's key sentences"
        return asdict(fact_chart(self.trace, self.fates, with_text)) | {"chosen_as": chosen_as}

    def _comparison(self, _: None, _with_text: bool) -> object:
        return comparison_of((self.original or self).comparison)

    def _advice(self, _: None, with_text: bool) -> Json:
        advice = (self.original or self).advice
        tips = _sheet(advice.tip_parts(), with_text)
        return asdict(comparison_of(advice.comparison)) | {"tips": tips}

    def _memory(self, _: None, with_text: bool) -> Json:
        files = self.memory_files if with_text else memory.numbered(self.memory_files)
        return {"files": files, "explanation": memory.EXPLANATION}

    def _find(self, phrase: str, with_text: bool) -> Json:
        found = find(self.trace, phrase)
        passages = [moment.passage for moment in found.moments]
        sheet = _sheet(found.show(with_text=True).parts, with_text, passages)
        return {"sheet": sheet, "spans": spans_of(found)}


def _tool_name(tool: str, with_text: bool) -> str:
    return tool if with_text else public_tool(tool)


def _capped(text: str) -> str:
    rest = len(text) - DETAIL_CHARS
    if rest <= 0:
        return text
    return f"{text[:DETAIL_CHARS]}\n[{rest:,} more characters are not shown]"


def _sheet(
    parts: Iterable[Line | Table], with_text: bool, passages: Iterable[Passage] = ()
) -> list[Json]:
    """Lines and tables for the page. The conversation's text stands only in quotes.

    A quote that is one of `passages` is sent with it, so that the page can mark the match.
    """
    by_text = {str(passage): passage for passage in passages}
    sheet: list[Json] = []
    for part in parts:
        if isinstance(part, Table) or part.style != "quote":
            sheet.append(part._asdict())
        elif with_text:
            sheet.append(part._asdict() | {"passage": by_text.get(part.text)})
    return sheet
