"""A transcript in which every name and text holds a canary, and a search for where one shows."""

import base64
import dataclasses
import re
from collections.abc import Mapping
from functools import cached_property

from ctxlab.text.passage import Passage
from tests.support.transcript import Transcript, use

ACCOUNT = "731958246013"
ARN = f"arn:aws:bedrock:eu-west-1:{ACCOUNT}:inference-profile/eu.anthropic.claude-opus-4-6-v1"
UNPRICED = f"arn:aws:bedrock:eu-west-1:{ACCOUNT}:application-inference-profile/zqxprofile"
MCP_TOOL = "mcp__zqxserver__zqxquery"
CANARY = re.compile(rf"zqx[a-z]*|{ACCOUNT}", re.IGNORECASE)
BASE64 = re.compile(r"base64,((?:[A-Za-z0-9+/=]{4})+)")
RULE = "Never round the zqxrule totals before tax."


def write_planted(folder, model=ARN):
    """Each canary begins with "zqx" and then says where it was put. Returns the file's path."""
    t = Transcript(cwd="/home/zqxuser/zqxproject", gitBranch="zqxbranch", version="2.1.200")
    t.rows.append({"type": "custom-title", "customTitle": "The zqxtitle merger"})
    size = 20_000

    def call(name, output, used=model, **arguments):
        nonlocal size
        tool_id = f"t{len(t.rows)}"
        t.cached_reply(0, size, model=used)
        t.rows[-1]["message"]["content"] = [use(tool_id, name, **arguments)]
        t.result(tool_id, output, is_error=output.startswith("Error"))
        size += len(output) // 3 + 50

    path = "/home/zqxuser/zqxproject/zqxfile.py"
    t.user(f"Fix the zqxprompt ledger. {RULE} We decided to use zqxdecision for the export.")
    t.user("<command-name>/zqxcommand</command-name>\n<command-args>zqxarguments</command-args>")
    hook = {"hookName": "SessionStart:zqxhook", "command": "zqxhook.sh", "content": "zqxhooktext"}
    t.row("attachment", attachment={"type": "hook_success", "hookEvent": "SessionStart", **hook})
    rules = {"path": "/home/zqxuser/zqxrules/CLAUDE.md", "content": {"content": "Use zqxtabs."}}
    t.row("attachment", attachment={"type": "nested_memory", **rules})
    call("Skill", "Launching skill: zqxskill", skill="zqxskill")
    t.user("Base directory for this skill: /skills/zqxskill\n\nDo the zqxsteps.", isMeta=True)
    for _ in range(2):
        for _ in range(3):
            call(MCP_TOOL, "a row of zqxdata\n" * 4_000, sql="select zqxcolumn")
            call("Read", "zqxcontent = 1\n" * 1_500, file_path=path)
        call("zqxcustom", "zqxcustomoutput\n" * 2_000)
        call("Bash", "Error: zqxfailure in zqxfile.py\n" * 500, command="zqxprogram --zqxflag")
        call("Edit", "done", file_path=path, old_string="zqxold", new_string="zqxnew")
        call("Write", "done", file_path="/home/zqxuser/.claude/projects/p/memory/zqxmemory.md")
        t.now += 7_200  # the cache expires
        call("WebFetch", "zqxpage", used=model.replace("opus", "sonnet"), url="https://zqx.test")
        t.reply("I fixed the zqxreply.", size, model=model)
        t.compact(size, "The zqxsummary: the user wants the zqxprompt ledger fixed.")
        size = 21_000
        t.user(f"I told you: {RULE}")

    task = {"description": "zqxtask", "subagent_type": "zqxagent", "prompt": "Find zqxerrand"}
    t.reply(use("agent", "Task", **task), size, model=model)
    main = t.last
    t.user(task["prompt"], parent=None, isSidechain=True)
    t.reply(use("inner", MCP_TOOL), 9_000, model=model, isSidechain=True)
    t.result("inner", "zqxinner", isSidechain=True)
    t.reply("zqxfinding", 9_100, model=model, isSidechain=True)
    t.result("agent", "zqxfinding", parent=main)
    t.reply("Done with zqxreply.", size + 100, model=model)
    t.rows.append({"type": "user", "uuid": "bad", "message": {"role": "zqxrole", "content": 5}})
    return t.write(folder / "-home-zqxuser-zqxproject" / "zqxsession.jsonl")


def saved_forms(value):
    """All that a notebook may save when a cell shows or prints `value`."""
    # A passage is a quotation that is asked for by name, so its `str` is its text.
    forms = [repr(value)] if isinstance(value, Passage) else [repr(value), str(value)]
    for method in ("_repr_html_", "_repr_markdown_", "_repr_svg_", "_repr_mimebundle_"):
        if hasattr(value, method):
            forms.append(str(getattr(value, method)()))
    if hasattr(value, "get_state") and hasattr(value, "comm"):  # a widget's state can be saved too
        state = value.get_state()
        forms += [str(state[name]) for name in state if name not in ("_esm", "_css")]
    return forms


def canaries_in(text):
    """Pictures are saved in base64, so that is decoded first."""
    text = BASE64.sub(lambda data: base64.b64decode(data[1]).decode(errors="ignore"), text)
    return set(CANARY.findall(text))


def leaks(value, name="it"):
    """The canaries that `value` shows, or that any of ctxlab's objects reached from it shows.

    A string, or a container of them, that the user asked for by name is no leak: `block.text`.
    """
    found, seen, waiting = {}, {}, [(name, value)]
    while waiting:
        name, each = waiting.pop()
        if id(each) in seen:
            continue
        seen[id(each)] = each
        if each is value or _is_ours(each):
            forms = [each] if isinstance(each, str) else saved_forms(each)
            if words := {word for form in forms for word in canaries_in(form)}:
                found.setdefault(f"{name} ({type(each).__name__})", set()).update(words)
        waiting += _parts(name, each)
    return found


def _is_ours(value):
    return type(value).__module__.startswith("ctxlab.") and not isinstance(value, dict | list)


def _parts(name, value):
    if _is_ours(value) and not hasattr(value, "comm"):
        kind = type(value)
        names = [n for n in dir(kind) if isinstance(getattr(kind, n), property | cached_property)]
        names += [*getattr(value, "__dict__", ()), *getattr(value, "__struct_fields__", ())]
        names += getattr(value, "_fields", ())
        if dataclasses.is_dataclass(value):
            names += [field.name for field in dataclasses.fields(value)]
        return [(f"{kind.__name__}.{n}", getattr(value, n)) for n in names if n[0] != "_"]
    if isinstance(value, Mapping):
        value = list(value.values())
    return [(name, item) for item in value] if isinstance(value, list | tuple) else []
