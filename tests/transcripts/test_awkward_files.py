"""Files as they really arrive: half written, saved on Windows, or not transcripts at all."""

import gzip
import json

import pytest

import ctxlab
from ctxlab.transcripts import files
from tests.support.transcript import short_session, use

LINES = short_session().lines()
CLEAN = "\n".join(LINES) + "\n"
ROWS = short_session().rows


def load(tmp_path, data):
    path = tmp_path / "session.jsonl"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return ctxlab.load(path)


SPELLINGS = {
    "no last newline": CLEAN.rstrip(),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "powershell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n  \n"),
    "two records on a line": CLEAN.replace("\n", "", 1),
    "zeros after a crash": CLEAN.replace("\n", "\n\0\0\0\0", 2) + "\0" * 100,
    "indented": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "an array": json.dumps(ROWS, indent=2),
    "an array, a record to a line": "[\n" + ",\n".join(LINES) + "\n]",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_it_reads_like_the_clean_file(tmp_path, spelling):
    assert load(tmp_path, SPELLINGS[spelling]) == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (LINES[3][:50], "it is not complete JSON"),
        ("null", "it is not a record"),
        ("[1, 2]", "it is not a record"),
        ('{"type": "hologram"}', "its record type is unknown (hologram)"),
        ('{"type": "my secret"}', "its record type is unknown"),
        ('{"type": "user"}', "it has no message"),
        ('{"type": "user", "message": {"content": [7]}}', "its content is neither text nor"),
        ('{"type": "assistant", "message": {"usage": {"input_tokens": -1}}}', "its message.usage"),
        ("[" * 100_000, "it is nested more than 100"),
        ("9" * 10_000, "it is not"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("at", [0, 2, 4])
def test_a_bad_line_is_listed_and_the_rest_is_read(tmp_path, line, reason, at):
    trace = load(tmp_path, "\n".join([*LINES[:at], line, *LINES[at:]]))
    assert [(s.line, s.reason[: len(reason)]) for s in trace.skipped] == [(at + 1, reason)]
    assert trace.events == load(tmp_path, CLEAN).events


def test_a_record_that_follows_a_torn_one_on_its_line(tmp_path):
    trace = load(tmp_path, "\n".join([*LINES[:3], LINES[2][:70] + LINES[3]]))
    assert (len(trace.calls), [s.line for s in trace.skipped]) == (2, [4])


def test_an_unknown_record_still_links_the_chain(tmp_path):
    t = short_session()
    t.row("hologram", parent="row-0")
    t.reply("ok", 20_000)
    assert len(t.load(tmp_path).calls[-1].messages) == 1


@pytest.mark.parametrize(
    ("raw", "shown"),
    [
        (rb"\ud83d", "\ufffd"),
        (b"\xff", "\ufffd"),
        (b"<|endoftext|>", "<|endoftext|>"),
        (b" " * 1_000_000, " " * 1_000_000),
    ],
    ids=["surrogate", "invalid", "special", "spaces"],
)
def test_odd_text_is_counted_and_shown(tmp_path, raw, shown):
    trace = load(tmp_path, CLEAN.encode().replace(b"Fixed.", b"a" + raw + b"z"))
    block = [*trace.blocks.values()][-1]
    assert (block.text, block.tokens > 0, trace.skipped) == (f"a{shown}z", True, [])


@pytest.mark.parametrize(("depth", "skipped"), [(90, 0), (400, 1)])
def test_whatever_loads_is_shallow_enough_to_use(tmp_path, depth, skipped):
    t = short_session()
    t.reply(use("deep", value=json.loads("[" * depth + "]" * depth)), 21_200)
    t.user("on")
    t.reply("ok", 21_300)
    trace = t.load(tmp_path)
    assert len(trace.skipped) == skipped
    assert json.dumps(trace.calls[-1].messages)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b" \n", "is empty"),
        (b"Dear diary", "at line 1, it is not complete JSON"),
        (b'[\n{"role": "user",\n"content": }]', "at line 3"),
        (bytes(range(256)), "cannot be read"),
        (b'{"name": "left-pad"}', "holds no conversation"),
        (b"[]", "holds no conversation"),
        (b"42", "holds no conversation"),
        (b'{"type": "summary", "summary": "x"}', "holds no messages"),
        (b"[" * 1_000_000, "nested more than 100"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_a_file_with_no_conversation_is_refused(tmp_path, data, message):
    with pytest.raises(ctxlab.TranscriptError, match=message):
        load(tmp_path, data)


def test_what_is_not_a_file_is_refused(tmp_path):
    for path, message in ((tmp_path, "not a file"), (tmp_path / "x", "not exist"), (None, "path")):
        with pytest.raises(ctxlab.TranscriptError, match=message):
            ctxlab.load(path)


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_RECORD_BYTES", "MAX_SKIPPED"])
def test_past_a_limit_it_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(files, limit, 1_000)
    with pytest.raises(ctxlab.TranscriptError, match="over"):
        load(tmp_path, CLEAN + "null\n" * 1_001)


def test_what_a_transcript_is_about_shows_no_title_or_path(tmp_path):
    about = short_session().load(tmp_path).about
    assert "bill" in about.title
    assert "bill" not in repr(about) and tmp_path.name not in repr(about)


def test_an_archive_is_named_as_one(tmp_path):
    with pytest.raises(ctxlab.TranscriptError, match="gzip or zip archive"):
        load(tmp_path, gzip.compress(CLEAN.encode()))
