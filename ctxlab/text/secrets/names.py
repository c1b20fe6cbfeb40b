"""Finds the names that can introduce a secret, such as `DB_PASS`, `--token` and "password"."""

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from ctxlab.text.secrets.values import pieces

# The surer the name, the less its value has to look like a secret. A password can be any word. A
# key can be a word where only a value may stand. What "maybe" is given has to be random. An
# "account" holds no secret itself, but a password may stand near it.
NameKind = Literal["password", "key", "maybe", "account"]

_STEM = re.compile(  # a quick first look, in lower case
    r"pass|pw|psk|secret|token|key|cred(?:s|ential)|auth|salt|signature|cookie"
    r"|mnemonic|seed phrase|log ?in|account|connect|(?:pin|pat|otp|2fa|mfa)(?![a-z])"
)
_FOREIGN = re.compile(
    r"lozink\w|šifr\w|hasł\w|contraseña|mot de passe|senha|wachtwoord|kennwort|парол\w"
    r"|密码|密碼|密钥|令牌|パスワード|비밀번호"
)
_PASSWORD = re.compile(
    r"pass(?:word|wd|wort|phrase|code)\b|\b(?:require|store|key|db|ssh)pass\b|\bpsk$|mnemonic"
    r"|seed phrase|\bpw$"
    r"|\b(?:db|smtp|mail|admin|root|user|redis|mysql|pg|sudo|ssh|wifi) (?:pass|pwd?)$"
)
_KEY = re.compile(
    r"(?:secret|token|credentials?|masterauth|secret key base"
    r"|\b(?:creds|pat|pass|pwd|pin|otp|2 fa|mfa)"
    r"|(?:api|access|secret|private|app|auth|account|master|license|signing|encryption) ?key)"
    r"(?: (?:\d+|prod|production|staging|dev|test|live|old|new))?$"
)
_MAYBE = re.compile(
    r"\b(?:secrets?|token|(?:api)?keys?|pass|pwd?|auth|authorization|salt|signature|cookie|otp"
    r"|login)\b"
)
_ACCOUNT = re.compile(r"log in|account|connect")
# A name that ends in one of these is about a secret, and does not hold it.
_ABOUT = re.compile(
    r"\b(?:file|path|dir|url|uri|endpoint|name|ids?|arn|ref|type|kind|field|label|input|prompt"
    r"|header|prefix|env|var|length|len|size|count|usage|limit|ttl|expiry|at|policy|required"
    r"|enabled|reset|error|message|stdin|authentication|regex|pattern|form|placeholder|rules?"
    r"|hint|changed)$"
    r"|\b(?:public|pub|publishable|primary|foreign|cache|sort|partition|idempotency) key\b"
    r"|\b(?:page|next|csrf|cancellation|eos|bos|pad) token$|^old ?pwd$"
)
_NAME_CHARS = string.ascii_letters + string.digits + "_-"
_NAME_END = re.compile(r"[A-Za-z0-9_-]{0,60}")


class SecretName(NamedTuple):
    start: int
    end: int
    kind: NameKind


def secret_names(text: str) -> list[SecretName]:
    lower = text.replace("İ", "I").lower()  # that letter alone would become two
    foreign = (SecretName(*word.span(), "password") for word in _FOREIGN.finditer(lower))
    return sorted([*foreign, *_english_names(text, lower)])


def _english_names(text: str, lower: str) -> Iterator[SecretName]:
    end = 0
    for stem in _STEM.finditer(lower):
        if stem.start() < end:
            continue
        before = text[max(0, stem.start() - 60) : stem.start()]
        start = stem.start() - len(before) + len(before.rstrip(_NAME_CHARS))
        end = stem.end() + len(_NAME_END.findall(text, stem.end(), stem.end() + 60)[0])
        name = text[start:end]
        if name.lower() in ("key", "pass", "pw"):  # as in "API key"
            name = " ".join([*lower[max(0, start - 20) : start].split(" ")[-2:-1], name])
        kind = _kind_of(name)
        is_cache_key = kind == "maybe" and "cache" in before.lower()
        is_test_result = text.startswith(("PASS: ", "pass' :", 'pass" :'), start)
        if kind and not is_cache_key and not is_test_result:
            yield SecretName(start, end, kind)


@lru_cache(maxsize=4096)
def _kind_of(name: str) -> NameKind | None:
    words = " ".join(pieces(name)).lower()
    if _ABOUT.search(words):
        return None
    if _PASSWORD.search(words):
        return "password"
    if _KEY.search(words):
        return "key"
    if _MAYBE.search(words):
        return "maybe"
    return "account" if _ACCOUNT.search(words) else None
