"""What survives a compaction: Claude Code's real summaries beside ctxlab's, at the same size.

    python benchmarks/retention.py FOLDER [--part development|held-out]

docs/summariser.md explains the three shares and their biases.
"""

import argparse
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import ctxlab
from ctxlab.analysis.handoff import history_of, hook_note
from ctxlab.core.blocks import Block, text_block, to_messages
from ctxlab.core.events import Added, Called, Compacted
from ctxlab.core.frozen import Json
from ctxlab.core.maker import as_reminder
from ctxlab.core.trace import Trace
from ctxlab.summary import stand_in, summarize, write_notes

WRITERS = {"summarize": summarize, "write_notes": write_notes, "stand_in": stand_in}
REAL, HOOKED = "Claude Code", "Claude Code + hook"
CALLS_AHEAD = 15  # with their results, about thirty messages
RUN = 5  # words in a row that make a quotation

# The scorer has its own idea of a name, so that the summariser is not marked by its own rules.
WORD = re.compile(r"\w+(?:[-./]\w+)*")
FILE = re.compile(r"[\w.-]+\.(?:py|go|rs|exs?|[jt]sx?|jsonl?|md|ya?ml|toml|sh|sql|html|css|txt)$")
SHAPE = re.compile(r"[^\W_]_+[^\W_]|[a-z][A-Z]|^\d{3,}$|^(?=.*\d)[\da-f]{7,}$")
TICKET_OR_VERSION = re.compile(r"[A-Z]+-\d+|\d+(?:\.\d+)+")
MARGIN = re.compile(r"^ *\d+[→\t]", re.MULTILINE)


@dataclass
class Compaction:
    real: str
    before: Trace  # the session as a hook would find it
    context: list[Block]  # what the summary replaced
    after: list[Block]  # what the user and the agent wrote next


def names_in(text: str) -> set[str]:
    found: set[str] = set()
    for word in set(WORD.findall(MARGIN.sub("", text))):
        for part in word.split("/"):
            if FILE.match(part) or TICKET_OR_VERSION.fullmatch(part):
                found.add(part)
            else:
                found.update(filter(SHAPE.search, re.split("[-.]", part)))
    return found


def runs_in(line: str) -> list[tuple[str, ...]]:
    """Every five words in a row; of a line of three or four words, the whole line."""
    words = tuple(WORD.findall(line))
    return [words[at : at + RUN] for at in range(max(len(words) - RUN + 1, len(words) >= 3))]


def names_quoted(text: str, source_runs: set[tuple[str, ...]]) -> set[str]:
    """A bare list of names would win, so a name counts only in a quotation. Files always count."""
    found = set(filter(FILE.match, names_in(text)))
    for line in text.splitlines():
        words = tuple(WORD.findall(line))
        spans = (words[at : at + size] for size in (3, 4, RUN) for at in range(len(words)))
        found |= names_in(" ".join(word for span in spans if span in source_runs for word in span))
    return found


def typed_sentences(blocks: list[Block]) -> list[str]:
    """The sentences of five words or more in the user's short messages, as bare words."""
    said = [block.text if block.kind == "prompt" else block.user_words for block in blocks]
    pieces = [p for text in said if len(text) <= 1000 for p in re.split(r"[.!?]\s|\n", text)]
    return [" ".join(words) for piece in pieces if len(words := WORD.findall(piece)) >= RUN]


def held(sentences: list[str], text: str) -> int:
    bare = " ".join(WORD.findall(text))
    return sum(sentence in bare for sentence in sentences)


def compactions(trace: Trace) -> Iterator[Compaction]:
    for step, event in enumerate(trace.events):
        if not isinstance(event, Compacted) or not event.summary:
            continue
        after: list[Block] = []
        calls = 0
        for later in trace.events[step + 1 :]:
            calls += isinstance(later, Called)
            if calls > CALLS_AHEAD or isinstance(later, Compacted):
                break
            if isinstance(later, Added):
                after += [b for b in later.blocks if b.kind in ("prompt", "reply", "call")]
        context = list(trace.view_at(step - 1).blocks)
        yield Compaction(event.summary, Trace(trace.events[:step], trace.about), context, after)


