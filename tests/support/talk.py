"""Small conversations as Messages, and ways to look into a summary."""

import itertools
import random
import re

_ids = itertools.count()
_WORDS = re.findall(
    r"\w+",
    "basket bridge candle cellar copper desert engine fabric garden hammer island jacket kettle "
    "ladder marble needle orchard pepper quarry ribbon saddle timber valley walnut anchor barrel",
)


def user(text):
    return [{"role": "user", "content": text}]


def agent(text):
    return [{"role": "assistant", "content": text}]


def tool(name, output="ok", *, error=False, said="", **arguments):
    """A call and its result; `said` is what the client recorded the user as saying with it."""
    id_ = f"toolu_{next(_ids)}"
    call = {"type": "tool_use", "id": id_, "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": id_, "content": output, "is_error": error}
    words = [{"type": "text", "text": said}] if said else []
    return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result, *words]}]


def busywork(turns, seed=0):
    """Turns of requests, reads and reports, each with words and names of its own."""
    pick = random.Random(seed).sample
    messages = []
    for _ in range(turns):
        a, b, c, d = pick(_WORDS, 4)
        code = [f"def {'_'.join(pick(_WORDS, 3))}(order, total):" for _ in range(40)]
        messages += user(f"Look at how the {a} module treats the {b} and the {c}, and tidy it up.")
        messages += tool("Read", "\n".join(code), file_path=f"/app/{a}_{d}.py")
        messages += agent(f"The {a} module passes the {b} to the {d} twice, so it is slow.")
    return messages


def section(text, word):
    """What stands under the heading that has this word."""
    found = re.search(rf"^## [^\n]*{word}[^\n]*\n(.*?)(?=^## |\Z)", text, re.S | re.M | re.I)
    return found[1].strip() if found else ""


def line_with(text, part):
    return next(line for line in text.splitlines() if part in line)


def speaker_of(text, part):
    """The first line of the bullet that holds `part`."""
    bullets = re.split(r"\n(?=- )", text)
    return next(bullet for bullet in bullets if part in bullet).splitlines()[0]
