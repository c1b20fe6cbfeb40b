import re
import signal
from pathlib import Path

import pytest

import ctxlab
from ctxlab.core.events import Called, Failed
from ctxlab.core.rules import is_blank
from ctxlab.kernel.commands import COMMANDS
from ctxlab.present.compaction import compaction_of
from ctxlab.present.gates import requests_of
from ctxlab.present.scene import scene_of
from ctxlab.transcripts import write_sample
from tests.support.api_rules import assert_valid
from tests.support.canary import canaries_in, write_planted

FACT = "The staging locker code is 4711."
QUESTION = "/ask What is the staging locker code?"


def test_say_adds_a_turn_and_shows_the_gauge(cells):
    shown = cells(f"/say {FACT}")
    (message,) = cells.session.view.messages()
    assert message == {"role": "user", "content": [{"type": "text", "text": FACT}]}
    gauge = f"{cells.session.tokens:,} of 24,000 tokens"
    assert gauge in shown and gauge in cells.html


def test_ask_quotes_its_source_and_changes_nothing(cells):
    cells(f"/say {FACT}")
    before = cells.session.trace
    shown = cells(QUESTION)
    assert "in context now, in your prompt" in shown and f"> {FACT}" in shown
    assert "No model was asked" in shown
    assert cells.session.trace == before


def test_ask_names_what_took_a_fact_and_recall_finds_it(cells):
    cells(f"/policy sliding\n/step 12\n/say {FACT}\n/step 100")
    shown = cells(QUESTION)
    assert "is gone" in shown and "dropping of old rounds" in shown and f"> {FACT}" in shown
    assert f"> {FACT}" in cells("/recall locker code")


def test_fill_stops_just_under_the_compaction_line(cells):
    cells("/fill")
    session = cells.session
    assert session.tokens >= 0.9 * session.limits.compact_at
    assert session.trace.calls[-1].context_tokens < 0.9 * session.limits.compact_at
    assert not session.trace.compactions
    assert "already" in cells("/fill 10%")


@pytest.mark.parametrize("setting", ["claude-code", "sliding", "flood 45%", "clear-results 30%"])
def test_fill_never_crosses_the_line_unasked(cells, setting):
    cells(f"/policy {setting}\n/fill\n/fill")
    session = cells.session
    assert session.limits.compact_at / 2 < session.tokens < session.limits.compact_at


def test_fill_foresees_the_next_call_exactly_and_runs_no_hook_for_it(cells):
    heard = []
    cells.session.project.hooks.session_start = [heard.append]
    shown = " ".join(cells("/policy claude-code\n/fill").split())
    cells("/step")
    assert f"next call would take the context to {cells.session.tokens:,} tokens" in shown
    assert heard == []


def test_the_memory_scenario_misses_nothing_after_other_work(cells):
    cells("/fill\n/say I prefer tabs in Makefiles.\n/run memory")
    saved = [memory.text for memory in cells.session.project.memory.memories()]
    assert "I'm a data analyst, and new to Python." in saved
    assert "I prefer tabs in Makefiles." in saved


def test_a_lab_follows_the_session(cells, monkeypatch):
    shown = []
    monkeypatch.setattr("ctxlab.kernel.extension.display", shown.append)
    cells("/run shop 20\n/lab")
    lab = shown[-1]
    cells("/step 30")
    assert len(lab.trace.calls) == 50 and lab.step == len(lab.trace.events) - 1
    lab.close()


@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        ("/new", "No call has been made yet"),
        ("/cache 1h\n/fill", "too small for idle compaction"),
        ("/window 300k\n/step", "needs the one-hour cache"),
        ("/window 300k\n/cache 1h\n/step", "under the 200,000 that it needs"),
        ("/policy sliding\n/step", "Policy sliding has no idle compaction"),
    ],
)
def test_wait_says_why_nothing_was_compacted(cells, setup, reason):
    cells(setup)
    assert reason in " ".join(cells("/wait 2h").split())
    assert not cells.session.trace.compactions


