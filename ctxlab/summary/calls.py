"""One tool call with its result, whichever agent made it."""

import re
from collections import Counter
from dataclasses import dataclass
from posixpath import dirname

from ctxlab.core.frozen import Json
from ctxlab.text.display import one_line

_PATH_KEYS = ("file_path", "notebook_path", "path")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_SCRATCH = re.compile(r"/\.claude/(?:plans|projects|skills)/|^(?:/private)?/(?:tmp|var)/")


@dataclass(eq=False, slots=True)
class CallMade:
    """A tool call, and how it went."""

    tool: str
    arguments: Json
    exchange: int = 0
    source: int = 0
    mishap: str = "no result yet"  # or "failed", "refused"; "" if it went well

    @property
    def path(self) -> str:
        """The file that it names, with forward slashes."""
        return next((self.text(key) for key in _PATH_KEYS if self.text(key)), "").replace("\\", "/")

    @property
    def command(self) -> str:
        """The shell command, if it has one. Beside a path, "command" is only an editor's verb."""
        command = self.arguments.get("command") or self.arguments.get("cmd") or ""
        if isinstance(command, list):
            command = " ".join(
                map(str, command[2:] if command[1:2] in (["-lc"], ["-c"]) else command)
            )
        return "" if self.path else str(command)

    def text(self, key: str) -> str:
        value = self.arguments.get(key)
        return value if isinstance(value, str) else ""

    def listed(self, key: str) -> list[Json]:
        """An argument that is a list of objects."""
        value = self.arguments.get(key)
        return [part for part in value if isinstance(part, dict)] if isinstance(value, list) else []

    def subject(self, root: str) -> str:
        """What it was about, in a few words: its command, its file or its first text."""
        command = re.sub(r"^cd \S+ && | 2>&1", "", self.command[:600])
        values = self.arguments.values()
        others = (value for type_ in (str, int) for value in values if isinstance(value, type_))
        subject = command or self.text("pattern") or self.path or str(next(others, ""))
        return one_line(relative(subject[:600], root), 130).replace("`", "'")

    def label(self, root: str) -> str:
        """Such as "Bash `pytest -q`"."""
        subject = self.subject(root)
        return f"{self.tool} `{subject}`" if subject else self.tool


def root_of(calls: list[CallMade]) -> str:
    """The project's folder, which Messages do not name: the deepest that holds the files used."""
    files = {path for call in calls if _ABSOLUTE.match(path := call.path) and len(path) < 500}
    files = {path for path in files if not _SCRATCH.search(path)} or files
    folders = Counter(path[: slash.start()] for path in files for slash in re.finditer("/", path))
    common = [folder for folder, count in folders.items() if count >= 0.7 * len(files)]
    common.sort(key=len, reverse=True)
    # The work may all be in one subfolder. Commands show that, as their paths are relative.
    typed = {word.removeprefix("./") for call in calls for word in call.command[:500].split()}
    typed = {path for word in typed for path in (word, dirname(word)) if "/" in path[1:]}
    for root in common:
        inside = [path.removeprefix(f"{root}/") for path in files if path.startswith(f"{root}/")]
        if any(path in typed or dirname(path) in typed for path in inside):
            return root
    # Or else hold as many files as can be, but do not go up as far as the user's home folder.
    deep = [folder for folder in common if folder.count("/") > 3]
    root = max(deep, key=folders.__getitem__, default=common[0] if common else "")
    is_flat = all(dirname(path) == root for path in files)
    return dirname(root).rstrip("/") if is_flat else root  # people say "shop/cart.py"


def relative(text: str, root: str) -> str:
    """The text with every path under `root` made relative."""
    return re.sub(rf"(?<![\w./-]){re.escape(root)}/(?=[\w.])", "", text) if root else text
