"""What the local API server refuses in a request's body, as the API does."""

FIELDS = {
    *("model", "max_tokens", "messages", "system", "tools", "tool_choice", "thinking", "stream"),
    *("cache_control", "metadata", "output_config", "stop_sequences", "service_tier", "container"),
    *("context_management", "mcp_servers", "fallbacks"),
}


class Invalid(Exception):
    pass


def need(condition, otherwise):
    if not condition:
        raise Invalid(otherwise)


def blocks_of(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def is_thinking(block):
    return block.get("type") in ("thinking", "redacted_thinking")


def markers_of(block):
    """The lifetime of each marker on a block, or inside it."""
    inner = block["content"] if isinstance(block.get("content"), list) else []
    found = [each["cache_control"] for each in (*inner, block) if each.get("cache_control")]
    return [marker.get("ttl", "5m") for marker in found]


def all_markers(body):
    system = blocks_of({"content": body.get("system") or []})
    messages = [block for message in body["messages"] for block in blocks_of(message)]
    marked = [*body.get("tools", ()), *system, *messages]
    return [lifetime for block in marked for lifetime in markers_of(block)]


def unmarked(value):
    if isinstance(value, list):
        return [unmarked(item) for item in value]
    if isinstance(value, dict):
        kept = {k: v for k, v in value.items() if k != "cache_control" and v is not None}
        return {key: unmarked(item) for key, item in kept.items()}
    return value


def check(body):
    need(body.keys() <= FIELDS, f"{sorted(body.keys() - FIELDS)}: Extra inputs are not permitted")
    need(body["max_tokens"] >= 1, "max_tokens: must be at least 1")
    if (budget := body.get("thinking", {}).get("budget_tokens")) is not None:
        need(budget >= 1_024, "thinking.budget_tokens: must be at least 1024")
        need(budget < body["max_tokens"], "`max_tokens` must be greater than the thinking budget")
    _check_markers(body)
    _check_messages(_joined(body["messages"]))


def _check_markers(body):
    lifetimes = all_markers(body)
    if automatic := body.get("cache_control"):
        last = markers_of(blocks_of(body["messages"][-1])[-1])[-1:]
        lifetime = automatic.get("ttl", "5m")
        need(last in ([], [lifetime]), "the last block's ttl differs from the top-level one")
        lifetimes += [] if last else [lifetime]
    need(len(lifetimes) <= 4, f"At most 4 blocks may have cache_control. Found {len(lifetimes)}.")
    need(lifetimes == sorted(lifetimes), "a ttl='1h' marker must not come after a ttl='5m' one")
    for tool in body.get("tools", ()):
        need(not (tool.get("defer_loading") and markers_of(tool)), "a deferred tool has a marker")


def _joined(messages):
    """Neighbours of one role are read as one message."""
    joined = []
    for message in messages:
        need(message["role"] in ("user", "assistant", "system"), "unexpected role")
        need(message["content"], "all messages must have non-empty content")
        if joined and joined[-1][0] == message["role"]:
            joined[-1][1].extend(blocks_of(message))
        else:
            joined.append((message["role"], list(blocks_of(message))))
    return joined


def _check_messages(messages):
    need(messages and messages[0][0] == "user", "the first message must be the user's")
    seen, waiting, on_server = set(), [], set()
    for at, (role, blocks) in enumerate(messages):
        for block in blocks:
            _check_block(block)
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        need(sorted(results) == sorted(waiting), "tool_use and tool_result ids do not match")
        leading = blocks[: len(results)]
        need(all(b["type"] == "tool_result" for b in leading), "tool_result blocks must be first")
        need(results or not on_server or role == "assistant", "a server tool has no result")
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        need(not seen & set(waiting), "tool_use ids must be unique")
        seen.update(waiting)
        if role == "assistant":
            _check_reply(blocks, on_server, is_last=at == len(messages) - 1)
    need(not waiting, "tool_use ids were found without tool_result blocks")


def _check_reply(blocks, on_server, is_last):
    for block in blocks:
        if block["type"].endswith("_tool_use"):
            on_server.add(block["id"])
        elif block["type"].endswith("_tool_result"):
            need(block["tool_use_id"] in on_server, "a server tool's result has no call")
            on_server.remove(block["tool_use_id"])
    need(not is_thinking(blocks[-1]), "The final block in an assistant message cannot be thinking.")
    is_paused = any(block["type"].endswith("_tool_use") for block in blocks)
    need(is_paused or not is_last, "This model does not support assistant message prefill.")


def _check_block(block):
    need("parsed_output" not in block, "parsed_output: Extra inputs are not permitted")
    need(block.get("caller", {}) is not None, "caller: Input should be an object")
    need(not (is_thinking(block) and markers_of(block)), "thinking cannot have cache_control")
    if block["type"] == "text":
        need(block["text"].strip(), "text content blocks must contain non-whitespace text")
        for citation in block.get("citations") or ():
            need({"title", "document_title"} & citation.keys(), "citations: title: Field required")
    if block["type"] == "tool_result" and isinstance(block.get("content"), list):
        for part in block["content"]:
            _check_block(part)
