import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import ctxlab
from ctxlab import charts
from ctxlab.cli import main
from tests.support.api_strict import check
from tests.support.canary import canaries_in, saved_forms, write_planted
from tests.support.folders import ASK, FIRST, RULE, session, write_labels
from tests.support.transcript import Transcript, use


@pytest.fixture
def folder(tmp_path):
    session().write(tmp_path / "sessions" / "a.jsonl")
    return tmp_path / "sessions"


def echo(messages, budget, instructions):
    """Keeps all the text, which fits in these sessions."""
    blocks = [block for message in messages for block in message["content"]]
    return "\n".join(block["text"] for block in blocks if block["type"] == "text")


def shrug(messages, budget):
    return "Some work was done."


def counts(standing):
    return {measure: tuple(share) for measure, share in standing.shares.items()}


def test_word_for_word_shares_beside_the_recorded_summaries(folder):
    scores = ctxlab.score(folder, [shrug, echo])
    assert [standing.name for standing in scores.standings] == ["recorded", "echo", "shrug"]
    assert counts(scores["recorded"]) == {"names": (1, 2), "prompts": (1, 2), "earlier": (0, 1)}
    assert counts(scores["echo"]) == {"names": (1, 2), "prompts": (2, 2), "earlier": (1, 1)}
    assert scores["echo"].score == pytest.approx((0.5 + 1 + 1) / 3)
    assert scores["shrug"].score == 0
    assert [miss.wanted.text for miss in scores["shrug"].misses[:3]] == [RULE, ASK, RULE]
    assert "favour quoting" in " ".join(repr(scores).split())


def test_facts_are_judged_by_their_keys_now_and_one_summary_later(folder, tmp_path):
    labels = write_labels(tmp_path / "facts.json", file="elsewhere\\sessions\\a.jsonl")
    scores = ctxlab.score(folder, {"mine": echo}, labels)
    assert (scores["recorded"].score, scores["mine"].score) == (0.5, 1)
    assert (scores["recorded"].shares["lasting"], scores["mine"].shares["lasting"]) == (
        (0, 2),
        (2, 2),
    )
    assert scores.shortfalls(1) == []


def test_each_gets_the_recorded_size_its_own_last_summary_and_its_own_copy(folder):
    seen = []

    def vandal(messages, budget, instructions):
        seen.append((json.dumps(messages), budget))
        messages[0]["content"].clear()
        return "My own words."

    scores = ctxlab.score(folder, [vandal, echo])
    assert seen[0][1] == ctxlab.count_tokens(FIRST)
    assert "My own words." in seen[1][0]
    assert not any("More work remains" in shown for shown, _ in seen)
    assert scores["echo"].shares["prompts"] == (2, 2)


def boom(messages, budget, instructions):
    raise ValueError(echo(messages, budget, instructions))


def boom_once(messages, budget, instructions):
    text = echo(messages, budget, instructions)
    return text if ASK not in text else None


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        (boom, "raised ValueError"),
        (boom_once, "returned no text"),
        (lambda messages, budget: sys.exit(0), "raised SystemExit"),
        (lambda messages, budget: " \n", "returned no text"),
        (lambda messages, budget: messages, "type list"),
        (lambda messages, budget: echo(messages, 0, "") + " x" * budget, "over its budget"),
    ],
)
def test_a_failure_never_wins(folder, bad, why):
    scores = ctxlab.score(folder, {"bad": bad, "shrug": shrug})
    assert scores.standings[-1] is scores["bad"]
    assert scores["bad"].score is scores.records()[-1]["score"] is None
    (sentence,) = scores.shortfalls(0)
    assert why in sentence
    assert all("bad (failed at" in text for text in (repr(scores), scores.markdown()))
    assert RULE not in repr(scores) + scores.markdown()
    assert {drawn.name for drawn in charts.score(scores).data} == {"recorded", "shrug"}


def test_a_bare_list_of_names_earns_nothing(folder):
    scores = ctxlab.score(folder, lambda messages, budget: "apply_tax, round_half")
    assert scores.entrants[0].shares["names"] == (0, 2)


def test_a_fork_counts_once_and_what_is_left_out_is_said(folder):
    session().write(folder / "fork.jsonl")
    session("b").write(folder / "team" / "deep" / "b.jsonl")
    session("c", compactions=0).write(folder / "c.jsonl")
    with ThreadPoolExecutor(2) as pool:
        scores = ctxlab.score(folder, echo, executor=pool)
    assert scores.scope == "4 real compactions in 2 sessions"
    assert scores["echo"].against(scores["recorded"]) == (2, 0)
    assert "1 session with no compaction" in repr(scores)


def test_a_folder_with_no_compaction_is_cut(tmp_path):
    t = Transcript()
    for number in range(9):
        t.user(f"Please look at the ledger of week {number}.")
        t.reply("I have looked at it.", 20_000 + 100 * number)
    scores = ctxlab.score(t.write(tmp_path / "a.jsonl"), echo, budget=500)
    assert [(case.id, case.budget) for case in scores.cases] == [("round 4", 500), ("round 7", 500)]
    assert [standing.name for standing in scores.standings] == ["echo"]
    assert counts(scores["echo"]) == {"prompts": (7, 7), "earlier": (4, 4)}