def test_wait_compacts_a_large_context_before_its_cache_expires(cells):
    cells("/window 300k\n/cache 1h\n/say " + "Tea is served. " * 45_000 + "\n/step")
    assert "30 minutes left" in cells("/wait 30 minutes")
    assert "Compacted:" in cells("/wait 1h30m")
    assert [done.trigger for done in cells.session.trace.compactions] == ["idle"]


def test_a_failed_compaction_gives_its_reason_once(cells):
    cells("/step 12\ndef broken(*args, **kwargs): raise ValueError('no ink')")
    cells("session.summarizer = broken")
    shown, error = cells.attempt("/compact")
    assert str(error) == "The summariser raised ValueError (no ink), so the history is unchanged."
    assert shown.strip() == str(error)


def test_a_fault_in_a_stage_is_one_sentence(cells, monkeypatch):
    monkeypatch.delenv("CTXLAB_DEBUG", raising=False)
    cells("def mine(turn): 1 / 0\nsession.configure(policy=session.policy.replace(stages=[mine]))")
    assert "ZeroDivisionError (division by zero) in mine, at line 1" in cells.error("/step")
    cells("/policy flood\n/step 2")
    assert cells.session.trace.calls[1].messages == ctxlab.run("shop").calls[1].messages


def test_a_line_is_added_to_claude_md_once(cells):
    cells(f"/memory add {FACT}\n/memory add {FACT}")
    assert cells.session.files.read("CLAUDE.md").count(FACT) == 1


def test_fill_goes_on_past_the_end_of_the_script(cells):
    cells("/policy none\n/window 150k\n/fill 95%")
    assert cells.session.tokens >= 142_500
    assert len(cells.session.trace.calls) > len(ctxlab.run("shop").calls)
    results = [b for b in cells.session.view.blocks if b.tool == "Edit" and b.kind == "result"]
    first_time = [b for b in ctxlab.run("shop").blocks.values() if b.data.get("is_error")]
    assert sum(bool(b.data.get("is_error")) for b in results) <= 2 * len(first_time)
    assert_valid(cells.session.request()["messages"])


def test_fill_says_when_it_cannot_get_there(cells):
    assert "stopped short of 24,000" in cells("/fill 100%")


def test_run_in_a_new_session_is_the_scenario(cells):
    cells("/run shop")
    assert cells.session.trace == ctxlab.run("shop")


def test_run_keeps_a_line_that_was_added_to_claude_md(cells):
    cells(f"/memory add {FACT}\n/run memory")
    assert FACT in str(cells.session.request()["system"])
    assert len(cells.session.trace.calls) == len(ctxlab.run("memory").calls)


def test_back_returns_to_the_place_in_the_script(cells):
    cells("/step 5\n/fork\n/step 2\n/back\n/step 5")
    assert cells.session.trace.calls[-1].messages == ctxlab.run("shop").calls[9].messages


def test_run_keeps_what_was_said_and_step_goes_on(cells):
    cells(f"/say {FACT}\n/run research 1\n/step 200")
    trace = cells.session.trace
    assert trace.calls[0].messages[0]["content"][0]["text"] == FACT
    assert len(trace.subagents) == 3


def test_a_blocked_step_says_why(cells):
    shown = cells("/policy clear-results\n/window 3000\n/step 50")
    assert "Blocked:" in shown and "blocks at" in shown


def test_compact_passes_its_instructions(cells):
    shown = cells("/step 12\n/compact keep the schema\nand the tests")
    (done,) = cells.session.trace.compactions
    assert (done.trigger, done.instructions) == ("manual", "keep the schema\nand the tests")
    assert f"{done.tokens_before:,} → {done.tokens_after:,}" in shown
    assert done.summary.splitlines()[0] in cells("/show summary")


