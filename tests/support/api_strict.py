"""What the local API server refuses in a request's body, as the API does."""

import base64
import re
import struct

FIELDS = {
    *("model", "max_tokens", "messages", "system", "tools", "tool_choice", "thinking", "stream"),
    *("cache_control", "metadata", "output_config", "stop_sequences", "service_tier", "container"),
    *("context_management", "mcp_servers", "fallbacks", "inference_geo", "speed"),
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


def version_of(model):
    found = re.search(r"claude-[a-z]+-(\d)(?:-(\d)(?!\d))?", model)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


def check(body):
    need(body.keys() <= FIELDS, f"{sorted(body.keys() - FIELDS)}: Extra inputs are not permitted")
    need(body["max_tokens"] >= 0, "max_tokens: must be at least 0")
    if (budget := body.get("thinking", {}).get("budget_tokens")) is not None:
        need(budget >= 1_024, "thinking.budget_tokens: must be at least 1024")
        need(budget < body["max_tokens"], "`max_tokens` must be greater than the thinking budget")
    servers = [server["name"] for server in body.get("mcp_servers", ())]
    for tool in body.get("tools", ()):
        if tool.get("type") == "mcp_toolset":
            need(
                tool["mcp_server_name"] in servers, "an mcp_toolset's server is not in mcp_servers"
            )
    _check_markers(body)
    check_messages(body["messages"], prefill=version_of(body["model"]) < (4, 6))
    if any(b.get("status") == "running" for m in body["messages"] for b in blocks_of(m)):
        types = [tool.get("type") for tool in body.get("tools", ())]
        need("wait_20261101" in types, "a running result needs the wait tool")


def check_betas(body, betas):
    if any(tool.get("type") == "mcp_toolset" for tool in body.get("tools", ())):
        need("mcp-client" in betas, "an mcp_toolset needs its beta header")


def too_many_large_images(body):
    blocks = [block for message in body["messages"] for block in blocks_of(message)]
    blocks += [part for b in blocks if isinstance(b.get("content"), list) for part in b["content"]]
    images = [block["source"]["data"] for block in blocks if block.get("type") == "image"]
    sizes = [struct.unpack(">II", base64.b64decode(data[:32])[16:24]) for data in images]
    return len(images) > 20 and max(map(max, sizes)) > 2_000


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


def check_messages(messages, prefill=False):
    messages = _joined(messages)
    need(messages and messages[0][0] == "user", "the first message must be the user's")
    roles = [role for role, _ in messages]
    seen, waiting, running, on_server = set(), [], set(), set()
    for at, (role, blocks) in enumerate(messages):
        for block in blocks:
            _check_block(block)
        results = [block for block in blocks if block["type"] == "tool_result"]
        ids = [block["tool_use_id"] for block in results]
        need(len(set(ids)) == len(ids), "a tool_use has two results in one message")
        need(
            set(waiting) <= set(ids) <= {*waiting, *running}, "tool_use and tool_result ids differ"
        )
        need(blocks[: len(results)] == results, "tool_result blocks must be first")
        running -= set(ids)
        running |= {each["tool_use_id"] for each in results if each.get("status") == "running"}
        if on_server and role != "assistant":
            need(blocks == results, "a server tool use was found without a corresponding result")
        if role == "system":
            is_placed = roles[at - 1] == "user" and roles[at + 1 : at + 2] != ["user"]
            need(is_placed, "a system message must follow a user turn, and precede a reply or end")
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        need(not seen & set(waiting), "tool_use ids must be unique")
        seen.update(waiting)
        if role == "assistant":
            _check_reply(blocks, on_server, must_go_on=at == len(messages) - 1 and not prefill)
    need(not waiting, "tool_use ids were found without tool_result blocks")


def _check_reply(blocks, on_server, must_go_on):
    for block in blocks:
        if block["type"].endswith("_tool_use"):
            on_server.add(block["id"])
        elif block["type"].endswith("_tool_result"):
            need(block["tool_use_id"] in on_server, "a server tool's result has no call")
            on_server.remove(block["tool_use_id"])
        elif caller := block.get("caller", {}).get("tool_id"):
            need(caller in on_server, "a programmatic call's server tool is not running")
    need(not any(map(is_void, blocks, before_fallback(blocks))), "a block that a fallback voided")
    need(not is_thinking(blocks[-1]), "The final block in an assistant message cannot be thinking.")
    is_paused = any(block["type"].endswith("_tool_use") for block in blocks)
    need(is_paused or not must_go_on, "This model does not support assistant message prefill.")


def before_fallback(blocks):
    """For each block, whether a fallback block comes after it."""
    types = [block["type"] for block in blocks]
    return ["fallback" in types[at + 1 :] for at in range(len(blocks))]


def is_void(block, is_before_fallback):
    return is_before_fallback and (is_thinking(block) or block["type"] == "tool_use")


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
