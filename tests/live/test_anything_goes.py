"""Random replies, faults, hooks and commands in any order: the strict server finds no flaw."""

import random
from contextlib import suppress

import pytest

import ctxlab
from ctxlab.agent import Workspace
from ctxlab.core.view import View
from ctxlab.memory import Hooks
from tests.support.api_server import ApiServer, Reply, Status, thinking, tool_use
from tests.support.api_strict import blocks_of
from tests.support.builder import RULE, TOOLS, model_function
from tests.support.conversations import image, prose, result, user

WAIT = {"type": "wait_20261101", "name": "wait"}
FALLBACK = {"type": "fallback", "from": {"model": "a"}, "to": {"model": "b"}}
FILES = {
    "CLAUDE.md": "Use cents.",
    "a.py": "x = 1",
    "sub/b.py": "y = 2",
    "sub/CLAUDE.md": "No floats.",
}


def model_of(api, pick):
    usual, numbers = api.answer, iter(range(10**6))

    def found(id_):
        return {"type": "web_search_tool_result", "tool_use_id": id_, "content": []}

    def read(**more):
        return {**tool_use("query", file_path=pick.choice(["a.py", "sub/b.py"])), **more}

    def from_code(id_):
        return read(caller={"type": "code_execution_20260120", "tool_id": id_})

    def answer(body):
        if "Call no tool" in str(body["messages"][-2:]):
            return usual(body)
        blocks = [block for message in body["messages"] for block in blocks_of(message)]
        done = {block.get("tool_use_id") for block in blocks}
        going = [b["id"] for b in blocks if b["type"] == "server_tool_use" and b["id"] not in done]
        words = prose(pick.choice([5, 200]), pick.random())
        if going:
            return pick.choice([[found(going[0]), thinking(), words], [from_code(going[0])]])
        use = {"type": "server_tool_use", "id": f"srv_{next(numbers)}", "name": "s", "input": {}}
        return pick.choice(
            [
                *[[thinking(), words, read(), read()]] * 5,
                [thinking(), words],
                [use, found(use["id"]), thinking(), words],
                [thinking(), use, read()],
                [thinking(), use, from_code(use["id"])],
                [thinking(), read(), FALLBACK, thinking(), read()],
                Reply([thinking(), use], "pause_turn"),
                Reply([words, thinking(), use], "max_tokens"),
                Reply([thinking(), use, read()], "max_tokens"),
                Reply([thinking(), read()], "max_tokens"),
                Reply([thinking()], "max_tokens"),
                Reply([], "refusal"),
                Status(529),
            ]
        )

    return answer


class Player:
    def __init__(self, seed, api, folder):
        self.pick = pick = random.Random(seed)
        self.model, self.folder, self.running = model_function(api), folder, []
        api.limit, api.answer = 12_000, model_of(api, pick)
        self.code = {
            "project": ctxlab.Project(
                Workspace(FILES), hooks=Hooks(session_start=[lambda _: "Branch: main"])
            ),
            "summarizer": pick.choice([None, "model"]),
            "note_taker": pick.choice([None, None, "model"]),
            "clock": ctxlab.Clock(),
        }
        self.session = ctxlab.Session(
            pick.choice(["claude-opus-5", "claude-opus-5-5"]),
            tools=[*TOOLS, WAIT],
            policy=pick.choice(["flood", "flood", "claude-code", "sliding"]),
            window=pick.choice([12_000, None]),
            thinking={"type": "adaptive"},
            **self.code,
        )
        self.session.append(user(RULE))

    def call(self):
        session, pick = self.session, self.pick
        session.ask(self.model)
        if pick.random() < 0.15:
            self.speak()  # before the results have come
        for call in session.open_calls[: pick.choice([2, 2, 2, 1, 0])]:
            answer = result(call, prose(pick.choice([20, 500, 3_000]), pick.random()))
            if "caller" not in call and pick.random() < 0.1:
                answer["status"] = "running"
                self.running.append(call)
            session.append(user(answer), pin=pick.random() < 0.01 and len(str(answer)) < 500)

    def speak(self):
        session, pick, pin = self.session, self.pick, self.pick.random() < 0.1
        moves = [
            lambda: session.append(user(prose(40, pick.random())), pin=pin),
            lambda: session.append(user("Look.", image(200, 200))),
            lambda: session.append({"role": "system", "content": "Be brief."}, pin=pin),
            lambda: session.inject("It is Tuesday."),
            lambda: self.running and session.append(user(result(self.running.pop(), "Done."))),
        ]
        pick.choice(moves)()

    def command(self):
        session, pick = self.session, self.pick
        how = pick.choice(["restore", "summarize-from", "summarize-up-to"])
        moves = [
            session.compact,
            lambda: session.rewind(pick.choice([0, -1]), how),
            session.clear,
            session.resume,
            lambda: session.configure(policy=pick.choice(["flood", "claude-code"])),
            lambda: setattr(self, "session", session.fork()),
            self.reopen,
        ]
        pick.choice(moves)()

    def reopen(self):
        path = self.folder / "saved.jsonl"
        self.session.save(path, overwrite=True)
        assert ctxlab.load(path) == self.session.trace
        if self.pick.random() < 0.5:
            path.write_bytes(path.read_bytes()[: -self.pick.randint(1, 2_000)])
        self.session = ctxlab.Session.open(path, **self.code)


@pytest.mark.filterwarnings("ignore:.*the last change was")  # `reopen` tears the file
@pytest.mark.parametrize("seed", range(20))
def test_no_request_is_malformed(seed, tmp_path):
    with ApiServer() as api:
        player = Player(seed, api, tmp_path)
        for _ in range(90):
            move = player.pick.choices([player.call, player.speak, player.command], [7, 2, 1])[0]
            with suppress(RuntimeError):  # the server's own faults
                try:
                    move()
                except ctxlab.CtxlabError as error:
                    assert "would refuse" not in str(error)
            assert api.invalid == []
    session = player.session
    assert len(api.replies) > 25
    assert View(session.trace.events).blocks == session.view.blocks
    context = [*session.view.setup.head, *session.view.blocks, *session.conversation.history.held]
    assert sum("Use cents." in block.text for block in context) == 1
