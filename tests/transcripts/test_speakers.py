"""Only what the user typed is a prompt."""

import pytest

from tests.support.transcript import Transcript, short_session, use

COMMAND = "<command-name>/fix</command-name>\n<command-args>{}</command-args>"
REJECTED = (
    "The user doesn't want to proceed with this tool use. It was rejected. "
    "To tell you how to proceed, the user said:\n"
)


def last_block(t, tmp_path):
    return [*t.load(tmp_path).blocks.values()][-1]


@pytest.mark.parametrize(
    ("content", "flags", "kind", "origin"),
    [
        ("<b>Use</b> tabs", {}, "prompt", ""),
        ("Yes", {"origin": {"kind": "human"}, "promptSource": "queued"}, "prompt", ""),
        (COMMAND.format("issue 7"), {}, "prompt", ""),
        (COMMAND.format(""), {}, "injected", "command"),
        ("<local-command-stdout>ok</local-command-stdout>", {}, "injected", "command"),
        ("<bash-stdout>ok</bash-stdout>", {}, "injected", "command"),
        ("What the command expands to", {"isMeta": True}, "injected", "command"),
        ("Base directory for this skill: /s/x", {"isMeta": True}, "injected", "skill"),
        ("<task-notification>done</task-notification>", {}, "injected", "agent"),
        ("Done.", {"origin": {"kind": "task-notification"}}, "injected", "agent"),
        ("<ide_opened_file>a.py</ide_opened_file>", {}, "injected", "reminder"),
        ("[Request interrupted by user]", {}, "injected", "reminder"),
        ("Implement the following plan: x", {"planContent": "x"}, "injected", "plan"),
    ],
)
def test_rows_in_the_users_role(tmp_path, content, flags, kind, origin):
    t = short_session()
    t.user(content, **flags)
    block = last_block(t, tmp_path)
    assert (block.text, block.kind, block.origin) == (content, kind, origin)


@pytest.mark.parametrize(
    ("attachment", "kind", "origin", "text"),
    [
        ({"type": "queued_command", "prompt": "Also, no"}, "prompt", "", "Also, no"),
        (
            {"type": "queued_command", "prompt": "x", "commandMode": "task"},
            "injected",
            "agent",
            "x",
        ),
        ({"type": "hook_additional_context", "content": ["a", "b"]}, "injected", "hook", "a\nb"),
        ({"type": "hook_success", "hookEvent": "Stop", "content": "x"}, "reply", "", "Fixed."),
        ({"type": "prompt_snapshot", "systemPrompt": ["x"]}, "reply", "", "Fixed."),
    ],
)
def test_attachments(tmp_path, attachment, kind, origin, text):
    t = short_session()
    t.row("attachment", attachment=attachment)
    block = last_block(t, tmp_path)
    assert (block.kind, block.origin, block.text) == (kind, origin, text)


@pytest.mark.parametrize("system_turns", [True, False])
def test_a_rendered_attachment_is_a_system_message_only_where_they_are_sent(tmp_path, system_turns):
    t = Transcript()
    rendered = {"rendered": [{"content": "Today is Monday."}], "renderedRole": "system"}
    t.row("attachment", attachment={"type": "date"}, **rendered)
    t.user("go")
    t.reply("ok", 20_000)
    t.row("attachment", attachment={"type": "prompt_snapshot", "systemTurns": system_turns})
    roles = [message["role"] for message in t.load(tmp_path).calls[0].messages]
    assert roles == (["user", "system"] if system_turns else ["user"])


@pytest.mark.parametrize(
    ("content", "outcome", "words"),
    [
        (REJECTED + "do it in\nanother PR", "Error", "do it in\nanother PR"),
        ('User has answered your questions: "A?"="yes", "B?"="no". Go on.', None, "yes\nno"),
        ("Worded in some new way.", {"answers": {"A?": 'say "hi"'}}, 'say "hi"'),
        ("notes.txt: " + REJECTED + "a file that quotes one", None, ""),
    ],
)
def test_the_users_words_inside_a_result(tmp_path, content, outcome, words):
    t = short_session()
    t.reply(use("t2", "AskUserQuestion"), 21_200)
    t.result("t2", content, toolUseResult=outcome)
    assert last_block(t, tmp_path).user_words == words


def test_an_mcp_tools_answers_field_is_not_the_users(tmp_path):
    t = short_session()
    t.reply(use("t2", "mcp__quiz__grade"), 21_200)
    t.result("t2", "Graded.", toolUseResult={"answers": {"A?": "Use force."}})
    assert last_block(t, tmp_path).user_words == ""


def test_a_sub_agents_task_is_its_parents_words(tmp_path):
    t = Transcript(isSidechain=True)
    t.user("Audit the totals")
    t.reply("ok", 9_000)
    trace = t.load(tmp_path)
    assert (trace.calls[0].blocks[-1].origin, trace.about.title) == ("agent", "Audit the totals")