def test_clear_and_resume(cells):
    cells(f"/say {FACT}\n/clear")
    assert "/clear" in cells(QUESTION)
    cells("/resume")
    assert [block.text for block in cells.session.prompts] == [FACT]


def test_rewind_counts_prompts_from_one(cells):
    cells("/step 40")
    prompts = cells.session.prompts
    assert f"2. {prompts[1].text[:30]}" in cells("/rewind")
    cells("/fork\n/rewind 2")
    assert cells.session.prompts == prompts[:1]
    cells("/back\n/fork\n/rewind 2 from")
    assert cells.session.prompts[0] == prompts[0] and len(cells.session.trace.compactions) == 1
    cells("/back\n/rewind 2 up-to")
    assert cells.session.prompts == prompts[1:]


def test_rewind_says_that_a_summary_took_the_prompts(cells):
    cells("/say one\n/fill\n/compact")
    assert "A summary has replaced the earlier prompts" in cells("/rewind")
    assert "use /fork before it" in str(cells.attempt("/rewind 99")[1])


def test_a_fork_leaves_the_original_alone(cells):
    cells("/say one")
    original = cells.session
    cells("/fork\n/say two")
    assert [block.text for block in cells.session.prompts] == ["one", "two"]
    cells("/back")
    assert cells.session is original and len(original.prompts) == 1


def test_context_adds_up_to_the_window(cells):
    rows = re.findall(r"([\d,]+) +[\d.]+%", cells("/step 5\n/context"))
    assert len(rows) == 7 and sum(int(row.replace(",", "")) for row in rows) == 24_000


def test_settings_move_the_lines(cells):
    cells("/policy flood 50%")
    assert cells.session.limits.compact_at == 12_000
    assert "moves no line" in cells("/autocompact 10k")
    cells("/policy claude-code\n/window 1m\n/autocompact 500k")
    assert cells.session.limits.compact_at == 467_000
    cells("/autocompact auto")
    assert cells.session.limits.compact_at == 967_000


def test_wait_moves_the_clock(cells):
    cells("/wait 2h\n/wait 90s")
    assert cells.session.clock() == 7_290


def test_a_line_of_claude_md_outlives_clear(cells):
    cells(f"/memory add {FACT}\n/clear")
    assert FACT in cells("/memory")
    assert "in context now" in cells(QUESTION)


def test_commands_follow_the_variable(cells):
    cells("import ctxlab\nsession = ctxlab.Session(window=30_000)\n/say mine\n/fill 20%")
    assert cells.session.prompts[0].text == "mine" and cells.session.tokens >= 6_000


def test_someone_elses_session_is_left_alone(cells):
    assert "hello" in cells("session = 'a database'\n/new\n/say hello\n/rewind")
    assert cells.session == "a database"


def test_a_saved_session_goes_on(cells):
    cells(f"/policy sliding\n/say {FACT}\n/step 3\n/save my session.jsonl")
    before = cells.session
    cells('/new\n/load "my session.jsonl"')
    assert cells.session is not before and cells.session.trace == before.trace
    assert cells.session.policy.name == "sliding"
    cells("/step 3")
    assert len(cells.session.trace.calls) == 6


@pytest.fixture
def transcript(tmp_path):
    write_sample(tmp_path / "real.jsonl")
    return ctxlab.load(tmp_path / "real.jsonl")


def test_a_loaded_transcript_is_as_it_was_recorded(cells, transcript):
    cells("/load real.jsonl")
    end, session = transcript.view_at(len(transcript.events)), cells.session
    assert (session.view.blocks, session.tokens) == (end.blocks, end.tokens)
    assert session.trace.events[: len(transcript.events)] == transcript.events
    cells("/fork")
    assert cells.session.tokens == end.tokens


