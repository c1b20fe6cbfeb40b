"""The API's rules for a Messages array, written apart from the package's own check of them."""


def assert_valid(messages, paused=False):
    assert messages, "no messages"
    assert messages[0]["role"] == "user"
    assert paused or messages[-1]["role"] != "assistant", "prefill"
    seen, waiting = set(), []
    for before, message in zip([None, *messages], messages, strict=False):
        assert message["role"] in ("user", "assistant", "system")
        assert before is None or before["role"] != message["role"]
        blocks = message["content"]
        assert blocks, "empty message"
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        assert sorted(results) == sorted(waiting), "calls and results do not match"
        assert all(block["type"] == "tool_result" for block in blocks[: len(results)])
        assert all(block["text"].strip() for block in blocks if block["type"] == "text")
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        assert not seen & set(waiting), "a tool_use id is repeated"
        seen.update(waiting)
    assert not waiting, "a call has no result"
