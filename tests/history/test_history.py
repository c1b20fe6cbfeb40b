"""Many sessions added up. A call of 200,000 plain tokens and no output costs $1."""

import json
import os
import shutil
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from datetime import UTC, datetime
from multiprocessing import get_context

import pytest

import ctxlab
from ctxlab.analysis.advice import tips_for
from ctxlab.analysis.cost import all_calls, bill
from ctxlab.analysis.history import archive
from ctxlab.analysis.history.cache import FigureCache
from ctxlab.cli import main
from ctxlab.core import prices
from tests.support.canary import ACCOUNT, CANARY, write_planted
from tests.support.transcript import Transcript, use

DOLLAR = 200_000
DAY = 86_400
MONDAY = datetime(2026, 9, 21, tzinfo=UTC).timestamp()


def session(name, *days, cwd="/work/shop", **reply):
    """One $1 call on each of these days after MONDAY."""
    t = Transcript(name, cwd=cwd)
    for day in days:
        t.now = MONDAY + day * DAY
        t.user(f"Task {name}")
        t.reply("ok", DOLLAR, 0, **reply)
    return t


def run(capsys, *arguments):
    code = main(["history", *map(str, arguments)])
    out, err = capsys.readouterr()
    return " ".join((err if code else out).split())


def dollars(totals):
    return {name: round(total.dollars, 6) for name, total in totals.items()}


