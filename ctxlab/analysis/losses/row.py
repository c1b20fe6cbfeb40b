"""One row of the audit."""

from typing import Literal, NamedTuple

from ctxlab.analysis.sheet import Record

Standing = Literal["not in the summary", "cannot tell", "afterwards"]
MISSING: Standing = "not in the summary"
UNCLEAR: Standing = "cannot tell"
AFTERWARDS: Standing = "afterwards"  # not something lost, but trouble that followed


class Loss(NamedTuple):
    """Something that a compaction lost. Only `quote` and `nearest` hold the conversation's text."""

    what: str  # "your rule", "finding", "open item", "failed call", ...
    verdict: Standing
    detail: str
    quote: str  # with as much around it as it needs in order to be read alone
    block: int
    weight: float  # how much a successor would miss it; a lost rule has 3 or more
    nearest: str = ""  # for "cannot tell", the passage that is left and comes closest
    sentence: str = ""  # the part of the quote that was judged

    def record(self) -> Record:
        fields = ("what", "verdict", "detail", "quote", "nearest", "block")
        return {name: getattr(self, name) for name in fields}

    def __repr__(self) -> str:
        return f"<Loss: {self.what}, {self.verdict}. {self.detail}>"
