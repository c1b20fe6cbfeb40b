"""What Tab offers on a line that starts with a slash."""

from ctxlab.kernel.commands import COMMANDS


def completions(line: str) -> tuple[str, list[str]]:
    """The word being typed, and what it could become. With none, IPython offers file names."""
    name, space, rest = line.partition(" ")
    if not space:
        return name, [command for command in COMMANDS if command.startswith(name.lower())]
    typed = rest.rpartition(" ")[2]
    words = COMMANDS[name].words if name in COMMANDS else ()
    if name == "/help":
        words = [command[1:] for command in COMMANDS]
    return typed, [word for word in words if word.startswith(typed)]
