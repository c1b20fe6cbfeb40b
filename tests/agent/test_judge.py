import pytest

from ctxlab.agent import Agent, MemoryJudge, open_session
from ctxlab.agent.judge import judge
from ctxlab.memory import Project

KNOWN = {
    "comments": "From now on, write detailed comments in the code.",
    "freeze": "The release freeze starts on 12 March.",
}


@pytest.mark.parametrize(
    ("sentence", "action", "name"),
    [
        ("I’m a nurse.", "write", "user_nurse"),
        ("Never commit secrets.", "write", "feedback_commit_secrets"),
        ("Always write tests.", "write", "feedback_write_tests"),
        ("Never deploy in the release freeze.", "write", "feedback_deploy_release_freeze"),
        ("Dashboards live at https://example.org.", "write", "reference_dashboards_live_https"),
        ("I prefer short comments in the code.", "update", "comments"),
        ("The release freeze is now 2 April.", "update", "freeze"),
        ("Forget the freeze.", "delete", "freeze"),
        ("I no longer want detailed comments.", "delete", "comments"),
        ("We no longer sell coffee.", "skip", ""),
        ("The release freeze starts on 12 March.", "skip", ""),
        ("Always use port 9 for now.", "skip", ""),
        ("My password is always hunter2.", "skip", ""),
        ("Fix the typo.", "skip", ""),
    ],
)
def test_verdicts(sentence, action, name):
    verdict = judge(sentence, KNOWN)
    assert (verdict.action, verdict.name) == (action, name)


@pytest.mark.parametrize("policy", ["flood", "claude-code"])
def test_a_later_session_corrects_what_an_earlier_one_saved(tmp_path, policy):
    def say(text):
        session = open_session(Project(memory=tmp_path), policy=policy)
        return Agent(session, MemoryJudge()).run(text)

    say("The launch party is on Monday. Thanks.")
    assert say("The launch party is on Friday.").endswith("was updated.")
    assert say("When is the launch?").endswith("The launch party is on Friday.")


def test_a_very_long_word_still_makes_a_valid_name():
    project = Project()
    Agent(open_session(project), MemoryJudge()).run(f"Always say {'茶' * 400}.")
    assert len(project.memory.names()) == 1
