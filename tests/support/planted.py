"""Fills ways of writing a secret with random values, so that no key-like text is stored here."""

import base64
import random
import re
import string
import uuid
from pathlib import Path

FOLDER = Path(__file__).parent
WORDS = ("correct", "horse", "battery", "staple", "lantern", "walrus", "pepper", "meadow", "tiger")


def shapes(name="planted_secrets.txt"):
    lines = (FOLDER / name).read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines if line and not line.startswith("# ")]


def plant(shape, seed):
    """The text, and the secret in it."""
    chance = random.Random(f"{seed} {shape}")
    one, two = chance.sample(WORDS, 2)
    symbol = chance.choice(["", "!", "#", "_", "$", "@"])
    values = {
        "word": one + two,
        "password": f"{one.title()}{symbol}{chance.randrange(10, 9999)}{two[:2]}",
        "pin": str(chance.randrange(100_000, 999_999)),
        "phrase": " ".join(chance.sample(WORDS, 4)),
        "hex": chance.randbytes(chance.choice([16, 20, 32])).hex(),
        "uuid": str(uuid.UUID(bytes=chance.randbytes(16))),
        "key": "".join(chance.choices(string.ascii_letters + string.digits, k=36)),
        "base64": base64.b64encode(chance.randbytes(chance.choice([30, 32, 48]))).decode(),
    }
    secret = values[re.search("«(.*?)»", shape)[1]]
    return re.sub("«.*?»", lambda _: secret, shape), secret


def gets_through(secret, shown, text):
    """Whether six characters in a row of the secret can be read, which `text` has nowhere else."""
    runs = (secret[at : at + 6] for at in range(len(secret) - 5))
    return any(run in shown and run not in text.replace(secret, "") for run in runs)
