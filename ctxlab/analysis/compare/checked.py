"""Call someone else's summariser, and hold it to its contract: some text, within the budget.

A `Session` forgives a summariser that fails, because the work must go on. A measurement must not:
a text that is too long keeps more than its rivals were allowed to.
"""

from dataclasses import dataclass, field

from ctxlab.core.errors import CompactionFailed
from ctxlab.core.frozen import Json, well_formed
from ctxlab.core.protocols import Summarizer
from ctxlab.core.tokens import count_tokens


@dataclass
class CheckedSummarizer:
    """Raises CompactionFailed at each breach. Its message quotes nothing; its cause may."""

    summarizer: Summarizer
    failures: list[str] = field(default_factory=list)

    def __call__(self, messages: list[Json], *, budget: int, instructions: str) -> str:
        try:
            text: object = self.summarizer(messages, budget=budget, instructions=instructions)
        except (Exception, SystemExit) as error:
            raise self._failed(f"raised {type(error).__name__}") from error
        if text is not None and not isinstance(text, str):
            raise self._failed(f"returned a value of type {type(text).__name__}, not a string")
        if not text or not text.strip():
            raise self._failed("returned no text")
        text = well_formed(text)
        if (tokens := count_tokens(text)) > budget:
            raise self._failed(f"wrote {tokens:,} tokens, over its budget of {budget:,}")
        return text

    def _failed(self, what: str) -> CompactionFailed:
        self.failures.append(f"The summariser {what}.")
        return CompactionFailed(self.failures[-1])
