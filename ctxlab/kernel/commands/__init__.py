"""Every slash command, in the order and the groups of /help."""

from ctxlab.agent import SCENARIOS
from ctxlab.analysis.sheet import Line
from ctxlab.core.models import MODELS
from ctxlab.kernel import arguments
from ctxlab.kernel.commands import history, live, look, sessions, settings, talk, work
from ctxlab.kernel.commands.base import Command, Parts, note, said
from ctxlab.kernel.desk import Desk
from ctxlab.policy import PRESETS


def explain(_: Desk, name: str) -> Parts:
    """/help [COMMAND]
    List the commands, or explain one.
    """
    if name:
        command = COMMANDS[arguments.choice("/" + name.removeprefix("/"), COMMANDS, "command")]
        yield Line("text", f"{command.purpose} {command.detail}", command.usage)
        return
    yield said("Commands act on the variable called session. Everything else in a cell is Python.")
    for title, commands in GROUPS.items():
        yield Line("heading", title)
        yield from (Line("text", command.purpose, command.usage) for command in commands)
    yield note("After /load of a transcript, a command quotes its text only if you add --text.")


GROUPS = {
    "Say and ask": [
        Command(talk.say),
        Command(talk.ask),
        Command(talk.recall),
    ],
    "Fill the window": [
        Command(work.fill),
        Command(work.step),
        Command(work.run, SCENARIOS),
    ],
    "Look": [
        Command(look.context),
        Command(look.show, ("summary", "notes")),
        Command(look.memory, ("add",)),
        Command(look.lab),
    ],
    "Make room": [
        Command(history.compact),
        Command(history.clear),
        Command(history.resume),
        Command(history.rewind, (*history.REWINDS, "undo")),
    ],
    "Change the rules": [
        Command(settings.policy, PRESETS),
        Command(settings.window),
        Command(settings.autocompact, ("auto",)),
        Command(settings.cache, settings.CACHES),
        Command(settings.wait),
        Command(live.model, ("off", *MODELS)),
    ],
    "Sessions": [
        Command(sessions.new),
        Command(sessions.fork),
        Command(sessions.load),
        Command(sessions.save, ("--overwrite",)),
        Command(sessions.back),
        Command(explain),
    ],
}
COMMANDS = {command.usage.split()[0]: command for group in GROUPS.values() for command in group}
