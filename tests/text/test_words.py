import json
import unicodedata

import pytest

from ctxlab.text.search import search
from ctxlab.text.sentences import LONGEST, sentences
from ctxlab.text.words import terms, word_spans, words


def test_words_keep_numbers_and_negations_whole():
    text = "**Don’t** charge 1,250.50 in `max_retries` v1.2.3."
    assert words(text) == ["don't", "charge", "1,250.50", "in", "max", "retries", "v1.2.3"]
    assert [word for word, _ in word_spans(text)] == words(text)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("rounding the prices", "Price is rounded"),
        ("policies", "policy"),
        ("as configurações", "a configuracao"),
        ("Código", unicodedata.normalize("NFD", "códigos")),
        ("popusta", "popust"),
        ("скидки", "скидка"),
        ("쿠폰은", "쿠폰을"),
        ("クーポンの期限", "期限はｸｰﾎﾟﾝ"),
        ("1,250", "1250"),
    ],
)
def test_forms_of_a_word_share_their_terms(one, other):
    assert set(terms(one)) == set(terms(other)) != set()


def test_sentences_end_where_a_reader_ends_them():
    text = "1. Use a.py, e.g. for v1.2. Then stop!\n\n- Is it ok? yes\n終わり。次です。"
    assert sentences(text) == [
        *["1. Use a.py, e.g. for v1.2.", "Then stop!", "- Is it ok?", "yes"],
        *["終わり。", "次です。"],
    ]


@pytest.mark.parametrize("text", ["x" * 5_000, "some words, " * 500, "長" * 2_000])
def test_a_long_sentence_is_cut_and_nothing_is_lost(text):
    parts = sentences(text)
    assert max(map(len, parts)) <= LONGEST
    assert "".join(parts).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("coupon codes", "The coupon code is SPRING24."),
        ("クーポンコードは何ですか", "今月のクーポンコードはSPRING24です。"),
        ("优惠码是什么", "本月的优惠码是SPRING24。"),
        ("쿠폰 코드가 뭐야", "이번 달 쿠폰 코드는 SPRING24입니다."),
        ("codigo do cupom", "O código do cupom é SPRING24."),
        ("SPRING", "Use SPRING24."),
    ],
)
def test_search_finds_the_line(query, line):
    best = search(["test_no_codes PASSED", f"Hello.\n{line}\nテストを実行します。"], query)[0]
    assert (best.source, best.line_number, str(best.passage)) == (1, 2, line)


def test_a_match_in_one_line_of_json_shows_its_own_record():
    orders = [{"order": 1000 + n, "customer": f"c{n}x"} for n in range(500)]
    (best,) = search([json.dumps(orders, separators=(",", ":"))], "order 1377")
    assert best.passage.match == "1377"
    assert best.passage.after.startswith(',"customer":"c377x"')
    assert len(str(best.passage)) < 420


@pytest.mark.parametrize(
    "sentence",
    [
        "The folder belongs to Prof. Okafor.",
        "Never call before 9 a.m. on Mondays.",
        "It ships at 5 p.m. Friday from the U.S. office.",
        "Acme Inc. pays invoice No. 5 on Jan. 12.",
        "It closes at 6 p.m.",
    ],
)
def test_an_abbreviation_ends_no_sentence(sentence):
    assert sentences(f"No. {sentence} Then stop.") == ["No.", sentence, "Then stop."]
