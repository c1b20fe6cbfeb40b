"""A small folder of sessions with compactions, for the tests of scoring and labelling."""

import json

from tests.support.transcript import Transcript, use

RULE = "Never round the totals before the tax is added."
ASK = "Please move the invoice export to the night shift."
FIRST = f"The user said: {RULE} We fixed apply_tax in the cart. " + "More work remains. " * 20
SECOND = "The export of invoices now runs at night. " + "More work remains. " * 20


def session(prefix="", compactions=2):
    """Each summary's row has the id "<prefix>first" or "<prefix>second"."""
    t = Transcript(prefix)
    t.user(RULE)
    t.reply(use("t1", file_path="/shop/cart.py"), 20_000)
    t.result("t1", "def apply_tax(price):\n    return round_half(price)\n")
    t.reply(f"The bug is in apply_tax{prefix and f', says {prefix}'}.", 20_200)
    if compactions:
        t.compact(150_000, FIRST)
        t.last = t.rows[-1]["uuid"] = f"{prefix}first"
    t.user(ASK)
    t.reply(
        f"I will call apply_tax and round_half from there{prefix and f', says {prefix}'}.", 21_000
    )
    if compactions > 1:
        t.compact(150_000, SECOND)
        t.last = t.rows[-1]["uuid"] = f"{prefix}second"
    t.user("Go on.")
    t.reply("Done.", 21_200)
    return t


def write_labels(path, file="a.jsonl", summary="first"):
    facts = [
        {
            "type": "rule",
            "fact": "Do not round totals before tax.",
            "keys": [["round"], ["total", "sum"]],
        },
        {"type": "finding", "fact": "The bug is in apply_tax.", "keys": [["apply_tax"], ["bug"]]},
    ]
    facts[1]["critical"] = True
    path.write_text(json.dumps([{"file": file, "summary": summary, "facts": facts}]))
    return path
