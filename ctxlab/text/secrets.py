"""Masking what looks like a credential. A secret that looks like ordinary text gets through."""

import re

MASK = "[masked]"

_NAME = (
    r"(?:pass(?:word|wd|phrase)|secret|token|credentials?|(?:api|access|private|secret)[_ -]?key)"
)
_SPOKEN = r"(?:password|passphrase|lozinka|šifra|hasło)"
# Each pattern's last group is the secret, so what introduces it stays readable.
_SECRETS = [
    re.compile(pattern)
    for pattern in (
        r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]+-----|\Z))",
        # Keys that say whose they are.
        r"\b((?:sk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|xapp|hf|npm|pypi|whsec|shpat|lin_api)"
        r"[-_](?=[\w-]{0,60}[\dA-Z])[\w-]{16,})",
        r"\b((?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,})",
        r"(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
        r"://[^\s/:@]*:([^\s/]+)(?=@)",
        r"(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]+)",
        r"\b(?:[Bb]earer|(?i:authorization)[\"']?: [\"']?\w+) ((?=\S*[\d=])[\w.~+/=-]{8,})",
        r"(?:--password[= ]|curl [^\n]{0,200}?(?:-u|--user) [\"']?[^\s:]+:)([^\s\"']+)",
        # A value that is given to a secret's name: quoted, in a file of settings, or in a sentence.
        rf"(?i){_NAME}[\"']?\s*(?::=|=>|[:=]|is)\s*[\"'`]([^\s\"'`][^\"'`\n]{{3,200}})[\"'`]",
        r"(?:PASS(?:WORD|WD)?|SECRET|TOKEN|KEY)=(?![$\"'])(\S{4,})",
        rf"(?i)(?:{_NAME}\s*[:=]|{_NAME} is|{_SPOKEN} (?:je|to)|密码[是为:：])\s*"
        r"((?=[!-~]{0,200}[\d!@#%^])(?![\w.]+[(\[])[!-~]{6,})",
        r"(?im)^[^\w\n]{0,20}(?:\w{1,40}_)?pass(?:word|wd|phrase) ?[:=] ?"
        r"(?!str\b|string\b|None\b)(\w{6,})$",
    )
]
_LONG_RUN = re.compile(r"[A-Za-z\d+/]{32,}={0,2}")
_SWITCH = re.compile(r"[a-z][A-Z\d]|[A-Z]\d|\d[A-Za-z]")


def mask(text: str) -> str:
    for pattern in _SECRETS:
        text = pattern.sub(_masked, text)
    return _LONG_RUN.sub(lambda run: MASK if _is_random(run[0]) else run[0], text)


def _masked(match: re.Match[str]) -> str:
    start, end = match.span(1)
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]


def _is_random(run: str) -> bool:
    """Names and paths are made of words. Hashes have one case, and the work needs them."""
    mixed = run not in (run.lower(), run.upper()) and any(map(str.isdigit, run))
    return mixed and len(_SWITCH.findall(run)) > len(run) / 5