def test_real_transcripts_load_whole(cells, transcripts):
    for path in sorted(transcripts.glob("real/*/*.jsonl"))[::10]:
        trace = ctxlab.load(path)
        end = trace.view_at(len(trace.events))
        cells(f"/load {path}\n/context\n/fork")
        assert cells.session.view.blocks == [b for b in end.blocks if not is_blank(b.data)]
        assert cells.session.tokens == pytest.approx(end.tokens, rel=0.01)


def test_a_transcript_is_quoted_only_on_request(cells, transcript):
    cells("/load real.jsonl")
    prompt = cells.session.prompts[-1]
    words = " ".join(prompt.text.split()[:6])
    for command in ("/rewind", f"/show {prompt.id}", f"/ask {words}", "/clear\n/recall " + words):
        assert words not in cells(command) + cells.html
        assert "hidden" in cells.html
        assert words in cells(f"{command.splitlines()[-1]} --text")


def test_no_command_names_anything_of_a_transcript(cells, tmp_path):
    write_planted(tmp_path).rename("mine.jsonl")
    cells("/load mine.jsonl")
    blocks = [block.id for block in cells.session.trace.blocks.values()]
    cells("def broken(messages, *args, **kwargs): raise ValueError(str(messages))")
    seen = ""
    for line in (
        *("/load mine.jsonl", "/show", "/show summary", "/show notes", "/context", "/memory"),
        *(f"/show {block}" for block in blocks),
        *("/recall row of data", "/recall select", "/ask Which totals?", "/ask ledger", "/rewind"),
        *("/rewind 1", "/rewind undo", "/clear", "/say hi", "/clear", "/resume", "/resume 1"),
        *("/policy", "/window", "/wait 2h", "/step", "/fork", "/save copy", "/load copy", "/show"),
        *("/load mine.jsonl", "session.summarizer = broken", "/compact", "/model"),
    ):
        text, error = cells.attempt(line)
        seen += f"{text}{cells.html}{error}"
    assert "MCP tool" in seen and "raised ValueError" in seen
    assert canaries_in(seen) == set()


def test_text_stays_text(cells):
    shown = cells("/say <img src=x onerror=alert(1)> \x1b[2J\n/show\n/rewind\n/show 16")
    assert "<img" not in cells.html and "&lt;img" in cells.html
    assert "\x1b" not in shown


def test_help_has_every_command(cells):
    shown = cells("/help")
    assert all(f"\n{name} " in shown for name in COMMANDS)
    assert "100k" in cells("/help autocompact")


def test_the_manual_has_every_command():
    manual = (Path(__file__).parents[2] / "docs" / "kernel.md").read_text(encoding="utf-8")
    usages = [command.usage.replace("|", "\\|") for command in COMMANDS.values()]
    assert [usage for usage in usages if f"`{usage}`" not in manual] == []


@pytest.mark.parametrize(
    ("line", "sentence"),
    [
        ("/compcat now", "There is no command /compcat; did you mean /compact?"),
        ("/zzz", "There is no command /zzz; /help lists them."),
        ("/run shpo", "There is no scenario 'shpo'; did you mean shop?"),
        ("/policy flood slidign", "There is no policy 'slidign'; did you mean sliding?"),
        ("/say", "There is nothing to say; the usage is /say TEXT."),
        ("/step -1", "'-1' is not a count, such as 3; the usage is /step [N]."),
        ("/step 5000", "One command makes 2,000 calls at most; the usage is /step [N]."),
        ("/fill 0.5%", "0.5% is not between 1% and 100%; the usage is /fill [PERCENT]."),
        ("/wait 10", "'10' is not a time, such as 30s, 10m or 2h; the usage is /wait TIME."),
        ("/rewind 0", "There is no prompt 0; the context holds 1."),
        ("/clear all", "/clear takes nothing after its name."),
        ("/show 999", "The log has no block 999."),
        ("/rewind undo", "There is no rewind to undo."),
        ("/resume", "There is no earlier conversation to resume."),
        ("/step5", "There is no command /step5; did you mean /step?"),
        ("/show sumary", "There is no text called 'sumary'; did you mean summary?"),
        ("/save a --force", "There is no option --force; the usage is /save FILE [--overwrite]."),
        ("/back", "There is no session before this one."),
        ("/load nowhere.jsonl", "nowhere.jsonl does not exist."),
    ],
)
def test_bad_input_gets_one_sentence_and_changes_nothing(cells, line, sentence):
    cells("/say one")
    before = cells.session.trace
    assert cells.error(line) == sentence
    assert cells.session.trace == before


