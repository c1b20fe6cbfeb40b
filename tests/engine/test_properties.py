"""Seeded random conversations, under every policy and in windows from 20K to 1M."""

import hashlib
import json
import random

import pytest

import ctxlab
from ctxlab.core.blocks import total
from ctxlab.core.events import Blocked, Compacted, Edited
from ctxlab.core.view import View
from ctxlab.policy import PRESETS
from tests.support.api_rules import assert_valid
from tests.support.conversations import (
    assistant,
    call,
    image,
    prose,
    result,
    thinking,
    too_long,
    user,
)

CASES = [(policy, 20_000, seed) for policy in PRESETS for seed in range(6)]
CASES += [(policy, window, 7) for policy in PRESETS for window in (50_000, 100_000, 200_000)]
CASES += [("flood", 1_000_000, 8), ("claude-code", 1_000_000, 9)]


def fingerprint(block):
    return json.dumps({key: block[key] for key in block if key != "cache_control"})[:300]


def signature_after(messages):
    """What the API signs a thinking block over: all that came before it."""
    digest = hashlib.sha256()
    for message in messages:
        for block in message["content"]:
            if block["type"] == "thinking":
                assert block["signature"] == digest.hexdigest(), "a stale thinking signature"
            digest.update(fingerprint(block).encode())
    return digest.hexdigest()


class RandomConversation:
    def __init__(self, policy, window, seed):
        self.dice, self.window, self.given, self.count = random.Random(seed), window, [], 0
        system = prose(self.dice.choice([20, window // 20, window // 5]))
        self.session = ctxlab.Session(
            "claude-opus-5-5", system=system, policy=policy, window=window, clock=ctxlab.Clock()
        )

    def words(self):
        share = self.dice.choices([0.0005, 0.005, 0.03, 0.12, 1.1], [30, 30, 30, 6, 0.6])[0]
        return prose(1 + int(self.window * share * self.dice.random()), self.dice.random())

    def append(self, message):
        self.session.append(message, pin=self.dice.random() < 0.005)
        self.given += message["content"]

    def reply(self, request):
        self.count += 1
        uses = [call(id=f"t{self.count}_{n}") for n in range(self.dice.choice([0, 1, 1, 1, 3]))]
        thought = [thinking(signature_after(request["messages"]))] * (self.dice.random() < 0.5)
        message = assistant(*thought, self.words()[: self.window], *uses)
        usage = {"input_tokens": int(self.session.tokens * self.dice.uniform(0.97, 1.04))}
        self.session.record({**message, "usage": usage} if self.dice.random() < 0.5 else message)
        self.given += message["content"]
        return uses

    def turn(self):
        session = self.session
        try:
            request = session.request()
        except ctxlab.ContextFull as error:
            assert f"{session.limits.block_at:,}" in str(error)
            return self.append(user("Carry on."))
        assert_valid(request["messages"])
        signature_after(request["messages"])
        if session.policy.name != "none":
            assert session.tokens < session.limits.block_at
            assert session.tokens + request["max_tokens"] <= session.limits.window
        if self.dice.random() < 0.03:
            return session.recover(too_long(session.tokens, self.window))
        uses = self.reply(request)
        if uses and self.dice.random() < 0.95:
            for use in self.dice.sample(uses, len(uses)):
                self.append(user(result(use, self.words())))
        if not uses or self.dice.random() < 0.1:
            self.append(user(self.words(), *[image()] * (self.dice.random() < 0.2)))
        return self.command()

    def command(self):
        roll = self.dice.random()
        try:
            if roll < 0.01:
                self.session.compact()
            elif roll < 0.04:
                how = self.dice.choice(["restore", "summarize-from", "summarize-up-to"])
                self.session.rewind(self.dice.choice([0, -1]), how)
                self.append(user("Try it another way."))
        except ctxlab.CtxlabError:
            pass

    def run(self, turns):
        self.append(user("Audit the shop."))
        for _ in range(turns):
            self.turn()
        return self.session.trace


@pytest.mark.parametrize(("policy", "window", "seed"), CASES)
def test_every_request_is_valid_and_fits_and_the_log_loses_nothing(policy, window, seed):
    conversation = RandomConversation(policy, window, seed)
    trace = conversation.run(turns=70 if window < 1_000_000 else 45)

    logged = {json.dumps(block.data) for block in trace.blocks.values()}
    assert all(json.dumps(block) in logged for block in conversation.given)
    view = View()
    for event in trace.events:
        before = view.tokens
        view.apply(event)
        assert view.block_tokens == total(view.blocks)
        if isinstance(event, Edited):
            assert (event.tokens_before, event.tokens_after) == (before, view.tokens)
        if isinstance(event, Compacted):
            assert event.tokens_after < event.tokens_before
    assert view.messages() == conversation.session.view.messages()
    if policy in ("flood", "claude-code"):
        assert sum(isinstance(event, Blocked) for event in trace.events) <= 5


@pytest.mark.parametrize("policy", PRESETS)
def test_the_same_input_gives_the_same_trace(policy):
    first, second = (RandomConversation(policy, 20_000, 11).run(turns=60) for _ in range(2))
    assert first == second