def shown(context: list[Block], previous: str) -> list[Json]:
    """The messages as a session passes them on, with `previous` in place of the real summary."""
    messages = [{"role": "user", "content": f"<summary>\n{previous}\n</summary>"}] * bool(previous)
    for block in context:
        if block.kind == "injected":
            messages.append({"role": "user", "content": [text_block(as_reminder(block.text))]})
        elif block.kind not in ("unseen", "thinking") and not (
            previous and block.kind == "summary"
        ):
            messages += to_messages([block])
        if block.user_words:
            messages.append({"role": "user", "content": block.user_words})
    return messages


def score(trace: Trace, seen: set[str], tally: Counter[tuple[str, str]]) -> None:
    """Each writer builds on its own previous text, as it would in a session."""
    previous = dict.fromkeys(WRITERS, "")
    for one in compactions(trace):
        if len(one.context) < 10:
            continue
        budget = ctxlab.count_tokens(one.real)
        previous = {n: w(shown(one.context, previous[n]), budget) for n, w in WRITERS.items()}
        if one.real in seen:  # a fork repeats its parent's compactions
            continue
        seen.add(one.real)
        source = MARGIN.sub("", "\n".join(block.text for block in one.context))
        runs = {run for line in source.splitlines() for run in runs_in(line)}
        needed = names_in(source) & names_in("\n".join(block.text for block in one.after))
        prompts = typed_sentences(one.context)
        present = {block.id for block in one.context}
        earlier = typed_sentences([b for b in history_of(one.before) if b.id not in present])
        note = hook_note(one.before)
        texts = {REAL: one.real, **previous, HOOKED: f"{one.real}\n{note}"}
        names = {name: names_quoted(text, runs) for name, text in previous.items()}
        names[REAL] = names_in(one.real)  # a model paraphrases, so its every mention counts
        names[HOOKED] = names[REAL] | names_quoted(note, runs)
        tally.update({("all", "needed"): len(needed), ("all", "compactions"): 1})
        tally.update({("all", "prompts"): len(prompts), ("all", "earlier"): len(earlier)})
        for who, text in texts.items():
            tally[who, "needed"] += len(needed & names[who])
            tally[who, "prompts"] += held(prompts, text)
            tally[who, "earlier"] += held(earlier, text)
            tally["all", "over"] += who in WRITERS and ctxlab.count_tokens(text) > budget


def is_held_out(path: Path) -> bool:
    return zlib.crc32(path.name.encode()) % 3 == 0


def table(tally: Counter[tuple[str, str]]) -> str:
    shares = ("needed", "prompts", "earlier")
    rows = [["", *(f"{what} (of {tally['all', what]})" for what in shares)]]
    for who in (REAL, *WRITERS, HOOKED):
        found = [(tally[who, what], tally["all", what]) for what in shares]
        rows.append([who, *(f"{kept / total:.1%}" if total else "–" for kept, total in found)])
    lines = ["".join(cell.ljust(20) for cell in row).rstrip() for row in rows]
    counts = f"{tally['all', 'compactions']} compactions, {tally['all', 'over']} texts over budget"
    return "\n".join([counts, *lines])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=["development", "held-out"], help="split by file name")
    args = parser.parse_args()
    tally: Counter[tuple[str, str]] = Counter()
    seen: set[str] = set()
    for path in sorted(args.folder.rglob("*.jsonl")):
        if args.part in (None, "held-out" if is_held_out(path) else "development"):
            try:
                score(ctxlab.load(path), seen, tally)
            except ctxlab.TranscriptError as error:
                print(f"Skipped: {error}")
    if not seen:
        parser.exit(1, f"No transcript in {args.folder} has a compaction.\n")
    print(table(tally))


if __name__ == "__main__":
    main()