def test_an_interrupt_ends_the_call_under_way_and_loses_nothing(cells):
    def interrupt(event):
        if isinstance(event, Called) and len(cells.session.trace.calls) == 7:
            signal.raise_signal(signal.SIGINT)

    cells("/run shop 1")
    cells.session.watchers.append(interrupt)
    assert cells.error("/step 100").startswith("Interrupted")
    assert len(cells.session.trace.calls) == 7
    whole = ctxlab.run("shop")
    cells(f"/step {len(whole.calls) - 7}")
    assert cells.session.trace == whole


def test_a_second_interrupt_stops_a_stage_that_never_ends(cells):
    def stuck(turn):
        while True:
            signal.raise_signal(signal.SIGINT)

    cells.session.configure(policy=cells.session.policy.replace(stages=[stuck]))
    assert cells.error("/step").startswith("Interrupted")
    cells("/policy flood\n/step 3")
    assert_valid(cells.session.request()["messages"])


def test_compacting_an_empty_session_leaves_no_failure_in_its_log(cells):
    steps = len(cells.session.trace.events)
    assert "nothing new to summarise" in cells("/compact")
    assert len(cells.session.trace.events) == steps


def test_compact_explains_a_gauge_that_differs_from_its_own_figure(cells):
    shown = cells("/step 10\n/memory add Use British English.\n/compact")
    assert f"were read again, for a total of {cells.session.tokens:,}" in shown


def test_context_gives_a_transcripts_system_prompt_and_tools_as_one(cells, tmp_path):
    shown = cells(f"/load {write_sample(tmp_path / 'sample.jsonl')}\n/context")
    assert "System prompt and tools" in shown and not re.search(r"Tools +0", shown)


def test_the_lab_names_each_policy_that_the_session_ran_under(cells):
    cells("/policy claude-code\n/step 2")
    assert "Run under the “claude-code” policy" in scene_of(cells.session.trace).subtitle
    cells("/policy sliding")
    subtitle = scene_of(cells.session.trace).subtitle
    assert "Now under the “sliding” policy, and earlier under “claude-code”" in subtitle


def test_the_lab_follows_what_was_said_beside_the_scripts_facts(cells):
    cells(f"/say {FACT}\n/say {FACT}\n/step 3")
    texts = [fact.text for fact in cells.session.trace.facts]
    assert texts.count(FACT) == 1 < len(texts)


def test_show_says_what_the_context_has_of_a_block(cells):
    cells("/step 18")
    thinned = next(block for block in cells.session.view.blocks if block.replaces is not None)
    assert f"only a shortened copy, of {thinned.tokens:,}" in cells(f"/show {thinned.replaces}")
    assert "It has left the context" in cells(f"/clear\n/show {thinned.replaces}")


def test_a_loaded_transcript_is_continued_only_once_something_is_done(cells, tmp_path):
    assert "at which it compacted" in cells(f"/load {write_sample(tmp_path / 'sample.jsonl')}")
    assert "continued" not in scene_of(cells.session.trace).subtitle
    cells("/say hello")
    assert "continued" in scene_of(cells.session.trace).subtitle


def test_following_waits_advice_leads_to_an_idle_compaction(cells):
    advice = cells("/step\n/wait 2h")
    assert "/window 300k, /cache 1h, /fill 70%, /wait 1h" in " ".join(advice.split())
    assert "Compacted" in cells("/window 300k\n/cache 1h\n/fill 70%\n/wait 1h")


