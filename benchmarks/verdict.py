"""How often "does the context still say that?" is answered rightly.

    python -m benchmarks.verdict FOLDER [--rules SET] [--facts FILE] [-v]

FOLDER holds transcripts. docs/figures.md explains each figure.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import yaml
from markdown_it import MarkdownIt

import ctxlab
from ctxlab.analysis.facts import IN_CONTEXT, fates
from ctxlab.analysis.lookup import lookup
from ctxlab.core.blocks import Block, content_of, text_block, text_of
from ctxlab.core.events import Compacted
from ctxlab.core.trace import Trace
from ctxlab.text.evidence import says

LINES_PER_SESSION = 40
SENTENCES = yaml.safe_load(Path(__file__).with_name("verdict.yaml").read_text(encoding="utf-8"))
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])

Trial = tuple[str, str, str]  # the measure, what came out, and what was tried


def lines_on_screen(text: str) -> Iterator[str]:
    """The lines of a message as Markdown is rendered: no marks, and no links' addresses."""
    for token in MARKDOWN.parse(text):
        pieces = [
            "\n" if child.type.endswith("break") else child.content
            for child in token.children or [token]
        ]
        yield from "".join(pieces).splitlines()


def copied_lines(trace: Trace) -> Iterator[Trial]:
    """A line of a message that a call was sent must be found, with that call."""
    sent = {}
    for number, call in enumerate(trace.calls, 1):
        for block in trace.view_at(call.step).blocks:
            if block.kind in ("prompt", "reply", "summary"):
                sent.setdefault(block.id, number)
    lines = [
        (line, number)
        for id_, number in sent.items()
        for line in lines_on_screen(trace.blocks[id_].text)
        if 20 <= len(line.strip()) <= 2_000
    ]
    for line, number in random.Random(0).sample(lines, min(len(lines), LINES_PER_SESSION)):
        found = number in ctxlab.find(trace, line).calls
        yield "Copied lines", "found" if found else "NOT FOUND", line


def lost_rules(trace: Trace, rules: list[str]) -> Iterator[Trial]:
    """The rules were said, and then replaced by a real summary of other work."""
    for rule, fate in zip(rules, fates(trace, rules), strict=True):
        state = fate.at(-1)
        outcome = (
            "KEPT" if state in IN_CONTEXT else "cannot tell" if state == "cannot tell" else "lost"
        )
        yield "Rules after an unrelated summary", outcome, f"{rule} | {fate.changes[-1].passage}"


def with_summary(trace: Trace, summary: str) -> Trace:
    block = Block(max(trace.blocks) + 1, "user", "summary", text_block(summary), 1)
    change = trace.view_at(len(trace.events) - 1).change_to([block])
    return Trace([*trace.events, Compacted(trigger="manual", summary=summary, **change)])


def conversation(messages: list[str]) -> Trace:
    session = ctxlab.Session(policy="none")
    for message in messages:
        session.append({"role": "user", "content": message})
        session.append({"role": "assistant", "content": "Noted."})
    return session.trace


def rewordings(rules: list[list[str]]) -> Iterator[Trial]:
    for rule, reworded, changed in rules:
        state = says(reworded, rule).state
        yield (
            "Rules reworded",
            "kept" if state in IN_CONTEXT else state.upper(),
            f"{rule} | {reworded}",
        )
        state = says(changed, rule).state
        yield "Rules changed", "KEPT" if state in IN_CONTEXT else state, f"{rule} | {changed}"


def questions(cases: list[list], summary: str) -> Iterator[Trial]:
    """Each question is asked while its answer is in context, and again after it has gone."""
    for *messages, question, value in cases:
        trace = conversation(messages)
        answer = lookup(trace, question)
        outcome = answer.state.upper()
        if answer.state == "in context":
            outcome = "answered" if str(value) in answer.line else "WRONG LINE"
        yield "Questions", outcome, f"{messages} {question} | {answer.line}"
        answer = lookup(with_summary(trace, summary), question)
        outcome = "IN CONTEXT" if answer.state == "in context" else answer.state
        yield "Questions after an unrelated summary", outcome, f"{question} | {answer.line}"


def labelled_facts(labels: Path, folder: Path) -> Iterator[Trial]:
    """Facts that a model wrote in its own words, against the real summary that followed."""
    names = {1: "conveyed", 0.5: "partly conveyed", 0: "not conveyed"}
    for case in json.loads(labels.read_text(encoding="utf-8")):
        for path in folder.rglob(Path(case["file"]).name):
            with path.open(encoding="utf-8") as file:
                rows = (json.loads(line) for line in file if case["summary"] in line)
                row = next(row for row in rows if row.get("uuid") == case["summary"])
            summary = "\n".join(map(text_of, content_of(row["message"])))
            for fact in case["facts"]:
                for how, keys in (("sentence", ()), ("keys", fact["keys"])):
                    state = says(summary, fact["fact"], keys).state
                    measure = f"Facts {names[fact['claude_code']]}, by their {how}"
                    yield measure, "kept" if state in IN_CONTEXT else state, fact["fact"]


def trials(args: argparse.Namespace) -> Iterator[Trial]:
    sentences, summary = SENTENCES[args.rules], "Work on the shop goes on."
    rules = [row[0] for row in sentences["rules"]]
    said = conversation(rules)
    for path in sorted(args.folder.rglob("*.jsonl")):
        try:
            trace = ctxlab.load(path)
        except ctxlab.CtxlabError:
            continue  # a file that holds no conversation
        yield from copied_lines(trace)
        for summary in filter(None, (compaction.summary for compaction in trace.compactions)):
            yield from lost_rules(with_summary(said, summary), rules)
    yield from rewordings(sentences["rules"])
    yield from questions(sentences["questions"], summary)
    if args.facts:
        yield from labelled_facts(args.facts, args.folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rules", choices=list(SENTENCES), default=list(SENTENCES)[-1])
    parser.add_argument("--facts", type=Path, help="labels, as `ctxlab label` writes them")
    parser.add_argument("-v", action="store_true", help="list each wrong answer")
    args = parser.parse_args()
    results: dict[str, Counter[str]] = {}
    for measure, outcome, tried in trials(args):
        results.setdefault(measure, Counter())[outcome] += 1
        if args.v and outcome.isupper():
            print(measure, outcome, tried, sep=" | ")
    for measure, counts in sorted(results.items()):
        shares = (
            f"{name.lower()} {n} ({n / counts.total():.1%})" for name, n in counts.most_common()
        )
        print(f"{measure} (n={counts.total()}): {', '.join(shares)}")


if __name__ == "__main__":
    main()
