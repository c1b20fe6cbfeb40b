"""Secrets that need no name: their shape gives them away, or their place in a URL or a command."""

import re
from collections.abc import Iterator

from ctxlab.text.secrets.values import Span, is_stand_in, looks_random

# ---- One long word

_LONG_WORD = re.compile(r"[A-Za-z0-9_+/.-]{16,}={0,2}")
# Keys that begin with their issuer's mark.
_ISSUED = re.compile(
    r"""(?x) (?<![A-Za-z0-9]) (?:
      (?: sk|rk|gh[pousr]|github_pat|gl(?:pat|rt|dt|sa|c)|xox[a-z]|xapp|hf|npm|pypi|whsec|lin_api
        | shp[a-z]{2}|do[opr]_v1|dckr_pat|gsk|xai|pplx|r8|sbp|sb_secret|sntry[su]|ntn|figd|tskey
        | pscale_[a-z]{2,5}|sq0[a-z]{3}|PMAK|NRAK|GOCSPX|xkeysib|lsv2|tvly|nvapi|rubygems|pul
        | AGE-SECRET-KEY )
      [-_] (?= [\w-]{0,60}? [\dA-Z] | [a-z]{20} ) [\w-]{16,}
    | (?:AKIA|ASIA) [A-Z\d]{16} | AIza [\w-]{30,} | (?:ya29|hv[sb]|dp\.[a-z]{2}) \. [\w.-]{20,}
    | (?:SK|dapi|key-) [a-f\d]{32} | [a-f\d]{32}-us\d{1,2} | SG \. [\w-]{16,99} \. [\w-]{16,}
    | eyJ [\w-]{8,500} \. [\w-]{8,} (?:\.[\w-]*)*       # a JSON web token
    | [\w-]{24,28} \. [\w-]{6} \. (?=\w*\d) [\w-]{27,}  # a Discord bot's
    )"""
)
_RUN = re.compile(r"[A-Za-z0-9_+/-]{20,}={0,2}")
# These are random too, but they name things and open nothing.
_IDS = re.compile(
    r"(?:^|/)(?:srvtoolu|toolu|msg|req|call|resp|chatcmpl|sha\d{3})[-_]|/session_|^AAAA[BC]3Nza"
)
_SHORTEST_UNMARKED = 28
# Many keys are plain hexadecimal. 40 digits are taken for a commit, and one in a path for a name.
_HEX = re.compile(r"(?![a-f\d]{40}\b)[a-f\d]{32,128}(?=\.?(?![\w./-])(?! [ *]\S))")
_SAYS_HASH = re.compile(
    r"(?i:(?<![a-z])(?:sha|md5|hash|digest|checksum|commit|etag|image|trace|id)(?![a-z]))|Id\b|Hash"
)

# ---- A known place. Each pattern's group is the secret. Its key is text that must be there, which
# is much quicker to look for.

