"""Secrets that a name introduces: in a setting, after a flag, or in a sentence.

1. Find each name that holds a word such as "password", "token" or "key".
2. Read the value that follows it: after `=`, `:`, a space, "is", and so on.
3. Decide. The surer the name, the less the value has to look like a secret: anything that is given
   to `password` is one, but `cache_key` has to be given something random.
4. In a sentence, also take any word nearby that looks made up.
"""

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from ctxlab.text.secrets.values import (
    Span,
    is_code_or_path,
    is_path,
    is_stand_in,
    looks_made_up,
    looks_random,
    pieces,
)

# A password can be any word. A key has to stand where only a value can. "Maybe" has to be random.
Kind = Literal["password", "key", "maybe"]

_STEM = re.compile(  # a quick first look, in lower case
    r"pass|pw|psk|secret|token|key|cred|auth|salt|signature|cookie|mnemonic|seed phrase|log ?in"
    r"|(?:pin|pat|otp)(?![a-z])"
)
_FOREIGN = re.compile(
    r"lozink\w|šifr\w|hasł\w|contraseña|mot de passe|senha|wachtwoord|kennwort|парол\w"
    r"|密码|密碼|密钥|令牌|パスワード|비밀번호"
)
_PASSWORD = re.compile(
    r"pass(?:word|wd|wort|phrase|code)\b|\b(?:require|store|key|db|ssh)pass\b|\bpsk$|mnemonic"
    r"|seed phrase|\b(?:db|smtp|mail|admin|root|user|redis|mysql|pg) (?:pass|pwd?)$"
)
_KEY = re.compile(
    r"(?:secret|token|credentials?|masterauth|secret key base|\b(?:creds|pat|pass|pwd?|pin)"
    r"|(?:api|access|secret|private|app|auth|account|master|license|signing|encryption) ?key)"
    r"(?: (?:\d+|prod|production|staging|dev|test|live|old|new))?$"
)
_MAYBE = re.compile(
    r"\b(?:secrets?|token|(?:api)?keys?|pass|pwd?|auth|authorization|salt|signature|cookie|otp"
    r"|log ?in)\b"
)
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

# A value is judged by its first 100 characters, so that no text is read many times over.
_UNQUOTED = r"""(?: (?! [;&]\w[\w ]{0,30}= | </ | \\[n"] ) [^\s"'`，。] )"""
_VALUE = rf"""(?:
    [rbf]? \\? (?P<quote>["'`]) (?P<quoted> (?: (?!\\?(?P=quote)) . ){{0,300}} ) \\? (?P=quote)
    | ["']? (?P<bare> {_UNQUOTED}{{1,100}} ) )"""
