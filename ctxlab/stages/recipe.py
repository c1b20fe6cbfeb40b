"""What a compaction writes, what it brings back, and in which order."""

from dataclasses import dataclass
from typing import Literal

from ctxlab import claude_code

Part = Literal["before", "boundary", "instructions", "summary", "kept", "files", "skills", "hooks"]


@dataclass(frozen=True)
class Recipe:
    """Token figures are for a window of 100,000 or more, and shrink with a smaller one."""

    summary_tokens: int = 4_000  # in o200k; it shrinks to no less than a quarter, if that fits
    room_share: float = 0.5  # of the room under the line, for all that a compaction leaves
    files: int = claude_code.RESTORED_FILES  # how many of the latest come back
    file_tokens: int = 5_000  # a larger file comes back as its path alone
    files_by: Literal["use", "modification"] = "use"  # what makes a file one of the latest
    skill_tokens: int = claude_code.SKILL_TOKENS
    all_skills_tokens: int = claude_code.ALL_SKILLS_TOKENS
    instructions_in: Literal["system", "messages"] = "system"  # where CLAUDE.md and memory go
    topic_files: bool = True  # whether memory's topic files load along with its index
    order: tuple[Part, ...] = (
        "boundary",
        "instructions",
        "summary",
        "kept",
        "files",
        "skills",
        "hooks",
    )
    manual_order: tuple[Part, ...] | None = None  # after /compact, if it differs
