"""The memory store's files: those of a store, or each version that a trace wrote."""

from msgspec import Struct

from ctxlab.core.events import Remembered
from ctxlab.core.trace import Trace
from ctxlab.memory import MemoryStore
from ctxlab.present.scene import Scene

EXPLANATION = "They are kept outside the context, so they outlive a compaction and the session."


class MemoryFile(Struct):
    """One version of a file, from step `start` up to but not including `end`."""

    name: str
    type: str
    about: str
    text: str
    start: int = 0
    end: int | None = None

    def exists_at(self, step: int) -> bool:
        return self.start <= step and (self.end is None or step < self.end)


def files_of_store(store: MemoryStore) -> list[MemoryFile]:
    files = [MemoryFile(f"{m.name}.md", m.type, m.description, m.text) for m in store.memories()]
    index = store.index()
    return [MemoryFile("MEMORY.md", "index", "", index), *files] if index else files


def files_of_trace(trace: Trace, scene: Scene) -> list[MemoryFile]:
    files: list[MemoryFile] = []
    latest: dict[str, MemoryFile] = {}
    for step, event in enumerate(trace.events):
        if not isinstance(event, Remembered):
            continue
        if older := latest.pop(event.name, None):
            older.end = step
        if event.action != "deleted":
            about = f"{event.action} {scene.steps[step].when}"
            files.append(MemoryFile(f"{event.name}.md", event.memory_type, about, event.text, step))
            latest[event.name] = files[-1]
    return files


def numbered(files: list[MemoryFile]) -> list[MemoryFile]:
    """The files with no text, and with numbers for names."""
    numbers = {name: n for n, name in enumerate(dict.fromkeys(file.name for file in files), 1)}
    return [MemoryFile(f"File {numbers[f.name]}", f.type, "", "", f.start, f.end) for f in files]