_REST_OF_VALUE = re.compile(rf"(?x) {_UNQUOTED}*")
_CLOSE = r"""\\? ["'`]? \]? \*{0,2}"""  # of the name, as in `env["NAME"]` or `**Name**`
_ASSIGNED = re.compile(
    rf"""(?x) {_CLOSE} (?:
      (?: \s{{0,3}} ,? \s{{1,40}} "?value"?                 # name: NAME, value: x
        | :[ ] [\w\[\]&|]{{1,30}} (?=[ ]=) | [ ]string )?   # NAME: str = x
      [ \t]{{0,40}} (?P<sign> :?=(?!=)>? | :(?!:) | ： | \|(?!\|) ) \*{{0,2}} [ \t]{{0,40}}
      (?P<next_line> (?:[|>]-?)? \r?\n \s{{0,40}} (?:```\w*\s{{1,40}})? )?
    | (?<=["']) ,[ ]? (?=["'])                              # set("NAME", "x")
    | \( (?=["'])                                           # setName("x")
    | > (?=[^\s<]{{1,200}}</)                               # <NAME>x</NAME>
    ) {_VALUE}"""
)
_AFTER_SPACE = re.compile(rf"(?x) [ \t]{{1,9}} (?!-) {_VALUE}")
_FOR_WHAT = r"(?: [ ](?:for|of|to|on|in|za|do|für) (?:[ ][\w.@'-]{1,40}){1,4}? )"
_SAID = re.compile(
    rf"""(?x) {_CLOSE}
    (?: {_FOR_WHAT}? (?: [ ](?:is|was|je|to|ist|es|est|é):? | 's ) [ ]
        (?: (?:now|still|just|set[ ]to) [ ] )?
      | {_FOR_WHAT} :[ ]
      | [ ]? [是为は는] [:：]? [ ]? )
    {_VALUE}"""
)
_AS_THE = re.compile(r"(?<!\S)(\S{4,200}) (?:as|is|for) (?:the|my|our|your|a) (?:\w+ )?\Z")
_REST_OF_SENTENCE = re.compile(r"[ ,:](?:(?![.!?] )[^\n]){0,60}\S{0,200}")
_LOGINS = ("login", "log in", "creds", "credentials")
_NETRC = re.compile(r"\blogin \S+\s+\Z")
_PHRASE = re.compile(r"(?:\*{0,2} ?[:=]\*{0,2}| is:?)\s{0,9}((?:[a-z]{3,12} ){3,23}[a-z]{3,12})\b")
_WORD = re.compile(r"(?:(?![\"'`(),;<>\[\]{}|\\=:])[!-~]){6,}")
_LINE_END = re.compile(r"[.,;]?[ \t]*(?:$|[\r\n#|]|\\n)")
# What follows "the password is" or `password:` when no password does.
_NO_SECRET = re.compile(
    r"""(?xi) str|string|int|bool|boolean|number|bytes|any|text|none|null|nil|undefined|true|false
    | yes|optional|await|new|self|this|that|the|not|also|only|still|now|never|always|same|there
    | here|too|wrong|correct|right|incorrect|invalid|valid|empty|blank|weak|strong|fine|okay|good
    | bad|long|short|unknown|different|secure|insecure|safe|set|reset|sent|read|kept|shown|hidden
    | written|given|gone|from|with|what|which|where|when|via|for|and|use|see|ask|one|just|stale
    | available|present|visible|flag|option|argument|parameter|value|below|above|write|plain
    | plaintext|mandatory|necessary|[a-z]{2,8}(?:ed|ing|ly)"""
)


def named_secrets(text: str) -> Iterator[Span]:
    masked_to = 0
    for start, end, kind in sorted(_names(text)):
        if start < masked_to:
            continue
        for first, last in _values_after(text, start, end, kind):
            if last - first >= 90 and (rest := _REST_OF_VALUE.match(text, last)):
                last = rest.end()
            masked_to = last
            yield first, last
        if (
            text[start - 1 : start].strip() in ("", "*")
            and text[start:end].replace(" ", "").isalpha()
        ):
            yield from _nearby(text, start, end, kind)


def _values_after(text: str, start: int, end: int, kind: Kind) -> Iterator[Span]:
    name = text[start:end]
    if name.lower().endswith(("phrase", "mnemonic")) and (found := _PHRASE.match(text, end)):
        yield found.span(1)
    elif found := _ASSIGNED.match(text, end):
        yield from _value(found, name, kind, _may_be_a_word(found, name, kind))
    elif found := _SAID.match(text, end):
        yield from _value(found, name, kind, may_be_a_word=kind == "password")
    elif found := _AFTER_SPACE.match(text, end):
        is_flag = name.startswith("-") and not (found["bare"] or "").isupper()  # not `--key KEY`
        is_setting = name == "requirepass" or _NETRC.search(text, max(0, start - 60), start)
        yield from _value(found, name, kind, may_be_a_word=bool(is_flag or is_setting))


def _names(text: str) -> Iterator[tuple[int, int, Kind]]:
    lower = text.replace("İ", "I").lower()  # that letter alone would become two
    yield from ((*word.span(), "password") for word in _FOREIGN.finditer(lower))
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
        is_test_result = text.startswith("PASS: ", start)
        if kind and not is_cache_key and not is_test_result:
            yield start, end, kind