_ARGUMENT = r"""("[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s"'`-][^\s"'`]{0,200})"""
_REST = r"[^\n|;&]{0,200}?"  # of the same command
_PLACES = [
    (
        "PRIVATE KEY",
        r"(?s)(-----BEGIN [A-Z \d]{0,20}PRIVATE KEY[A-Z ]{0,9}-----"
        r"(?:(?:(?!-----BEGIN).)*?-----END [A-Z \d]+-----"
        r"|(?:(?:\s|\\n)+[\w+/=]+(?=[\r\n\\\"']|\Z))+))",  # or its lines, if the end was cut off
    ),
    ("Private-Lines", r"Private-Lines: \d+\s+([\sA-Za-z\d+/=]+)\n"),
    ("@", r"://[^\s/:@]{0,99}:(?!\d+[/?])([^\s\"']{1,200}?)@(?=[\w.\[-]+(?:[^\w.@-]|$))"),
    ("@", r"://([A-Za-z\d_-]{20,200})@"),
    ("sig=", r"[?&]sig=([\w%+/=-]{16,})"),
    ("@tcp(", r":([^\s:\"']{1,99})@tcp\("),
    ("hooks", r"(?:hooks\.slack\.com/[a-z]+|/api/webhooks|/hooks/catch)/([\w/-]{12,})"),
    ("webhook.office", r"webhook\.office\.com/([\w@/-]+)"),
    (":AA", r"\d{8}:(AA[\w-]{30,})"),  # a Telegram bot's token
    ("$", r"(\$(?:2[aby]|argon2i?d?|apr1|[156y])\$[\w./$=,+]{20,})"),  # a password's hash
    ("earer ", r"[Bb]earer ((?=[\w.~+/-]{0,99}[\d=]|[A-Za-z]{20})[\w.~+/=|:-]{8,})"),
    (
        "uthorization",
        r"uthorization[\\\"'\]]{0,3} ?[:=,] ?[\\\"']{0,2}"
        r"(?:Basic|[Tt]oken|Bot|\w*[Kk]ey) ([\w.~+/=:-]{8,})",
    ),
    ("ookie: ", r"ookie: (\w[\w.-]{0,60}=[^\n\"'`]{8,})"),
    ("auth", r"[Aa]uth ?[=:]? ?[(\[] ?[\"'][^\"'\n]{1,99}[\"'], ?[\"']([^\"'\n]{1,99})"),
    ("login(", r"login\([\"'][^\"'\n]{1,99}[\"'], ?[\"']([^\"'\n]{1,99})"),
    ("", r"(?i)identified (?:with \w+ )?by '([^'\n]{1,99})"),
    (":5432:", r":5432:[^\s:]{1,99}:[^\s:]{1,99}:(\S+)"),  # .pgpass
    (
        "curl",
        rf"curl (?:\\\n|[^\n|]){{0,300}}?(?<=\s)(?:-u|--user)[ =]?[\"']?[^\s:]{{0,99}}:{_ARGUMENT}",
    ),
    (" -p", rf"(?:mysql\w{{0,9}}|mariadb|7za?|unrar) (?:{_REST} )?-p{_ARGUMENT}"),
    (" -p", rf"(?:login|sshpass|mongo\w{{0,9}}|cqlsh|cypher-shell) (?:{_REST} )?-p ?{_ARGUMENT}"),
    (" -P", rf"(?:sqlcmd|zip|ipmitool|mosquitto_[ps]ub) (?:{_REST} )?-P ?{_ARGUMENT}"),
    ("redis-cli", rf"redis-cli (?:{_REST} )?-a {_ARGUMENT}"),
    ("ldap", rf"ldap[a-z]{{3,9}} (?:{_REST} )?-w {_ARGUMENT}"),
    ("smbclient", rf"smbclient (?:{_REST} )?-U ?[^\s%]{{1,99}}%{_ARGUMENT}"),
    ("htpasswd", rf"htpasswd -[a-zA-Z]{{0,5}}b[a-zA-Z]{{0,5}} \S{{1,200}} \S{{1,99}} {_ARGUMENT}"),
    ("sqlplus", r"sqlplus \w{1,99}/([^\s@]{1,99})"),
    ("secret", rf"secret (?:set|create) {_REST} (?:-b|--body|--value)[ =]{_ARGUMENT}"),
    (
        "|",
        rf"(?:echo|printf) (?:-n )?{_ARGUMENT} ?\| ?{_REST}"
        r"(?:password-stdin|--with-token|sudo -S|chpasswd|secret (?:put|set|create))",
    ),
]
_PLACE_PATTERNS = [(sign, re.compile(pattern)) for sign, pattern in _PLACES]


def patterned_secrets(text: str) -> Iterator[Span]:
    for word in _LONG_WORD.finditer(text):
        yield from (key.span() for key in _ISSUED.finditer(text, *word.span()))
        yield from (run.span() for run in _RUN.finditer(text, *word.span()) if _is_key(run[0]))
        if (digits := _HEX.match(text, word.start())) and not _is_called_a_hash(text, word.start()):
            yield digits.span()
    for sign, pattern in _PLACE_PATTERNS:
        for found in pattern.finditer(text) if sign in text else ():
            if not is_stand_in(found[1].strip("\"'")):
                yield found.span(1)


def _is_called_a_hash(text: str, start: int) -> bool:
    return bool(_SAYS_HASH.search(text, max(0, start - 30), start))


def _is_key(run: str) -> bool:
    """Random, and in both cases. A UUID has one case, and the work needs it."""
    if len(run) < _SHORTEST_UNMARKED or _IDS.search(run):
        return False
    # In a path or a name, most parts have one case or are a word. In a key, hardly any is.
    parts = re.split(r"[/_-]", run)
    mixed = [part for part in parts if part not in (part.lower(), part.upper(), part.title())]
    return len("".join(mixed)) >= 20 and looks_random(run)