def test_a_gate_is_named_by_the_policy_that_its_request_met(cells):
    cells("/step 2\n/policy claude-code\n/step 2")
    first, *_, last = requests_of(cells.session.trace)
    assert (first.gates[0].name, last.gates[0].name) == ("Micro-compaction", "Cut on arrival")


def test_a_second_compact_is_harmless(cells):
    shown = cells("/fill\n/compact\n/compact\n/say still here")
    assert "nothing new to summarise" in shown and "Added as block" in shown
    assert not [event for event in cells.session.trace.events if isinstance(event, Failed)]


def test_a_fork_does_not_save_over_the_original(cells, tmp_path):
    cells(f"/step 2\n/save {tmp_path}/a.jsonl\n/fork\n/say an experiment only")
    with pytest.raises(Exception, match="You are in a fork"):
        cells(f"/save {tmp_path}/a.jsonl")
    cells(f"/save {tmp_path}/b.jsonl\n/step\n/save {tmp_path}/b.jsonl")
    assert "Saved" in cells(f"/back\n/step\n/save {tmp_path}/a.jsonl")


@pytest.mark.parametrize("name", ["flood", "claude-code"])
def test_a_percentage_is_of_the_whole_window(cells, name):
    cells(f"/window 200k\n/policy {name} 50%")
    assert cells.session.limits.compact_at == 100_000


@pytest.mark.parametrize(
    ("setup", "is_cached"),
    [
        ("/fill 30%\n/wait 20m\n/cache 1h", False),
        ("/cache off\n/fill 30%\n/cache 1h", False),
        ("/cache 1h\n/fill 30%\n/cache 5m\n/wait 10m", True),
        ("/fill 30%\n/save cached.jsonl\n/load cached.jsonl", True),
        ("/fill 10%", False),
        ("/fill 30%\n/clear", False),
    ],
)
def test_wait_says_what_the_next_call_then_finds_in_the_cache(cells, setup, is_cached):
    cells(setup)
    said = re.search(r"left, for the first ([\d,]+) tokens", cells("/wait 1m"))
    cells("/step")
    read = cells.session.trace.calls[-1].usage.cache_read_input_tokens
    assert (read > 0) == is_cached
    assert read == (int(said[1].replace(",", "")) if said else 0)


def test_a_moved_line_is_saved_as_data(cells):
    assert "code" not in cells("/policy claude-code 50%\n/save line.jsonl").replace(
        "claude-code", ""
    )
    cells("/new\n/load line.jsonl")
    assert cells.session.limits.compact_at == 12_000


def test_a_script_s_own_clear_is_reported(cells):
    assert "The script typed /clear" in cells("/run memory")
    assert "tea shop" not in cells.session.about.title
    assert "The script typed" not in cells("/clear")


def test_what_makes_the_script_go_on_is_no_prompt_of_the_user_s(cells):
    cells("/step 3\n/clear\n/step")
    assert cells.session.prompts == []


def test_recall_finds_what_only_an_earlier_summary_said(cells):
    cells("texts = iter(['The heron plan has nine phases.', 'Work goes on.'])")
    cells("session.summarizer = lambda messages, budget, instructions: next(texts)")
    cells("/step 10\n/compact\n/step 10\n/compact")
    assert "> The heron plan has nine phases." in cells("/recall heron phases")


def test_save_never_replaces_a_transcript(cells, tmp_path):
    write_sample(path := tmp_path / "mine.jsonl")
    before = path.read_bytes()
    _, error = cells.attempt(f"/load {path}\n/save {path} --overwrite")
    assert "is a transcript" in str(error) and path.read_bytes() == before


def test_ask_tells_a_line_from_the_copy_that_outlasted_it(cells):
    shown = cells(f"/say {FACT}\n/step 9\n/compact\n/clear\n{QUESTION}")
    assert "It came in your prompt" in shown and "last copy left with /clear" in " ".join(
        shown.split()
    )


