"""Which tabs the Lab and the report have, and where they open."""

from ctxlab.core.events import Configured, Edited, Remembered
from ctxlab.core.trace import Trace
from ctxlab.present.scene import Scene

RUN_TABS = ("overview", "stages", "diff", "facts", "timeline", "compare")
QUESTION_TABS = ("overview", "filled", "cost", "lost", "find", "helped")
ALL_TABS = {*RUN_TABS, *QUESTION_TABS, "memory", "messages", "reservoir", "flow"}


def tabs_for(trace: Trace) -> list[str]:
    """The Lab's tabs. A user's own session gets the overview and the five questions."""
    own = trace.about.source == "transcript" or trace.about.private
    remembers = any(isinstance(event, Remembered) for event in trace.events)
    tabs = QUESTION_TABS if own else RUN_TABS
    return [*tabs, "memory"] if remembers else list(tabs)


def opening_step(trace: Trace, scene: Scene) -> int:
    """A transcript opens at its fullest call, and any other trace at its first compaction."""
    if trace.about.source == "transcript":
        return scene.fullest
    return first_compaction(scene)


def first_compaction(scene: Scene) -> int:
    """The step of the first compaction, or -1 for the last step if there is none."""
    return scene.compactions[0].step if scene.compactions else -1


def latest_step(trace: Trace) -> int:
    """The last step, but for those that only made a transcript ready to go on from."""
    step = len(trace.events) - 1
    while step > 0 and trace.about.source == "transcript":
        event = trace.events[step]
        if not (
            isinstance(event, Configured)
            or (isinstance(event, Edited) and event.action == "mended")
        ):
            break
        step -= 1
    return step
