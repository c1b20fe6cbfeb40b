"""A change happens whole or not at all, in memory and in the file, and no save loses work."""

import json
import resource
import signal
import threading
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import pytest

import ctxlab
from ctxlab.agent import Workspace
from ctxlab.core.events import Edited, Hooked, Remembered
from ctxlab.memory import Hooks
from ctxlab.session import log
from tests.support.api_rules import assert_valid
from tests.support.conversations import (
    assistant,
    call,
    chat,
    events,
    prose,
    result,
    tool_round,
    user,
)

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "s.jsonl"


@contextmanager
def room_for(size):
    before = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, before)


@pytest.mark.parametrize("policy", ["flood", "claude-code"])
def test_a_file_of_format_1_opens_whole_and_can_be_saved_over(policy, path):
    path.write_bytes((FORMAT_1 / f"{policy}.jsonl").read_bytes())
    expected = json.loads((FORMAT_1 / f"{policy}.expected.json").read_text(encoding="utf-8"))
    trace, session = ctxlab.load(path), ctxlab.Session.open(path)
    assert (len(trace.events), len(trace.compactions), trace.skipped) == (
        expected["events"],
        expected["compactions"],
        [],
    )
    assert (session.tokens, session.request()) == (expected["tokens"], expected["request"])
    session.append(user("More."))
    session.save(path)
    assert ctxlab.load(path).events[: len(trace.events)] == trace.events


def test_a_save_replaces_only_an_earlier_state_of_the_same_log(path):
    session = ctxlab.Session()
    chat(session, 2)
    earlier = session.trace
    session.save(path)
    branch = session.fork()
    chat(session, 1)
    session.save(path)
    branch.append(user("Another way."))
    for other in (ctxlab.Session(), branch, earlier):
        with pytest.raises(ctxlab.CtxlabError, match="overwrite=True"):
            other.save(path)
    with pytest.raises(ctxlab.CtxlabError, match="overwrite=True"):
        branch.save(path, keep_saving=True)
    assert ctxlab.load(path) == session.trace
    branch.save(path, overwrite=True)
    assert ctxlab.load(path) == branch.trace


@pytest.mark.parametrize("second_saves_first", [False, True])
def test_two_sessions_on_one_file_never_erase_each_other(path, second_saves_first):
    ctxlab.Session(save_to=path).append(user("One."))
    first, second = ctxlab.Session.open(path), ctxlab.Session.open(path)
    first.save(path, keep_saving=True)
    writer, late = first, second
    if second_saves_first:
        second.save(path, keep_saving=True)
        writer, late = second, first
    writer.append(user("The writer's."))
    with pytest.raises(ctxlab.CtxlabError):
        late.append(user("Too late."))
        late.save(path)
    assert ctxlab.load(path) == writer.trace
    assert late.prompts[-1].text == "Too late."


@pytest.mark.filterwarnings("ignore:.*not written in full")
def test_a_file_cut_at_any_byte_opens_at_a_state_that_the_session_had(path):
    project = ctxlab.Project(Workspace({"CLAUDE.md": "Use cents."}))
    session = ctxlab.Session(policy="claude-code", project=project, save_to=path)
    start, states, use = path.stat().st_size, [list(session.view.blocks)], call()
    for change in (
        lambda: session.append(user("Go.")),
        lambda: session.record(assistant(use)),
        lambda: session.append(user("Also the refunds.")),
        lambda: session.append(user(result(use, "ok"))),
        lambda: session.record(
            {**assistant(call(command="rm -r bu")), "stop_reason": "max_tokens"}
        ),
        session.clear,
    ):
        change()
        states.append(list(session.view.blocks))
    whole, torn = path.read_bytes(), path.with_name("torn.jsonl")
    line_ends = [at + 1 for at, byte in enumerate(whole) if byte == 10 and at >= start]
    for end in [*line_ends, *range(start, len(whole), 37)]:
        torn.write_bytes(whole[:end])
        again = ctxlab.Session.open(torn)
        assert again.view.blocks in states
        assert "rm -r" not in str(again.open_calls)
        assert_valid(again.request()["messages"])


def test_a_full_disk_leaves_a_whole_change_in_memory_and_none_of_it_in_the_file(path):
    session = ctxlab.Session(save_to=path)
    session.append(user("Go."))
    before = path.read_bytes()
    with room_for(len(before) + 400), pytest.raises(ctxlab.CtxlabError, match="is whole"):
        session.record({**assistant(prose(500), call()), "stop_reason": "max_tokens"})
    assert (session.open_calls, path.read_bytes()) == ([], before)
    session.append(user("Again."))
    assert ctxlab.load(path) == session.trace