def test_step_tells_of_a_compaction_before_the_call_that_followed_it(cells):
    cells("/step 40\n/window 8k")
    shown = cells("/step 2")
    assert shown.count("Compacted:") == 1 and shown.index("Compacted:") < shown.index("result:")


@pytest.mark.parametrize("joint", ["; the", ", and the"])
@pytest.mark.parametrize("then", ["", "/fill\n/compact\n"])
def test_a_correction_of_one_half_of_a_sentence_leaves_the_other(cells, joint, then):
    cells(f"/say Never run migrations against db-2{joint} pool size must stay at 12.")
    cells(f"/say Correction: the pool size is now 30, not 12.\n{then}")
    assert "Correction" not in cells("/ask Never run migrations against db-2")
    assert "is now 30" in cells("/ask What is the pool size?")


def test_context_gives_what_a_file_does_not_show_a_row_of_its_own(cells, transcripts):
    path = next(transcripts.glob("varied/*/53de4029*.jsonl"))
    shown = cells(f"/load {path}\n/context")
    assert re.search(r"Messages +4,657", shown) and re.search(r"not saved +22,406", shown)


def test_ask_points_to_a_line_of_claude_md_that_has_not_been_read_yet(cells):
    cells("/step 3\n/memory add Use pnpm, not npm")
    assert "next compaction or /clear:\n    > Use pnpm, not npm" in cells("/ask Do we use pnpm?")
    cells("/clear")
    assert "next compaction" not in cells("/ask Do we use pnpm?")


def test_compact_says_how_it_read_its_instructions(cells):
    shown = cells("/step 12\n/compact keep the tax rates and drop the test output")
    assert "to keep, and matched by words: “keep the tax rates”" in shown
    assert "to drop, and matched by words: “drop the test output”" in shown


def test_the_nearest_line_is_taken_by_what_took_its_last_copy(cells):
    question = "/ask who approves large chargebacks?"
    cells("/say Chargebacks above 900 EUR need approval from Priya.\n/fill\n/compact")
    assert "The nearest is from the summary" in cells(question)
    cells("/clear")
    assert "Its last copy left with /clear" in cells(question).replace("\n", " ")


def test_recall_marks_a_line_that_has_only_some_of_the_words(cells):
    cells("/say The heron flag is on.\n/clear")
    assert "only some" not in cells("/recall heron flags")
    assert "only some of the words" in cells("/recall heron nest")


@pytest.mark.parametrize("detour", ["/rewind 2\n/rewind undo", "/clear\n/resume"])
def test_going_away_and_back_keeps_the_cache_and_leaves_no_row_behind(cells, detour):
    start = "/new\n/step 10\n/say Drop the rows with negative tenure.\n/step 2"
    cells(f"{start}\n/step")
    straight = cells.session.trace.calls[-1].usage
    cells(start)
    cached = scene_of(cells.session.trace).steps[-1].cached
    cells(detour)
    scene = scene_of(cells.session.trace)
    assert scene.steps[-1].cached == cached > 0
    here = {block.id for block in cells.session.view.blocks}
    left = [row for row in scene.rows if row.fate and row.id in here]
    assert left and all(row.back for row in left)
    cells("/step")
    assert cells.session.trace.calls[-1].usage == straight


def test_a_share_may_be_typed_as_a_fraction(cells):
    assert cells("/policy 0.6") == cells("/policy 60%")


def test_my_name_is_not_a_name_in_some_data(cells):
    cells("/say My name is Minh.\n/fill\n/compact")
    assert "> My name is Minh." in cells("/ask What is my name?")


def test_a_line_that_a_summary_copied_came_in_its_first_block(cells):
    cells("/fill\n/compact\n/clear")
    assert "It came in a result of Read" in cells("/ask How many cents is Rooibos 250 g?")