@lru_cache(maxsize=4096)
def _kind_of(name: str) -> Kind | None:
    words = " ".join(pieces(name)).lower()
    if _ABOUT.search(words):
        return None
    if _PASSWORD.search(words):
        return "password"
    if _KEY.search(words):
        return "key"
    return "maybe" if _MAYBE.search(words) else None


def _may_be_a_word(assigned: re.Match[str], name: str, kind: Kind) -> bool:
    """Whether an unquoted word here is the secret itself, and not a variable, a type or prose."""
    text, value = assigned.string, assigned["bare"] or ""
    if assigned["sign"] not in ("=", ":", "：") or value.endswith((",", ")")):
        return assigned[0].startswith(">")  # between XML tags
    if assigned[0].startswith(f"={value}"):  # as in a shell: code has spaces, or a comma after
        return value.lower() != name.lower()
    ends_line = bool(_LINE_END.match(text, assigned.end()))
    if not re.fullmatch(r"[a-z][a-z-]+\.?|\d+\.?", value) or value in name.lower():
        return False
    if assigned["next_line"]:
        return ends_line and kind == "password"
    return kind == "password" or (ends_line and len(pieces(name)) > 1)


def _value(found: re.Match[str], name: str, kind: Kind, may_be_a_word: bool) -> Iterator[Span]:
    """The span of the value that `found` holds, if it is a secret."""
    quoted = found["quote"] is not None
    start = found.start("quoted" if quoted else "bare")
    value = found["quoted"] if quoted else found["bare"].rstrip(".,;:)]}>*")
    if len(value) < 3 or is_stand_in(value) or is_stand_in(found["bare"] or value):
        return
    if looks_random(value, 16 if kind == "maybe" else 12):
        secret = True
    elif kind == "maybe":
        secret = name.isupper() and found[0].startswith("=") and looks_made_up(value)
    elif quoted:
        secret = _is_quoted_secret(found, name, kind)
    elif is_code_or_path(found["bare"]) or is_code_or_path(value) or _NO_SECRET.fullmatch(value):
        secret = False
    else:
        is_given = found.re is not _AFTER_SPACE or kind == "password" or "_" in name
        is_pin = (
            value.isdigit() and len(value) > 3 and name.lower().endswith(("pin", "code", "word"))
        )
        secret = may_be_a_word or is_pin or (is_given and looks_made_up(value))
    if secret:
        yield start, start + len(value)


def _is_quoted_secret(found: re.Match[str], name: str, kind: Kind) -> bool:
    value = found["quoted"]
    if looks_made_up(value):
        return found.re is not _AFTER_SPACE or kind == "password" or name.startswith("-")
    if value != value.strip() or is_path(value) or _NO_SECRET.fullmatch(value):
        return False
    if found["quote"] == "`" and (is_code_or_path(value) or "_" in value):
        return False
    if found.re is _ASSIGNED and not found["sign"]:  # a list of names, or any call
        return kind == "password" and (name.isupper() or name.lower().startswith("set"))
    if kind == "password" or name.startswith("-"):
        return True
    return found.re is not _AFTER_SPACE and (" " not in value or len(pieces(name)) > 1)


def _nearby(text: str, start: int, end: int, kind: Kind) -> Iterator[Span]:
    """Made-up words in the rest of a sentence about a secret, and in "use … as the password"."""
    wants_password = kind == "password" or text[start:end].lower() in _LOGINS
    rest = _REST_OF_SENTENCE.match(text, end)
    spans = [word.span() for word in _WORD.finditer(text, *rest.span())] if rest else []
    if before := _AS_THE.search(text, max(0, start - 230), start):
        spans += [word.span() for word in _WORD.finditer(text, *before.span(1))]
    for first, last in spans:
        word = text[first:last].rstrip(".*?")
        if is_stand_in(word) or text.endswith(("commit ", "ommit `"), 0, first):
            continue
        if looks_random(word, 20) or (wants_password and len(word) >= 8 and looks_made_up(word)):
            yield first, first + len(word)
