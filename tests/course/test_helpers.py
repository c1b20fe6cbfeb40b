from collections import Counter
from xml.etree import ElementTree

import pytest

import ctxlab
from ctxlab.course import Bet, bars, kept, lines, source, vary
from ctxlab.course.experiments import FORTY, long_day
from ctxlab.widgets import Reservoir


def shown(widget):
    return widget.children[-1].value


def test_a_verdict_is_folded_until_the_bet_is_placed():
    bet = Bet("Which?", "<this>", "that")
    verdict = bet.settle("<this>", "Because.")
    assert "<details>" in shown(verdict)
    bet.choice.value = "that"
    assert "You bet “that”. The answer: <b>&lt;this&gt;.</b> Because." in shown(verdict)
    bet.choice.value = "<this>"
    assert "You were right" in shown(verdict)


@pytest.mark.parametrize(("answer", "option"), [(0, 1), (3, 1), (4, 10), (31, 10), (5_000, 100)])
def test_a_number_goes_to_the_option_with_the_nearest_ratio(answer, option):
    assert repr(Bet("How many?", 1, 10, 100).settle(answer)) == f"“About {option}” is nearest."


def test_only_a_number_that_is_close_is_about_its_option():
    assert repr(Bet("How much?", 25, 60, unit="percent").settle(26.1)) == "About 25 percent."


def test_a_verdict_follows_a_bet_that_is_run_again():
    first = Bet("Again?")
    verdict = first.settle(True)
    first.choice.value = "Yes"
    Bet("Another?").choice.value = "No"
    assert "You were right" in shown(verdict)
    Bet("Again?")
    assert "<details>" in shown(verdict)
    Bet("Again?").choice.value = "No"
    assert "You bet “No”" in shown(verdict)


def test_a_verdict_is_withdrawn_when_its_bets_cell_asks_something_else(monkeypatch):
    monkeypatch.setattr("ctxlab.course.bets._running_cell", lambda: ("cell", "run 1"))
    verdicts = [Bet(question).settle(True) for question in ("Is A kept?", "Is B kept?")]
    assert all("<details>" in shown(verdict) for verdict in verdicts)
    monkeypatch.setattr("ctxlab.course.bets._running_cell", lambda: ("cell", "run 2"))
    Bet("Is C kept?")
    assert all("Run this cell again" in shown(verdict) for verdict in verdicts)


def test_a_bet_that_cannot_be_settled_is_neither_won_nor_lost():
    bet = Bet("Is the rule kept?")
    verdict = bet.settle(None, "Text alone cannot tell.")
    bet.choice.value = "No"
    assert "cannot settle" in shown(verdict) and "You " not in shown(verdict)


def test_a_bet_takes_only_its_own_options():
    assert repr(Bet("Is it?").settle(False)) == "No."
    with pytest.raises(ctxlab.CtxlabError, match="none of"):
        Bet("Which?", "a", "b").settle("c")


def test_a_control_runs_the_experiment_again_and_shows_its_errors():
    varied = vary(lambda n=4: f"<{12 // n}>", n=[0, 2, 4])
    assert repr(varied) == "n = 4\n<3>"
    varied.controls["n"].value = 2
    assert "&lt;6&gt;" in shown(varied)
    varied.controls["n"].value = 0
    assert repr(varied).startswith("n = 0\nZeroDivisionError")


def test_a_control_closes_the_view_that_it_replaces():
    varied = vary(lambda name: Reservoir(ctxlab.run(name)), name=["memory", "research"])
    first = varied.result
    varied.controls["name"].value = "research"
    assert first.comm is None
    assert varied.children[-1].trace == ctxlab.run("research")


def test_bars_are_to_scale_and_their_labels_stay_text():
    chart = bars("Title", {"<a>": {"n": 10, "cost": 0.5}, "b": {"n": 40}})
    svg = ElementTree.fromstring(chart.bundle["image/svg+xml"])
    widths = [float(rect.get("width")) for rect in svg.findall("{*}rect")[1:]]
    assert widths[1] == pytest.approx(4 * widths[0], abs=0.3)
    assert widths[3] == 0
    assert "<a>" in [text.text for text in svg.findall("{*}text")]
    assert repr(chart) == "Title\n<a>: n 10; cost 0.500\nb: n 40"


def test_charts_take_nothing_and_zeros():
    assert repr(bars("Empty", {})) == repr(lines("Empty", {})) == "Empty"
    assert repr(lines("Flat", {"a": {1: 0}})) == "Flat\na: from 0; to 0"


def test_source_shows_the_installed_code():
    assert "def count_tokens(" in source(ctxlab.count_tokens).bundle["text/markdown"]
    with pytest.raises(ctxlab.CtxlabError, match="written in Python"):
        source(len)


def test_all_forty_facts_come_up_in_the_long_day():
    assert set(Counter(fact.kind for fact in FORTY).values()) == {8}
    session = long_day()
    assert not session.trace.compactions
    assert len(kept(session, FORTY)) == len({fact.name for fact in FORTY}) == 40
    session.clear()
    assert [fact.name for fact in kept(session, FORTY)] == ["cause first"]  # saved to memory