@pytest.fixture
def zone(monkeypatch):
    def set_zone(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    set_zone("UTC")
    yield set_zone
    monkeypatch.undo()
    time.tzset()


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that were read."""
    names = []
    monkeypatch.setattr(archive, "load", lambda path: names.append(path.name) or ctxlab.load(path))
    return names


def test_totals_by_week_project_model_and_session(folder, zone):
    session("a", 0.5, 1.5, 7.5).write(folder / "p" / "a.jsonl")
    session("b", 8.5, cwd="/work/blog", model="claude-sonnet-4-6").write(folder / "q" / "b.jsonl")
    found = ctxlab.history(folder)
    assert (found.total.dollars, found.total.calls) == (pytest.approx(3.6), 4)
    assert dollars(found.by_week) == {"2026-09-21": 2, "2026-09-28": 1.6}
    assert dollars(found.by_project) == {"/work/shop": 3, "/work/blog": 0.6}
    assert dollars(found.by_model) == {"claude-opus-4-6": 3, "claude-sonnet-4-6": 0.6}
    assert [(row.id, row.title) for row in found.sessions] == [("a", "Task a"), ("b", "Task b")]
    assert sum(found.by_cause.values()) == pytest.approx(3.6)
    assert len(ctxlab.load(found.sessions[0]).calls) == 3
    assert [row.id for row in ctxlab.history(folder, sort="date").sessions] == ["b", "a"]


def test_weeks_are_local_even_from_the_cache(folder, zone):
    session("a", 6 + 18.3 / 24).write(folder / "a.jsonl")  # Sunday, 18:18 UTC
    assert list(ctxlab.history(folder).by_week) == ["2026-09-21"]
    zone("NPT-5:45")
    assert list(ctxlab.history(folder).by_week) == ["2026-09-28"]


def test_since_counts_calls_and_not_whole_sessions(folder, zone):
    session("a", 0.5, 1.5, 7.5).write(folder / "a.jsonl")
    session("b", 0.5).write(folder / "b.jsonl")
    for since, calls in (("2026-09-22", 2), ("2026/09/28", 1), ("2026-09-22", 2)):
        found = ctxlab.history(folder, since=since)
        assert ([row.id for row in found.sessions], found.total.calls) == (["a"], calls)
        assert sum(found.by_cause.values()) == pytest.approx(calls)
    assert ctxlab.history(folder).total.calls == 4


def test_a_project_is_named_by_its_folder_before_a_part_of_its_path(folder):
    session("a", 0, cwd="/work/shop").write(folder / "a.jsonl")
    session("b", 0, cwd="C:\\work\\shop-api").write(folder / "b.jsonl")
    for wanted, ids in (("Shop", "a"), ("/work/shop/", "a"), ("api", "b"), ("sho", "ab")):
        assert "".join(row.id for row in ctxlab.history(folder, project=wanted).sessions) == ids


@pytest.mark.parametrize("names", [("a", "z"), ("z", "a")])
def test_a_forks_copies_count_once_in_totals_and_causes(folder, names):
    t = Transcript()
    t.user("go")
    t.reply(use("t1", file_path="/a.py"), 20_000, 60)
    t.result("t1", "x" * 31_000)
    t.reply("ok", 30_000)
    t.compact(30_010)
    t.reply("ok", 20_010)
    original = ctxlab.load(t.write(folder / f"{names[0]}.jsonl"))
    t.user("on")
    t.reply("ok", 20_030)
    fork = ctxlab.load(t.write(folder / f"{names[1]}.jsonl"))
    for _ in ("read", "cached"):
        found = ctxlab.history(folder)
        assert (found.total.calls, sum(row.compactions for row in found.sessions)) == (4, 1)
        assert found.by_cause["Read"] == pytest.approx(10_000 * 5e-6)
        assert sum(found.by_cause.values()) == pytest.approx(bill(fork).total.dollars)
        assert found.sessions[0].id == names[0]
        assert found.sessions[0].dollars == pytest.approx(bill(original).total.dollars)
    (folder / f"{names[0]}.jsonl").unlink()
    assert ctxlab.history(folder).total.calls == 4


def test_a_fork_that_says_so_never_owns_its_copies(folder):
    original = session("a", 0, 5)
    original.write(folder / "original.jsonl")
    fork = session("b", 1)
    fork.rows[:0] = [row | {"requestSessionId": "original"} for row in original.rows[:2]]
    fork.write(folder / "fork.jsonl")
    found = ctxlab.history(folder)
    assert {row.id: row.total.calls for row in found.sessions} == {"original": 2, "fork": 1}


def test_a_missing_sub_agent_is_said_to_make_the_cost_too_low(folder, capsys):
    t = Transcript()
    t.user("go")
    t.reply(use("t1", "Agent", prompt="look"), 20_000)
    t.write(folder / "a.jsonl")
    shown = run(capsys, folder)
    assert shown.startswith("1 session: at least $")
    assert "The cost of 1 session is too low" in shown


def test_unrelated_sessions_with_the_same_ids_both_count(folder):
    for name, tokens in (("a", 20_000), ("b", 20_001)):
        t = Transcript()
        t.user("go")
        t.reply("ok", tokens, id="msg_1")
        t.write(folder / f"{name}.jsonl")
    assert ctxlab.history(folder).total.calls == 2


def test_an_unpriced_model_and_a_bad_file_are_named_and_the_rest_is_added(folder, capsys):
    session("a", 0).write(folder / "a.jsonl")
    session("b", 0, model="house-model").write(folder / "b.jsonl")
    (folder / "torn.jsonl").write_text('{"type":"user","message":{"role":"us')
    (folder / "empty.jsonl").write_text('{"type":"file-history-snapshot"}\n')
    report = json.loads(run(capsys, folder, "--json"))
    assert (report["total"]["dollars"], report["total"]["calls"]) == (pytest.approx(1), 2)
    assert report["unpriced"] == ["house-model"]
    assert [file["path"] for file in report["bad_files"]] == [str(folder / "torn.jsonl")]
    shown = run(capsys, folder)
    assert "2 sessions: at least $1.00," in shown
    assert "No price is known for house-model" in shown
    assert "1 file could not be read" in shown


def test_an_unreadable_line_is_told_in_the_tables_and_the_json(folder, capsys):
    path = session("a", 0).write(folder / "a.jsonl")
    path.write_text(path.read_text() + '{"type":"assistant","mess')
    assert "1 line of the transcripts could not be read" in run(capsys, folder)
    assert json.loads(run(capsys, folder, "--json"))["sessions"][0]["skipped_records"] == 1


def test_only_what_changed_is_read_again(folder, reads):
    session("a", 0).write(folder / "a.jsonl")
    session("b", 0).write(folder / "b.jsonl")
    first = ctxlab.history(folder).to_dict()
    assert (ctxlab.history(folder).to_dict(), len(reads)) == (first, 2)
    agent = session("agent", 0)
    agent.write(folder / "b" / "subagents" / "agent-1.jsonl")
    assert (ctxlab.history(folder).total.calls, reads[2:]) == (3, ["b.jsonl"])


def test_an_edit_that_keeps_size_and_time_is_noticed(folder):
    path = session("a", 0).write(folder / "a.jsonl")
    ctxlab.history(folder)
    before = path.stat()
    time.sleep(0.02)
    path.write_text(path.read_text().replace(str(DOLLAR), str(DOLLAR // 2)))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ctxlab.history(folder).total.dollars == pytest.approx(0.5)


def test_new_code_empties_the_cache(folder, reads, tmp_path, monkeypatch):
    monkeypatch.setattr("ctxlab.analysis.history.cache.PACKAGE", tmp_path)
    session("a", 0).write(folder / "a.jsonl")
    ctxlab.history(folder)
    (tmp_path / "new.py").touch()
    ctxlab.history(folder)
    assert len(reads) == 2


def test_a_given_price_empties_the_cache_and_reaches_other_processes(folder, monkeypatch):
    session("a", 0, model="house-model").write(folder / "a.jsonl")
    assert ctxlab.history(folder).total.dollars == 0
    monkeypatch.setattr(prices, "_given", {})
    prices.set_price("house-model", 10, 10)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert ctxlab.history(folder, executor=pool).total.dollars == pytest.approx(2)


@pytest.mark.parametrize("damage", [lambda d: d[:-9], lambda d: d[:-9] + b"\1" * 9, lambda d: b""])
def test_a_damaged_cache_is_rebuilt(folder, reads, damage):
    session("a", 0).write(folder / "a.jsonl")
    first, cache = ctxlab.history(folder).to_dict(), FigureCache().path
    cache.write_bytes(damage(cache.read_bytes()))
    assert ctxlab.history(folder).to_dict() == ctxlab.history(folder).to_dict() == first
    assert len(reads) == 2


def test_a_cache_that_cannot_be_written_costs_only_time(folder, tmp_path):
    (tmp_path / "home").write_text("a file where the folder should be")
    session("a", 0).write(folder / "a.jsonl")
    assert ctxlab.history(folder).total.calls == 1


def test_the_cache_is_private_holds_no_message_and_forgets_a_deleted_file(folder, tmp_path):
    path = write_planted(folder)
    t = Transcript("shell")
    t.user("Use zqxpassword")
    t.reply(use("t1", "Bash", command="KEY=zqxkey deploy --token zqxtoken"), 20_000)
    t.result("t1", "zqxoutput")
    t.reply("zqxreply", 20_100)
    t.write(folder / "shell.jsonl")
    ctxlab.history(folder, losses=True, advise=True, find="zqxpassword")
    cache = FigureCache().path
    paths = ("zqxuser", "zqxproject", "zqxfile", "zqxmemory", "zqxsession")
    tools = ("zqxserver", "zqxquery", "zqxcustom", "zqxprogram", "zqxskill", "zqxhook")
    names = (*paths, *tools, "zqxprofile", ACCOUNT)
    found = set(CANARY.findall(cache.read_bytes().decode("latin-1")))
    assert "zqxfile" in found
    assert {word for word in found if not word.startswith(names)} == set()
    assert (cache.stat().st_mode & 0o777, cache.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    path.unlink()
    (tmp_path / "elsewhere").mkdir()
    ctxlab.history(tmp_path / "elsewhere")
    assert b"zqxfile" not in cache.read_bytes()


def test_a_page_and_a_repr_hold_no_private_name_unless_asked(folder, tmp_path, capsys):
    write_planted(folder).rename(folder / "zqxname.jsonl")
    (folder / "zqxtorn.jsonl").write_text('{"type":"user","mess')
    page = tmp_path / "all.html"
    questions = ("--losses", "--advise", "--find", "zqxrule")
    assert "figures only" in run(capsys, folder, "--html", page, *questions)
    assert "MCP tools" in page.read_text()
    assert not CANARY.findall(page.read_text())
    found = ctxlab.history(folder, losses=True, advise=True, find="zqxrule")
    assert not CANARY.findall(repr([found, found.sessions, found.habits, found.causes]))
    run(capsys, folder, "--html", page, "--with-text")
    assert {"zqxname", "zqxserver", "zqxproject"} <= set(CANARY.findall(page.read_text()))


def test_a_page_never_replaces_a_transcript_and_text_stays_text(folder, tmp_path, capsys):
    nasty = "<script>[red]\x1b[2J"
    path = session(nasty, 0, cwd=f"/{nasty}", model=nasty).write(folder / "a.jsonl")
    before = path.read_bytes()
    assert "--overwrite" in run(capsys, folder, "--html", path)
    assert path.read_bytes() == before
    run(capsys, folder, "--html", tmp_path / "all.html", "--with-text")
    assert "<script" not in (tmp_path / "all.html").read_text()
    shown = run(capsys, folder)
    assert "[red]" in shown
    assert "\x1b" not in shown


def test_losses_and_find_lead_to_the_session(folder, capsys):
    rule = "Never round the invoice totals before tax."
    for name, summary in (("kept", rule), ("lost", "We fixed the parser.")):
        t = Transcript(name)
        t.now += len(summary)
        t.user(rule)
        t.reply("ok", 20_000)
        t.compact(20_010, summary)
        t.reply("ok", 20_010)
        t.write(folder / f"{name}.jsonl")
    session("other", 0).write(folder / "other.jsonl")
    found = ctxlab.history(folder, sort="losses", find="round the invoice totals")
    assert [(row.id, row.lost.count) for row in found.sessions if row.lost.count] == [("lost", 1)]
    assert found.sessions[0].id == "lost"
    states = {row.id: row.found and row.found.in_context for row in found.sessions}
    assert states == {"kept": True, "lost": False, "other": None}
    assert "lost.jsonl --losses" in run(capsys, folder, "--losses")
    assert "in 2 of 3 sessions" in run(capsys, folder, "--find", "invoice totals")


def test_advice_adds_up_small_amounts_over_sessions(folder, capsys):
    for name, tokens in (("small", 50_000), ("large", 100_000)):
        t = Transcript(name)
        t.user("go")
        t.cached_reply(0, tokens)
        t.now += 900
        t.user("on")
        t.cached_reply(0, tokens + 20)
        t.write(folder / f"{name}.jsonl")
    habits = ctxlab.history(folder, advise=True).habits
    each = [tips_for(ctxlab.load(path), least_dollars=0) for path in folder.iterdir()]
    assert 1 <= len(habits) <= 3
    top = habits[0]
    assert top.dollars == pytest.approx(
        sum(tip.dollars for tips in each for tip in tips if tip.habit == top.habit)
    )
    assert (top.sessions, top.example.path.name) == (2, "large.jsonl")
    assert "Habits to change" in run(capsys, folder, "--advise")


def test_projects_are_never_a_bare_number_and_never_alike(folder, capsys):
    for name, cwd in (("a", "/x/shop/1"), ("b", "/home/ann/cli"), ("c", "/home/bo/cli")):
        session(name, 0, cwd=cwd).write(folder / f"{name}.jsonl")
    shown = run(capsys, folder)
    assert all(f" {name} 1 $1.00" in shown for name in ("shop/1", "ann/cli", "bo/cli"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--since", "03/04/2026"], "is not a date"),
        (["--project", "blog"], "There are: shop."),
        (["--with-text"], "goes with --html"),
        (["--overwrite"], "goes with --html"),
        (["--json", "--limit", "3"], "does not apply"),
        (["--limit", "-1"], "number of rows"),
        (["--find", " "], "phrase"),
    ],
)
def test_bad_arguments(folder, capsys, arguments, message):
    session("a", 0).write(folder / "a.jsonl")
    assert message in run(capsys, folder, *arguments)


def test_no_sessions_and_no_folder(folder, tmp_path, capsys):
    assert "No sessions were found" in run(capsys, folder)
    assert json.loads(run(capsys, folder, "--json"))["total"]["dollars"] == 0
    assert "Wrote" in run(capsys, folder, "--html", tmp_path / "none.html")
    assert "does not exist" in run(capsys, folder / "missing")


def test_published_sessions_of_every_format_add_up_and_copies_count_once(transcripts, folder):
    for copy in ("one", "two"):
        shutil.copytree(transcripts / "other", folder / copy)
    with ThreadPoolExecutor(2) as pool:
        found = ctxlab.history(folder, executor=pool)
    traces = [ctxlab.load(path) for path in (folder / "one").glob("*/*.*")]
    assert (len(found.sessions), found.problems) == (2 * len(traces), {})
    # An estimated call has no id by which its copy could be known.
    calls = [call for trace in traces for call in all_calls(trace.events)]
    assert found.total.calls == sum(1 if call.recorded else 2 for call in calls)
    assert sum(found.by_cause.values()) == pytest.approx(found.total.dollars)


def test_the_real_clients_forks_leave_each_call_with_the_session_that_made_it(transcripts):
    expected = json.loads((transcripts / "scripted/fork/expected.json").read_text())
    made = Counter(call["session_id"] for call in expected["calls"])
    made["f49fe886-2895-41c6-8a3b-80052dd9b061"] += 1  # the summarising call
    found = ctxlab.history(transcripts / "scripted/fork")
    assert {row.id: row.total.calls for row in found.sessions} == made
    assert sum(row.compactions for row in found.sessions) == len(expected["compactions"]) == 1


def test_a_session_in_claude_codes_folder_is_opened_by_the_id_that_is_shown(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    name = "0123abcd-0000-4000-8000-000000000000.jsonl"
    session("a", 0).write(tmp_path / "projects" / "-work-shop" / name)
    assert run(capsys).endswith("ctxlab inspect 0123abcd")
    assert main(["inspect", "0123abcd"]) == 0
    session("b", 0).write(tmp_path / "projects" / "-work-shop" / "other.jsonl")
    assert "1 session: $1.00" in run(capsys, "0123")
    assert "2 compactions" in run(capsys, "--sample")


def test_an_advisors_dollars_stand_under_its_own_model(folder):
    rounds = [
        {"type": "message", "input_tokens": DOLLAR, "output_tokens": 0},
        {"type": "advisor_message", "input_tokens": DOLLAR, "model": "claude-sonnet-4-6"},
    ]
    session("a", 0, usage={"iterations": rounds}).write(folder / "a.jsonl")
    found = ctxlab.history(folder)
    assert dollars(found.by_model) == {"claude-opus-4-6": 1, "claude-sonnet-4-6": 0.6}
    assert found.total.calls == 1


def test_a_search_quotes_the_users_own_use_of_the_phrase(folder):
    t = Transcript("a")
    t.user("What is left?")
    t.reply("Step four is to archive mirror and tidy up.", 20_000)
    t.user("let's not archive mirror")
    t.reply("ok", 20_100)
    t.write(folder / "a.jsonl")
    [row] = ctxlab.history(folder, find="archive mirror").sessions
    assert row.found.quote == "let's not archive mirror"