def test_the_messages_can_be_sent_to_the_api_as_they_are(tmp_path):
    t = Transcript()
    t.reply("The file starts with me.", 20_000)
    t.result("lost", "Its call is not in the file.")
    t.user(RULE)
    t.reply(use("never-answered"), 20_100)
    t.compact(150_000, FIRST)
    t.reply("Done.", 20_000)

    def strict(messages, budget):
        asked = [*messages, {"role": "user", "content": "Sum it up."}]
        check({"model": "claude-haiku-4-5", "max_tokens": budget, "messages": asked})
        return "Fine."

    assert ctxlab.score(t.write(tmp_path / "a.jsonl"), strict)["strict"].failures == []


def test_nothing_that_a_notebook_saves_is_private(tmp_path):
    scores = ctxlab.score(write_planted(tmp_path), [shrug, boom])
    saved = (scores, scores.standings, scores.cases, scores["shrug"].misses, charts.score(scores))
    assert not any(map(canaries_in, (text for each in saved for text in saved_forms(each))))
    assert not canaries_in(scores.markdown() + str(scores.records()))
    assert canaries_in(repr(scores.show(with_text=True)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_labels_as_windows_saves_them(folder, encoding):
    labels = write_labels(folder / "facts.json")
    labels.write_text(labels.read_text().replace("round", "ROUND"), encoding=encoding)
    assert ctxlab.score(folder, echo, labels)["echo"].shares["facts"] == (2, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[", "not a file of labels"),
        ('[{"file": "a.jsonl", "facts": []}]', "summary"),
        (
            '[{"file": "a.jsonl", "summary": "first", "facts": [{"fact": "A.", "keys": [[]]}]}]',
            "keys",
        ),
        (
            '[{"file": "a.jsonl", "summary": "other", "facts": [{"fact": "A."}]}]',
            "None of the facts",
        ),
        ("[]", "None of the facts"),
    ],
)
def test_labels_that_would_measure_nothing_are_refused(folder, tmp_path, content, cause):
    (tmp_path / "facts.json").write_text(content)
    with pytest.raises(ctxlab.CtxlabError, match=cause):
        ctxlab.score(folder, echo, tmp_path / "facts.json")


def test_keys_match_however_their_accents_are_stored(folder):
    labels = write_labels(folder / "facts.json")
    labels.write_text(labels.read_text().replace('"bug"', json.dumps("cafe\u0301")))
    scores = ctxlab.score(folder, lambda messages, budget: "apply_tax, at the café", labels)
    assert scores.entrants[0].shares["facts"] == (1, 2)


def test_a_labelled_compaction_that_is_gone_fails_the_test(folder):
    labels = write_labels(folder / "facts.json")
    (entry,) = json.loads(labels.read_text())
    labels.write_text(json.dumps([entry, entry | {"summary": "gone"}]))
    scores = ctxlab.score(folder, echo, labels)
    assert scores.shortfalls(0.5) == ["1 labelled file could not be scored in full."]


@pytest.fixture
def run(folder, monkeypatch, capsys):
    (folder.parent / "my_summariser.py").write_text(
        "print('loading')\n"
        "def quote(messages, budget, instructions):\n"
        "    print('working')\n"
        f"    return {RULE!r}\n"
        "def shapeless(text): ...\n"
    )
    monkeypatch.chdir(folder.parent)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "my_summariser", raising=False)

    def command(*words, summarizer="my_summariser:quote"):
        return main(["score", "sessions", "--summarizer", summarizer, *words]), *capsys.readouterr()

    return command


def test_the_command_finds_a_module_here_and_keeps_its_json_clean(run):
    code, out, _ = run("--json", "--summarizer", "ctxlab:summarize")
    report = json.loads(out)["summarizers"]
    assert (code, set(report)) == (0, {"recorded", "my_summariser:quote", "ctxlab:summarize"})
    assert report["my_summariser:quote"]["score"] == 0.5
    assert report["my_summariser:quote"]["misses"][0]["text"] == ASK


@pytest.mark.parametrize(("least", "expected"), [("0.5", 0), ("0.51", 1)])
def test_fail_under(run, tmp_path, least, expected):
    assert run("--fail-under", least)[0] == expected
    code, out, _ = run("--fail-under", least, "--facts", str(write_labels(tmp_path / "facts.json")))
    assert code == expected
    assert "The bug is in apply_tax." in out


def test_markdown_and_the_page(run, tmp_path):
    _, out, _ = run("--markdown", "--html", "scores.html", summarizer="my_summariser.py:quote")
    assert "| my\\_summariser.py:quote | 50.0% | 0.0% | 50.0% | 100.0% |" in out
    assert ASK not in out + (tmp_path / "scores.html").read_text()
    assert run("--html", "scores.html")[0] == 0
    before = (tmp_path / "sessions/a.jsonl").read_bytes()
    assert run("--html", "sessions/a.jsonl")[0] == 1
    assert (tmp_path / "sessions/a.jsonl").read_bytes() == before


@pytest.mark.parametrize(
    ("words", "summarizer", "cause"),
    [
        ((), "my_summariser", "module:function"),
        ((), "absent:quote", "No module named 'absent'"),
        ((), "my_summariser:absent", "no function absent"),
        ((), "my_summariser:shapeless", "`budget`"),
        (("--fail-under", "80"), "my_summariser:quote", "such as 0.8"),
        (("--cuts", "0"), "my_summariser:quote", "1 or more"),
        (("--with-text",), "my_summariser:quote", "--markdown"),
        (("--facts", "absent.json"), "my_summariser:quote", "absent.json"),
    ],
)
def test_a_mistake_gets_one_sentence(run, words, summarizer, cause):
    code, out, err = run(*words, summarizer=summarizer)
    assert (code, out) == (1, "")
    assert cause in err.splitlines()[-1]
