"""The exercises that build a part of the pipeline: lessons 4 to 6, and 12."""

import copy
import operator
from collections.abc import Callable, Iterator
from functools import cache, partial

from ctxlab.agent import Agent, Reply, ScriptedModel, Workspace, open_session, run
from ctxlab.analysis.cost import cache_breaks
from ctxlab.core.blocks import Block
from ctxlab.core.events import Edited
from ctxlab.core.frozen import Json
from ctxlab.core.rules import broken_rules
from ctxlab.core.trace import Trace
from ctxlab.course.case import Case, returned, returned_list, shop_day
from ctxlab.memory import Project
from ctxlab.policy import Policy
from ctxlab.session import Session
from ctxlab.stages import Stage

ROOM, LITTLE_ROOM = 400, 60  # characters for a thinned test run
FILE_LINES = {"a.py": 9, "b.py": 40, "c.py": 5, "d.py": 20, "e.py": 7, "f.py": 3, "big.log": 1_200}
FILE_LINES |= {"long.py": 580, "longer.py": 600}  # just under the limit, and just over it
BATCH = 1_500  # tokens of old test runs
PLACEHOLDER = 100  # tokens, at most


def thin_test_run(answer: Callable[[str, int], str]) -> Iterator[Case]:
    runs = [block.text for block in _test_runs(shop_day("none")) if len(block.text) > 3 * ROOM]

    @cache
    def thinned(chars: int = ROOM) -> list[str]:
        return [returned(answer(text, chars), str, "one string") for text in runs]

    def wanted(text: str) -> list[str]:
        return [line for line in text.splitlines() if line.endswith("FAILED")]

    def held(pick: Callable[[str], list[str]]) -> int:
        pairs = zip(runs, thinned(), strict=True)
        return sum(line in short for text, short in pairs for line in pick(text))

    yield Case(
        "Failed tests that are still named",
        sum(len(wanted(text)) for text in runs),
        lambda: held(wanted),
        "A failure can be anywhere in the list. Its line ends in FAILED.",
    )
    yield Case(
        "Runs that keep their last line, the count",
        len(runs),
        lambda: held(lambda text: text.splitlines()[-1:]),
        "Keep the last line too. Without it, a run that passed would say nothing at all.",
    )
    yield Case(
        "Characters in the longest result, at most",
        ROOM,
        lambda: max(map(len, thinned())),
        "Leave out the tests that passed.",
        operator.le,
    )
    yield Case(
        f"The same with chars={LITTLE_ROOM}, at most",
        LITTLE_ROOM,
        lambda: max(map(len, thinned(LITTLE_ROOM))),
        "When even the failures do not fit in `chars`, cut the text and keep its end.",
        operator.le,
    )


def files_to_restore(answer: Callable[[list[str], dict[str, int]], list[str]]) -> Iterator[Case]:
    days = {
        "a.py b.py c.py d.py e.py f.py": "Take the five latest, the newest first.",
        "a.py b.py c.py c.py d.py c.py e.py a.py": "A file counts once, where it was last used.",
        "a.py b.py c.py d.py e.py big.log f.py": "A large file takes one of the five places, "
        "but only its path comes back. So choose five first, then leave out the large ones.",
        "a.py long.py longer.py": "Large means over 5,000 tokens.",
    }

    def chosen(used: list[str], sizes: dict[str, int]) -> list[str]:
        return returned_list(answer(used, sizes), str, "a list of paths")

    for day, hint in days.items():
        used = day.split()
        sizes, whole = _restored(used)
        yield Case(f"Read {', '.join(used)}", whole, partial(chosen, used, sizes), hint)


def _restored(used: list[str]) -> tuple[dict[str, int], list[str]]:
    """Each file's tokens, and the files that the engine brings back whole."""
    texts = {name: "total = total + 1\n" * lines for name, lines in FILE_LINES.items()}
    session = open_session(Project(Workspace(texts)), window=200_000)
    reads = [Reply(calls=[("Read", {"file_path": name})]) for name in used]
    Agent(session, ScriptedModel([*reads, "Done."])).run("Read these. " + "Take care. " * 2_000)
    session.compact()
    back = [b for b in session.view.blocks if b.origin == "file" and "total" in b.text]
    sizes = {
        name: session.conversation.make.text(text, "injected").tokens
        for name, text in texts.items()
    }
    return sizes, [block.path.lstrip("/") for block in back]


