"""What a value looks like: a stand-in for a secret, a piece of code, or something made up."""

import re

MASK = "[masked]"
Span = tuple[int, int]

_STAND_IN = re.compile(
    r"""(?x)
    \$[A-Z_][A-Z\d_]* | \$[a-z_]+ | \$\d | \$[({].* | \$env:.*  # a shell's variable or command
    | \{.*\} | \{\{.* | <.*> | <[A-Za-z_-]+ | %[A-Z_]+% | %[sdvq]  # a slot in a template
    | \[masked\]?.* | \W* | [xX*.]+ | .{0,12}(?:\.\.\.|…|\*\*\*|xxxx).{0,4}
    | (?i: \[?redacted\]? | your[-_ ][a-z_ -]+ )
    """
)
_CODE = re.compile(
    r"""(?x)
    [&*!(\[]* [A-Za-z_][\w.:?]* [(\[{<] (?: $ | [\w.$&*]* (?: $ | [)\]}>,(] ) | \W ) .*  # a call
    | [&*!]? [A-Za-z_]+                                                               # an attribute
      (?: (?: \??\. | :: | -> ) (?> [A-Z][A-Z\d_]+\b | [A-Za-z_]+ ) )+ !?
    | (?: [*&]|\[\] ) [A-Za-z.]+                                                      # a type
    """
)
_PATH = re.compile(
    r"(?:~|\.{0,2}|//)/(?:Users|[a-z_.-]+)(?:/[\w.-]*)*|https?://.*|[\w./-]+\.[a-z]{2,4}(?::\d+)*"
)
_KEYWORD = re.compile(
    r"(?i)str|string|int|bool|boolean|number|bytes|any|text|none|null|nil|undefined|true|false|yes"
    r"|optional|required|await|new|self|this|read|write"
)
# What follows "the password is" or "the --token" when no secret does.
_PROSE = re.compile(
    r"""(?xi) that|the|not|also|only|still|now|never|always|same|there|here|too|wrong|correct|right
    | incorrect|invalid|valid|empty|blank|weak|strong|fine|okay|good|bad|long|short|unknown|stale
    | different|secure|insecure|safe|set|reset|sent|kept|shown|hidden|written|given|gone|from|with
    | what|which|where|when|via|for|and|use|see|ask|one|just|available|present|visible|flag|option
    | argument|parameter|value|below|above|plain|plaintext|mandatory|necessary
    | [a-z]{2,8}(?:ed|ing|ly)"""
)
# The words of a name such as `readV2Token_file`, and the pieces of a random string.
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


def pieces(name: str) -> list[str]:
    return _PIECE.findall(name)


def is_stand_in(value: str) -> bool:
    """Whether it only marks a secret's place: `$TOKEN`, `<password>`, `****`."""
    return bool(_STAND_IN.fullmatch(value))


def is_keyword(value: str) -> bool:
    return bool(_KEYWORD.fullmatch(value))


def is_prose(value: str) -> bool:
    return bool(_PROSE.fullmatch(value))


def is_path(value: str) -> bool:
    return bool(_PATH.fullmatch(value))


def is_code_or_path(value: str) -> bool:
    """Whether it says where a secret comes from: `config.token`, `getenv(`, `~/.ssh/id`."""
    return bool(_CODE.fullmatch(value) or is_path(value))


def looks_made_up(value: str) -> bool:
    """Whether it could be a person's password and is no word: `hunter22`, `pa$$word`."""
    if len(value) < 6 or not value.isascii() or " " in value or is_code_or_path(value):
        return False
    if re.match(r"\d{4}-\d\d-\d\d|v\d+\.\d", value):  # a date, or a version
        return False
    return bool(re.search(r"[A-Za-z]", value) and re.search(r"\d|\w[!@#$%^&*+?~]+\w", value))


def looks_random(value: str, shortest: int = 12) -> bool:
    """Whether a machine made it: it falls into many short pieces, where a name has words."""
    found = pieces(value)
    if len(value) < shortest or len(found) < 4 or " " in value or is_code_or_path(value):
        return False
    if all(piece.istitle() and len(piece) > 1 for piece in found[1:]):  # as in `getGitDirOf`
        return False
    letters = sum(map(len, found))
    in_words = sum(len(piece) for piece in found if _is_wordlike(piece))
    mean_length = letters / len(found)
    return mean_length < 2.75 or (mean_length < 5 and in_words < 0.6 * letters)


def _is_wordlike(piece: str) -> bool:
    vowels = sum(letter in "aeiouy" for letter in piece.lower())
    could_be_hex = not piece.lower().strip("abcdef")
    return len(piece) >= 3 + piece.isupper() and vowels >= len(piece) / 5 and not could_be_hex
