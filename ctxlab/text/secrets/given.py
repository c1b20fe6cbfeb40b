"""The value that is given to a secret's name: after `=`, `:`, a flag's space, or "is"."""

import re
from collections.abc import Iterator

from ctxlab.text.secrets.names import NameKind, SecretName
from ctxlab.text.secrets.values import (
    Span,
    is_code_or_path,
    is_keyword,
    is_path,
    is_prose,
    is_stand_in,
    looks_made_up,
    looks_random,
    pieces,
)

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
    | \)? [ ] (?: \|\| | \?\? | or ) [ ] (?=["'])           # env.NAME || "x"
    | (?<=["']) ,[ ]? (?=["'])                              # set("NAME", "x")
    | \( (?=["'])                                           # setName("x")
    | > (?=[^\s<]{{1,200}}</)                               # <NAME>x</NAME>
    ) {_VALUE}"""
)
_AFTER_SPACE = re.compile(rf"(?x) [ \t]{{1,9}} (?!-) {_VALUE}")
_FOR_WHAT = r"(?: [ ](?:for|of|to|on|in|za|do|da|de|del|du|für) (?:[ ][\w.@'-]{1,40}){1,4}? )"
_SAID = re.compile(
    rf"""(?x) {_CLOSE}
    (?: {_FOR_WHAT}? (?: (?:[ ]code)? [ ](?:is|was|je|to|ist|es|est|é):? | 's ) [ ]
        (?: (?:now|still|just|set[ ]to) [ ] )?
      | {_FOR_WHAT} :[ ]
      | [ ]? [是为は는] [:：]? [ ]? )
    {_VALUE}"""
)
_AFTER_USER = re.compile(r"\b(?:login|user|username):? \S+\s+\Z")  # "user pi pass raspberry"
_PHRASE = re.compile(r"(?:\*{0,2} ?[:=]\*{0,2}| is:?)\s{0,9}((?:[a-z]{3,12} ){3,23}[a-z]{3,12})\b")
_LINE_END = re.compile(r"[.,;]?[ \t]*(?:$|[\r\n#|]|\\n)")
_PIN_NAME = re.compile(r"(?i)pin|otp|[2m]fa")


def given_secrets(text: str, names: list[SecretName]) -> Iterator[Span]:
    masked_to = 0
    for name in names:
        if name.kind != "account" and name.start >= masked_to and (span := _given_to(name, text)):
            start, masked_to = span
            if masked_to - start >= 90 and (rest := _REST_OF_VALUE.match(text, masked_to)):
                masked_to = rest.end()
            yield start, masked_to


def _given_to(place: SecretName, text: str) -> Span | None:
    start, end, kind = place
    name, before = text[start:end], text[max(0, start - 60) : start]
    if name.lower().endswith(("phrase", "mnemonic")) and (found := _PHRASE.match(text, end)):
        return found.span(1)
    if kind != "maybe" and before.endswith(("'", '"')) and text.startswith("=", end):
        return _up_to_quote(text, end + 1, quote=before[-1])  # export 'NAME=a b c'
    if found := _ASSIGNED.match(text, end):
        if found["next_line"] and not _LINE_END.match(text, found.end()):
            return None  # the next line is a statement of its own
        return _if_secret(found, name, kind, _may_be_a_word(found, name, kind, before))
    if found := _SAID.match(text, end):
        return _if_secret(found, name, kind, may_be_a_word=kind == "password")
    if found := _AFTER_SPACE.match(text, end):
        is_flag = name.startswith("-") and not (found["bare"] or "").isupper()  # not `--key KEY`
        is_login = name in ("pass", "password", "pw") and bool(_AFTER_USER.search(before))
        return _if_secret(found, name, kind, is_flag or is_login or name == "requirepass")
    return None


def _up_to_quote(text: str, start: int, quote: str) -> Span | None:
    end = text.find(quote, start, start + 300)
    value = text[start:end] if end > 0 else ""
    return (
        (start, end) if len(value) >= 3 and "\n" not in value and not is_stand_in(value) else None
    )


def _may_be_a_word(assigned: re.Match[str], name: str, kind: NameKind, before: str) -> bool:
    """Whether an unquoted word here is the secret itself, and not a variable, a type or prose."""
    value = assigned["bare"] or ""
    if assigned["sign"] not in ("=", ":", "："):
        return assigned[0].startswith(">")  # between XML tags
    if value.endswith((",", ")")) and before.endswith(("(", ", ", "  ", "\t", "{ ")):
        return False  # an argument in code
    if assigned[0] == f"={value}" or name + assigned[0] == f"pass:{value}":  # as in a shell
        return value.lower() != name.lower()
    if not re.fullmatch(r"[a-z][a-z-]+[.,]?|\d+[.,]?", value) or value in name.lower():
        return False
    if _LINE_END.match(assigned.string, assigned.end()):
        return kind == "password" or (len(pieces(name)) > 1 and not assigned["next_line"])
    return kind == "password" and not is_prose(value)


def _if_secret(found: re.Match[str], name: str, kind: NameKind, may_be_a_word: bool) -> Span | None:
    """The span of the value that `found` holds, if that is a secret."""
    whole = found["bare"] or found["quoted"]
    value = whole if found["quote"] else whole.rstrip(".,;:)]}>*")
    if len(value) < 3 or is_stand_in(value) or is_stand_in(whole) or is_keyword(value):
        return None
    if found.re is not _ASSIGNED and is_prose(value):
        return None
    # After a mere space, as in "the token v2beta1", only a sure name counts.
    is_given = found.re is not _AFTER_SPACE or kind == "password" or "_" in name or name[0] == "-"
    if looks_random(value, 16 if kind == "maybe" else 12):
        secret = True
    elif kind == "maybe":
        secret = name.isupper() and found[0].startswith("=") and looks_made_up(value)
    elif found["quote"]:
        secret = is_given and (looks_made_up(value) or _is_quoted_secret(found, name, kind))
    elif is_code_or_path(whole) or is_code_or_path(value):
        secret = False
    elif re.fullmatch(r"\d{4,}", value) and (kind == "password" or _PIN_NAME.search(name)):
        secret = True
    else:
        secret = may_be_a_word or (is_given and looks_made_up(value))
    start = found.start("quoted" if found["quote"] else "bare")
    return (start, start + len(value)) if secret else None


def _is_quoted_secret(found: re.Match[str], name: str, kind: NameKind) -> bool:
    """Whether plain words in quotes are a secret."""
    value = found["quoted"]
    is_sentence = value[0].isupper() and value.count(" ") > 1
    is_code = found["quote"] == "`" and (
        is_code_or_path(value) or not value.islower() or "_" in value
    )
    if is_sentence or is_code or is_path(value) or value != value.strip():
        return False
    if found.re is _ASSIGNED and not found["sign"]:  # it may be a list of names, or any call
        is_default = name.isupper() and not value.isupper()
        return is_default or (kind == "password" and name.lower().startswith("set"))
    return not (name.lower() == "token" and " " in value)  # a parser has tokens too