def test_an_interrupt_in_mid_change_undoes_it(path):
    def hook(event):
        if event["source"] == "clear":
            raise KeyboardInterrupt

    project = ctxlab.Project(Workspace(), hooks=Hooks(session_start=[hook]))
    session, seen = ctxlab.Session(project=project, save_to=path), []
    chat(session, 2)
    session.watchers.append(seen.append)
    before, messages = session.trace, session.view.messages()
    with pytest.raises(KeyboardInterrupt):
        session.clear()
    assert session.trace == before == ctxlab.load(path)
    assert (session.view.messages(), seen, session.resumable) == (messages, [], [])


@pytest.mark.parametrize("from_thread", [False, True])
def test_a_message_that_arrives_during_a_compaction_is_refused(from_thread):
    refusals = []

    def speak():
        try:
            session.append(user("Also rename the ledger."))
        except ctxlab.CtxlabError as error:
            refusals.append(str(error))

    def summarizer(messages, **_):
        thread = threading.Thread(target=speak)
        (thread.start(), thread.join()) if from_thread else speak()
        return "The cart was fixed."

    session = ctxlab.Session(summarizer=summarizer)
    chat(session, 5)
    session.compact()
    assert len(refusals) == 1 and "being compacted" in refusals[0]
    speak()
    assert "rename the ledger" in str(session.request())


def test_session_start_fires_only_for_a_compaction_that_happens():
    sources = []
    hooks = Hooks(session_start=[lambda event: sources.append(event["source"]) or prose(1_500)])
    session = ctxlab.Session(project=ctxlab.Project(Workspace(), hooks=hooks))
    session.append(user(prose(2_000)), pin=True)
    session.clear()
    session.append(user(prose(2_000)), pin=True)
    chat(session, 2, words=60)
    session.summarizer = lambda messages, **_: prose(2_100)
    with pytest.raises(ctxlab.CompactionFailed):
        session.compact()
    assert "compact" not in sources
    session.summarizer = None
    compaction = session.compact()  # the hook's output alone would undo it, so that is cut short
    assert compaction.tokens_after < compaction.tokens_before
    assert sources.count("compact") == 1 and events(session, Hooked)


def test_a_stages_own_words_and_numbers_are_saved(path):
    def forget(turn):
        old = [turn.make.shortened(each, "-") for each in turn.old_results(keep=1)]
        return turn.swap("forgotten", old, "Gone \ud83d.", share=0.5, fired=True) if old else []

    policy = ctxlab.Policy.preset("flood").replace(stages=[forget, forget])
    session = ctxlab.Session(policy=policy, save_to=path)
    for _ in range(4):
        tool_round(session, "rows") if session.view.blocks else session.append(user("Go."))
    assert ctxlab.load(path) == session.trace
    assert events(session, Edited)[0].numbers == {"share": 0.5, "fired": 1}
    assert [gate.stage for gate in session.trace.calls[-1].event.gates] == ["forget", "forget (2)"]


def test_what_could_not_be_saved_is_not_logged():
    session = ctxlab.Session(policy=ctxlab.Policy("mine", [lambda turn: turn.passed("Ok.", n="3")]))
    session.append(user("Go."))
    before = session.trace
    with pytest.raises(ctxlab.CtxlabError, match="n is '3'"):
        session.request()
    with pytest.raises(ctxlab.CtxlabError, match="could not be saved"):
        session.log(Remembered(action="shredded", name="a"))
    assert session.trace == before


def test_with_a_file_old_blocks_leave_memory_and_can_still_be_read(path, monkeypatch):
    monkeypatch.setattr(log, "BYTES_IN_MEMORY", 50_000)
    session = ctxlab.Session(policy="sliding", window=20_000, save_to=path)
    session.append(user("Go."))
    tool_round(session, first := f"The depot is in Gdynia. {prose(1_000)}")
    block = session.view.blocks[-1]
    tracemalloc.start()
    for turn in range(300):
        tool_round(session, prose(2_000, turn))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < path.stat().st_size / 4
    assert session.trace == ctxlab.load(path)
    path.unlink()  # the session keeps it open
    assert session.read_back(block.id) == first
    assert session.recall("depot")[0].block_id == block.id
    session.save(path.with_name("other.jsonl"), keep_saving=True)
    session.rewind(0)
    assert ctxlab.load(path.with_name("other.jsonl")) == session.trace


def test_a_view_of_a_step_stays_as_it_is_and_counts_from_the_end():
    session = ctxlab.Session()
    chat(session, 3)
    trace = session.trace
    early = trace.view_at(1)
    assert trace.view_at(-1).messages() == session.view.messages()
    assert len(early.messages()) == 1


def test_resume_skips_empty_conversations_and_offers_a_choice():
    session = ctxlab.Session()
    for words in ("First.", "Second."):
        session.append(user(words))
        session.clear()
        session.clear()
    assert [left.opening.text for left in session.resumable] == ["First.", "Second."]
    session.resume(0)
    assert [block.text for block in session.prompts] == ["First."]
    session.resume()
    assert [block.text for block in session.prompts] == ["Second."]
    assert [left.opening.text for left in session.resumable] == ["First."]