def test_a_policy_that_drops_rounds_has_no_compaction_line(cells):
    assert "dropping line" in cells("/policy sliding\n/step 2")
    assert scene_of(cells.session.trace).lines_at(10**6)[-1].name == "Dropping"


@pytest.mark.parametrize("detour", ["/clear\n/resume", "/say Wait.\n/rewind 1\n/rewind undo"])
def test_going_back_finds_the_notes_as_they_were(cells, detour):
    cells("/step 14")
    notes = cells.session.conversation.history.notes
    cells(detour)
    assert notes and cells.session.conversation.history.notes == notes


def test_clear_gives_the_size_that_the_lab_shows_and_then_the_new_total(cells):
    shown = cells("/step 3\n/memory add Run it with eight cores\n/clear")
    mark = scene_of(cells.session.trace).marks[-1]
    assert f"→ {mark.after:,} tokens" in shown and f"total of {cells.session.tokens:,}" in shown


def test_a_command_with_the_help_flag_only_explains_itself(cells):
    cells("/step 12")
    assert cells("/compact --help") == cells("/help compact")
    assert not cells.session.trace.compactions


def test_a_summary_that_was_taken_back_is_not_shown_as_the_present_one(cells):
    cells("/fill\n/compact\n/say Call it the Zebra guide.\n/step 6\n/say And this.")
    cells(f"/rewind {len(cells.session.prompts)} up-to\n/rewind undo")
    shown = cells("/show summary")
    assert "The summary of compaction 1:" in shown and "Zebra" not in shown
    scene = scene_of(cells.session.trace)
    subtitles = [compaction_of(scene, mark.step).subtitle for mark in scene.compactions]
    assert ["left this summary behind" in each for each in subtitles] == [False, True]
    assert "not in the context now" in cells("/clear\n/show summary")


def test_a_moved_claude_md_is_not_shown_as_tokens_that_were_freed(cells):
    cells("/policy claude-code\n/step 3\n/policy flood")
    scene = scene_of(cells.session.trace)
    assert scene.steps[-1].title == "CLAUDE.md moved"
    assert not any(row.fate for row in scene.rows)


def test_resume_says_why_the_conversation_has_another_size(cells):
    cells("/say hi")
    then = cells.session.tokens
    assert "It held" not in cells("/clear\n/resume")
    shown = cells("/memory add Run it with eight cores\n/clear\n/resume")
    assert f"It held {then:,} tokens then" in shown and cells.session.tokens > then


def test_the_policy_and_the_auto_compact_window_name_their_lines(cells):
    assert "compaction line at 20,040 and its blocking line at 21,240" in cells("/policy")
    shown = cells("/window 200k\n/policy claude-code\n/autocompact 130k")
    assert "The compaction line is below that, at 97,000" in shown


def test_wait_says_that_the_last_call_was_too_small_to_cache(cells):
    cells("/step 1\n/say " + "a long remark, " * 800)
    assert "The last call was under the 4,096 tokens" in cells("/wait 1m")


def test_ask_shows_the_corrected_line_also_when_the_correction_matches_best(cells):
    cells("/say The pool size is 17.\n/say The pool size is in the wiki too.")
    assert "seems to correct" not in cells("/ask what is the pool size?")
    cells("/new\n/say The pool size is 17.\n/say Correction: the pool size is 12 now.")
    _, earlier = cells("/ask what is the pool size?").split("seems to correct")
    assert "The pool size is 17." in earlier


def test_ask_says_when_the_keyless_summariser_kept_the_line(cells):
    cells("/say The locker code is 4711.")
    assert "Lesson 2" not in cells("/ask what is the locker code?")
    cells("/fill\n/compact")
    assert "Lesson 2" in cells("/ask what is the locker code?")


def test_a_prefix_too_small_for_the_cache_is_not_drawn_as_cached(cells):
    assert "held nothing of this context" in cells("/fill\n/compact\n/wait 1m")
    assert scene_of(cells.session.trace).steps[-1].cached == 0
