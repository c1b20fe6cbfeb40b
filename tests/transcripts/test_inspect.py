"""`ctxlab inspect`, and the list of sessions."""

import json
import os
import subprocess
import sys

import pytest

import ctxlab
from ctxlab.analysis.tables import TABLES
from ctxlab.cli import main
from tests.support.transcript import Transcript, short_session, use

NASTY = "=[bold]x[/] :smile: \x1b]0;t\x07\x9b2J\u202e"


def inspect(capsys, *arguments):
    code = main(["inspect", *map(str, arguments)])
    captured = capsys.readouterr()
    return captured.out if code == 0 else captured.err


@pytest.fixture
def file(tmp_path):
    t = short_session()
    t.compact(21_200)
    t.reply("ok", 20_010)
    return t.write(tmp_path / "session.jsonl")


@pytest.fixture
def projects(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "config"))
    return tmp_path / "config" / "projects"


def test_json(capsys, file):
    report = json.loads(inspect(capsys, file, "--json"))
    assert [call["context_tokens"] for call in report["calls"]] == [20_000, 21_100, 20_010]
    assert report["by_tool"] == {"Read": 1_040}
    assert [(c["after_call"], c["tokens_before"]) for c in report["compactions"]] == [(2, 21_200)]
    assert (report["context"]["call"], sum(report["context"]["by_kind"].values())) == (2, 21_100)
    assert report["cost"]["total"]["dollars"] == pytest.approx(0.30755)
    assert report["title"] == "Fix the café's bill"
    assert json.loads(inspect(capsys, file, "--json", "--call", -1))["context"]["tokens"] == 20_010


def test_json_loads_no_tokenizer_and_nothing_that_draws(file):
    code = "import sys, ctxlab.cli as c; c.main(sys.argv[1:]); sys.exit(' '.join(sys.modules))"
    command = [sys.executable, "-c", code, "inspect", str(file), "--json"]
    loaded = set(subprocess.run(command, capture_output=True, text=True).stderr.split())
    assert "ctxlab.analysis.cost" in loaded
    assert not loaded & {"tiktoken", "rich", "anthropic", "plotly", "ctxlab.stages"}


def test_the_tables(capsys, file):
    file.write_bytes(file.read_bytes() + b"null\n")
    shown = " ".join(inspect(capsys, file).split())
    assert "21,100 tokens (recorded by the API): 11% of a 200,000 window (inferred" in shown
    assert "tools 19,990 95%" in shown
    assert "auto 21,200 20,010" in shown
    assert "In all 3 61,110 0 0 80 $0.31" in shown
    assert "line 8 it is not a record" in shown


def test_the_other_questions(capsys, file):
    report = json.loads(inspect(capsys, file, "--json", "--losses", "--find", "café", "--advise"))
    assert (len(report["losses"]["compactions"]), report["find"]["in_context"]) == (1, False)
    assert report["advise"]["settings"]
    assert "café" in inspect(capsys, file, "--find", "café")


def test_a_transcripts_text_stays_text(capsys, projects):
    t = Transcript(cwd=NASTY, version=NASTY)
    t.user(NASTY)
    t.reply(use("a", NASTY, file_path=NASTY), 20_000, model=NASTY)
    t.result("a", NASTY)
    t.reply("ok", 20_100, model=NASTY)
    path = t.write(projects / "p" / "session.jsonl")
    for arguments in ([path], [path, "--json"], [], ["--json"]):
        shown = inspect(capsys, *arguments)
        assert "=[bold]x[/] :smile:" in shown
        assert not set(shown) & set("\x1b\x07\x9b\u202e")
    assert json.loads(inspect(capsys, path, "--json"))["model"] == NASTY
    assert ctxlab.records(ctxlab.load(path), "files")[0]["path"] == f"'{NASTY}"


@pytest.mark.parametrize("table", TABLES)
def test_records_are_flat(file, table):
    rows = ctxlab.records(ctxlab.load(file), table)
    assert rows or table in ("drops", "cache_breaks", "subagents")
    assert all(isinstance(v, str | int | float | None) for row in rows for v in row.values())


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--call=4", "no call 4; this file has 3"),
        ("--call=0", "no call 0"),
        ("--agent=1", "no sub-agent 1"),
        ("--with-text", "goes with --html"),
        ("--sample", "not both"),
    ],
)
def test_a_wrong_option_gets_one_sentence(capsys, file, option, message):
    assert message in inspect(capsys, file, option)


def test_with_no_sessions_it_offers_the_sample(capsys, projects):
    assert "ctxlab inspect --sample" in inspect(capsys)
    assert "2 compactions" in inspect(capsys, "--sample")
    assert not projects.parent.exists()


def test_sessions_are_listed_newest_first(capsys, projects):
    old, new = short_session(), short_session()
    new.rows[0]["cwd"] = "/srv/shop"
    new.user('It quotes "compact_boundary"')
    new.compact(21_200)
    new.rows += [{"type": "ai-title", "aiTitle": title} for title in ("Early", "The bill")]
    os.utime(old.write(projects / "-srv-old" / "a.jsonl"), (1, 1))
    path = new.write(projects / "-srv-shop" / "b.jsonl")
    old.write(projects / "-srv-shop" / "agent-x.jsonl")
    old.write(projects / "-srv-shop" / "b" / "subagents" / "x.jsonl")
    found = ctxlab.list_sessions()
    assert [(s.project, s.title, s.compactions) for s in found] == [
        ("/srv/shop", "The bill", 1),
        ("-srv-old", "Fix the café's bill", 0),
    ]
    assert ctxlab.load(found[0]).about.title == "The bill"
    (projects / "-srv-shop" / "c.jsonl").write_text('{"type": "summary"}\n')
    listed = json.loads(inspect(capsys, "--json", "--limit", 1))["sessions"]
    assert [row["path"] for row in listed] == [str(path)]


def test_at_a_terminal_it_asks_which_to_open(capsys, projects, monkeypatch):
    short_session().write(projects / "p" / "a.jsonl")
    answers = iter(["7", "1"])
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda: next(answers))
    assert "21,100 tokens" in inspect(capsys)


def test_the_page_holds_text_only_when_asked(capsys, file, tmp_path):
    page, before = tmp_path / "report.html", file.read_bytes()
    assert "sizes and structure only" in inspect(capsys, file, "--html", page)
    assert "bill.py" not in page.read_text("utf-8")
    assert json.loads(inspect(capsys, file, "--html", page, "--with-text", "--json"))["calls"]
    assert "bill.py" in page.read_text("utf-8")
    assert "transcript itself" in inspect(capsys, file, "--html", file)
    assert file.read_bytes() == before
