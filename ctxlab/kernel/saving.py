"""Saving a bench to one file, and going on from a file.

The file is an ordinary saved session. Its header also carries what the log does not hold: the
in-memory files, memory, the clock and the script's progress. A file without that, such as a
transcript or one that `Session.save` wrote, opens with what its log tells.
"""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ctxlab.agent import Workspace
from ctxlab.analysis.advice.settings import policy_of
from ctxlab.core.clock import Clock
from ctxlab.core.errors import CtxlabError, TranscriptError
from ctxlab.core.events import Called, Remembered
from ctxlab.core.paths import user_path
from ctxlab.core.trace import Trace, read_trace
from ctxlab.kernel.bench import Bench
from ctxlab.kernel.progress import Checkpoint, Progress, ScriptPlace
from ctxlab.kernel.recorded import give_project, recorded_project
from ctxlab.memory import MemoryStore, Project
from ctxlab.memory.files import resolve
from ctxlab.memory.store import INDEX
from ctxlab.policy import PRESETS, Policy
from ctxlab.present.lines import compacted_at, limits_shown
from ctxlab.session import Session
from ctxlab.session.settings import has_own_stages
from ctxlab.transcripts import load


class SavedFiles(Struct):
    cwd: str
    texts: dict[str, str]

    def workspace(self) -> Workspace:
        return Workspace(self.texts, self.cwd)


class SavedProject(Struct):
    cwd: str
    home: str
    files: SavedFiles | None  # None for a folder on disk, which is not copied
    memory: dict[str, str]


class SavedBench(Struct):
    """What `About.attached` holds."""

    steps: int  # the log's length at that time; a session that keeps saving goes on from there
    now: float
    project: SavedProject | None
    shop: SavedFiles | None  # None if the script works on the project's own files
    place: ScriptPlace
    checkpoints: list[Checkpoint]


def save(bench: Bench, path: str, overwrite: bool) -> None:
    """Write the bench to `path`. Without `overwrite`, nothing that the file holds may be lost."""
    session, state = bench.session, _state_of(bench)
    file = user_path(path).resolve()
    if file.is_file() and _is_transcript(file):
        raise CtxlabError(
            f"{path} is a transcript, which /save never replaces. Choose another name."
        )
    if bench.is_fork and not overwrite and file.is_file() and file not in bench.own_files:
        raise CtxlabError(
            f"You are in a fork, and {path} was not saved from it, so it was left as it is. "
            "Choose another name, or add --overwrite."
        )
    earlier = Trace(()) if overwrite else _saved_in(file)
    if list(earlier.events) != bench.since(0)[: len(earlier.events)]:
        raise CtxlabError(
            f"{path} holds a saved session with other work, so it was left as it is. /load opens "
            "it. To save this one, choose another name, or add --overwrite."
        )
    if _has_other_files(earlier, state, bench):
        raise CtxlabError(
            f"{path} holds a CLAUDE.md, memory or files that this session lacks, so it was left "
            "as it is. Choose another name, or add --overwrite."
        )
    about = session.about
    session.about = replace(about, attached=msgspec.json.encode(state).decode())
    try:
        session.save(path, overwrite=overwrite)
        bench.own_files.add(file)
    finally:
        session.about = about


def reopen(trace: Trace) -> Bench:
    """Go on from the end of a trace, with the context exactly as it was there."""
    state = _attached_to(trace)
    policy: str | Policy | None = None
    if has_own_stages(trace.setup):  # they are code, which no file holds
        policy = trace.setup.policy if trace.setup.policy in PRESETS else "claude-code"
    elif not trace.setup.settings and (trace.setup.policy == "claude-code" or compacted_at(trace)):
        policy = _policy_like(trace)
    now = max([event.time for event in trace.events] + [state.now if state else 0.0])
    about = replace(trace.about, skipped=(), attached="")
    session = Session.from_trace(trace, policy=policy, clock=Clock(now), about=about)
    for _, event, view in trace.walk():  # the cache is the server's, so it outlives a restart
        if isinstance(event, Called) and event.purpose == "turn":
            session.prompt_cache.call(view, event.model, event.time, 0)
    if state is None:
        bench = Bench.of(session)
        if not trace.about.private:
            bench.project()
        return bench

    shop = state.shop.workspace() if state.shop else None
    if saved := state.project:
        project = Project(saved.files.workspace(), saved.cwd, saved.home) if saved.files else None
        project = project or recorded_project(session)
        project.memory = MemoryStore.from_files(saved.memory)
        give_project(session, project)
        shop = shop or (project.files if isinstance(project.files, Workspace) else None)
    bench = Bench(session, Progress(shop or Workspace()))
    bench.progress.place, bench.progress.checkpoints = state.place, state.checkpoints
    bench.retrace(state.steps)
    return bench


def _policy_like(transcript: Trace) -> Policy:
    """Claude Code's policy, with its compaction line where the Lab draws the transcript's."""
    window, line = transcript.limits.window, limits_shown(transcript).compact_at
    policy = policy_of(transcript, window)
    if line in (0, policy.limits(window).compact_at):
        return policy
    return policy.replace(**policy.changes_for(window, compact_at=line / window))


def _state_of(bench: Bench) -> SavedBench:
    session, progress, saved = bench.session, bench.progress, None
    if project := session.project:
        files = _saved(project.files) if isinstance(project.files, Workspace) else None
        saved = SavedProject(project.cwd, project.home, files, project.memory.files())
    shop = None if bench.works_in_project else _saved(progress.shop)
    now = float(session.clock())
    return SavedBench(bench.steps, now, saved, shop, progress.place, progress.checkpoints)


def _saved(files: Workspace) -> SavedFiles:
    return SavedFiles(files.cwd, files.contents())


def _attached_to(trace: Trace) -> SavedBench | None:
    if not trace.about.attached:
        return None
    try:
        return msgspec.json.decode(trace.about.attached, type=SavedBench)
    except (ValueError, RecursionError) as error:
        raise TranscriptError(
            "The files and memory that were saved with this session are damaged; "
            "Session.open(path) opens its conversation alone."
        ) from error


def _is_transcript(file: Path) -> bool:
    """Whether an agent wrote the file, and not ctxlab."""
    with suppress(CtxlabError):
        return not _saved_in(file).events and load(file).about.source == "transcript"
    return False


def _saved_in(file: Path) -> Trace:
    """The session that ctxlab saved there. Any other file is for `Session.save` to refuse."""
    with suppress(TranscriptError):
        if file.is_file():
            return read_trace(file)
    return Trace(())


def _has_other_files(earlier: Trace, state: SavedBench, bench: Bench) -> bool:
    """Whether an earlier save has lines in its project that neither `state` nor the log has.

    `Session.save` compares only the logs, and a line that /memory adds is in no log.
    """
    old = _attached_to(earlier)
    if old is None:
        return False
    cwd = bench.progress.shop.cwd
    in_log = {resolve(path, cwd) for each in state.checkpoints for path in each.files}
    for event in bench.since(0):
        if isinstance(event, Remembered):
            in_log |= {f"{event.name}.md", INDEX}
    texts = _texts(state)
    return any(
        not set(text.splitlines()) <= set(texts.get(name, "").splitlines())
        for name, text in _texts(old).items()
        if name not in in_log
    )


def _texts(state: SavedBench) -> dict[str, str]:
    """The project's files by their paths, and those of memory by their names."""
    if state.project is None:
        return {}
    return (state.project.files.texts if state.project.files else {}) | state.project.memory