def drop_oldest(answer: Callable[[list[Json], int], list[Json]]) -> Iterator[Case]:
    messages = shop_day("none").calls[10].messages
    keeps = range(2, 12)

    def cut_to(keep: int) -> list[Json]:
        return returned_list(answer(copy.deepcopy(messages), keep), dict, "a list of messages")

    cuts = cache(lambda: [cut_to(keep) for keep in keeps])

    def count(test: Callable[[list[Json], int], bool]) -> Callable[[], int]:
        return lambda: sum(map(test, cuts(), keeps))

    def is_valid(cut: list[Json], _keep: int) -> bool:
        make = Session().conversation.make
        blocks = [block for each in cut for block in make.message(each["role"], each["content"])]
        return not any(broken_rules(blocks))

    yield Case(
        "Cuts that keep the task",
        len(keeps),
        count(lambda cut, _keep: cut[:1] == messages[:1]),
        "The first message is the user's task, and it stays.",
    )
    yield Case(
        "Cuts that the API would accept",
        len(keeps),
        count(is_valid),
        "A tool result has lost its call. The part that stays must start with the assistant.",
    )
    yield Case(
        "Cuts that keep the latest messages, as many as fit",
        len(keeps),
        count(lambda cut, keep: cut[1:] == messages[-(keep - keep % 2) :]),
        "After the task come at most `keep` messages. Drop one more only if you must.",
    )
    yield Case(
        f"Messages left of {len(messages)}, with keep=100",
        len(messages),
        lambda: len(cut_to(100)),
        "When all of them fit, nothing goes, and the task comes only once.",
    )


def forget_old_tests(answer: Stage) -> Iterator[Case]:
    plain = shop_day("none")
    yours = cache(lambda: run("shop", Policy("yours", (answer,)), 100_000))

    def most_whole() -> int:
        """The old runs' tokens at the call that was sent most of them."""
        sent = ([b for b in call.blocks if _is_test_run(b)][:-1] for call in yours().calls)
        return max(sum(b.tokens for b in old if not is_cleared(b)) for old in sent)

    def is_cleared(block: Block) -> bool:
        """A copy that is hardly shorter than a long run is as good as whole."""
        if block.replaces is None:
            return False
        return block.tokens <= max(PLACEHOLDER, yours().blocks[block.replaces].tokens // 2)

    def too_soon() -> int:
        edits = [event for event in yours().events if isinstance(event, Edited)]
        return sum(sum(yours().blocks[n].tokens for n in edit.hidden) < BATCH for edit in edits)

    def harmed() -> int:
        last_runs = ([b for b in c.blocks if _is_test_run(b)][-1:] for c in yours().calls)
        others = [b for b in yours().blocks.values() if b.tool != "RunTests"]
        blocks = [*others, *(block for last in last_runs for block in last)]
        return len({block.id for block in blocks if block.replaces is not None})

    yield Case(
        "Tokens of old test runs in any one call, at most",
        BATCH,
        most_whole,
        "Shorten each test run but the latest, and return turn.swap(...) with the copies.",
        operator.le,
    )
    yield Case(
        "Results shortened by mistake: the latest run, or another tool's",
        0,
        harmed,
        'Touch only results whose tool is "RunTests", and never the latest of those.',
    )
    yield Case(
        "Blocks in the day's last call",
        len(plain.calls[-1].blocks),
        lambda: len(yours().calls[-1].blocks),
        "Remove no block. Put a shortened copy in each old run's place.",
    )
    wait = f"Wait until the old runs that are still whole hold {BATCH:,} tokens."
    yield Case(f"Edits that clear less than {BATCH:,} tokens", 0, too_soon, wait)
    yield Case(
        "Cache breaks, at most",
        sum(block.tokens for block in _test_runs(plain)) // BATCH,
        lambda: len(cache_breaks(yours())),
        wait,
        operator.le,
    )


def _is_test_run(block: Block) -> bool:
    return block.kind == "result" and block.tool == "RunTests"


def _test_runs(trace: Trace) -> list[Block]:
    return [block for block in trace.blocks.values() if _is_test_run(block)]
