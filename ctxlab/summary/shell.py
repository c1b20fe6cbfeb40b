"""What a shell command did, as far as its words and its output show it."""

import re
from collections.abc import Iterator

from ctxlab.text.display import one_line

_QUOTED_OR_BREAK = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|(&&|\|\|?|[;\n])""")
_PREFIX = re.compile(
    r"[( ]*(?:\w+=\S* +|timeout \S+ +|(?:sudo|time|do|then|npx|bunx) +"
    r"|(?:uv|poetry|bundle) (?:run|exec) +|pnpm exec +|\S*python[\d.]* -m +)*+(?:\S*/)?"
)
_TEST = re.compile(
    r"(?:pytest|unittest|jest|vitest|rspec|phpunit|ctest|tox|(?:run[-_])?tests?\.sh"
    r"|(?:go|cargo|mix|mise|make|just|npm|pnpm|yarn|bun|deno|dotnet|swift|mvn|gradlew?|rake|rails"
    r"|playwright)(?: run)? (?:(?:nex)?test[\w:-]*|verify)"
    r"|xcodebuild.* test)(?:\s|$)"
)
_LOOKS = re.compile(
    r"(?:cd|ls|cat|head|tail|grep|rg|find|wc|echo|pwd|which|sort|uniq|jq|awk|cut|tr|tree|diff|sleep"
    r"|mkdir|true|for|done|sed -n|gh \w+ (?:view|list|diff|checks)"
    r"|git (?:-C \S+ )?(?:status|diff|log|show|add|fetch|rev-parse|ls-\w+|branch(?! -[dDmM]))"
    r")(?:\s|$)"
)
# A test's name can hold any word, so only a runner's own lines count: a mark, or a tally.
_PASSED_TEST = re.compile(r"\s*(?:[✓✔√]|\(pass\)|ok \d|--- PASS|=== RUN)|.* (?:PASSED|\.\.\. ok)\b")
_FAILED = re.compile(
    r"^(?:\[\S+\])?\W*(?:FAIL|FAILED|TEST FAILED|BUILD FAILED)\b|\(fail\) "
    r"|(?:^\s*|[,:;=|] +|with )[1-9]\d* (?:tests? )?(?:failed|failing|fail|failures?|errors?)"
    r"(?:[,;.]| in | [|=(]|\s*$)"
)
_PASSED = re.compile(
    r"^(?:\[\S+\])?\W*(?:PASS\b|OK\b|ok\s|TEST SUCCEEDED)|\b[1-9]\d* pass(?:ed|ing)?\b|\b0 failures"
)
_TELLING = re.compile(r"error\b|fail|fatal|panic|denied|conflict|not found|\w:\d+:", re.IGNORECASE)
_COMMITTED = re.compile(r"^\[(\S+) (?:\(root-commit\) )?([\da-f]{7,40})\] (.+)", re.MULTILINE)
_BRANCH = re.compile(
    r"^(?:On branch (\S+)|Switched to (?:a new )?branch '(\S+)'|\[(\S+) [\da-f]{7,40}\] )",
    re.MULTILINE,
)
_PUSHED = re.compile(r"^ [ +*].* -> (\S+)", re.MULTILINE)
_PULL_REQUEST = re.compile(r"https://\S{1,200}/(?:pull|merge_requests)/\d+")


def steps_of(command: str) -> list[str]:
    """The programs that a command line runs, each with its arguments."""
    line = command.partition("<<")[0][:4000].replace("\\\n", " ")  # a here-document is only data
    marked = _QUOTED_OR_BREAK.sub(lambda found: "\0" if found[1] else found[0], line)
    steps = (_PREFIX.sub("", step.strip(), count=1) for step in marked.split("\0"))
    return [step for step in steps if step and not step.startswith("#")]


def runs_tests(steps: list[str]) -> bool:
    return any(map(_TEST.match, steps))


def only_looks(steps: list[str]) -> bool:
    return all(_LOOKS.match(step) and " > " not in step for step in steps)


def verdict_of(output: str, is_error: bool) -> tuple[str, str]:
    """How a test run ended, and the lines that show it. A pipe can hide the exit code."""
    lines = [line[:300] for line in output.splitlines()[-300:] if line.strip()]
    tallies = [line for line in lines if not _PASSED_TEST.match(line)]
    if bad := [line for line in tallies if _FAILED.search(line)]:
        bad = [line for line in bad if len(line.split()) > 1] or bad[:1]
        return "failed", " … ".join(one_line(line, 120) for line in bad[:2] + bad[2:][-1:])
    if is_error:  # perhaps of another step of the command
        return "ended with an error", telling_line(output)
    if good := [line for line in tallies if _PASSED.search(line)]:
        return "passed", one_line(good[-1], 120)
    return "ran", one_line("".join(lines[-1:]), 120)


def telling_line(output: str) -> str:
    """The line of a failure's output that says most about it."""
    lines = [line for line in output[-8000:].splitlines() if line.strip()] or [""]
    telling = [line for line in lines if _TELLING.search(line)] or lines[-1:]
    return one_line(max(telling[:8], key=lambda line: min(len(line.split()), 8)), 200)


def shipped(command: str, output: str) -> Iterator[str]:
    """The commit, push and pull request that a command asked for and its output confirms."""
    if re.search(r"\bgit (?:-\S+ \S+ )*commit", command) and (made := _COMMITTED.search(output)):
        yield one_line(f"committed {made[2]} on {made[1]}, “{made[3]}”", 180)
    if "git push" in command and "rejected]" not in output and _PUSHED.search(output):
        yield "pushed"
    if re.search(r"\b(?:pr|mr) create", command) and (opened := _PULL_REQUEST.search(output)):
        yield one_line(f"opened {opened[0]}")


def branch_in(command: str, output: str) -> str:
    """The branch that git says is checked out, or ""."""
    found = _BRANCH.findall(output[:4000]) if "git " in command else []
    return one_line("".join(found[-1]), 120) if found else ""


def removed(steps: list[str]) -> Iterator[tuple[str, str]]:
    """Each path that `rm` or `mv` was given, with where it went; "" if it was deleted."""
    for step in steps:
        program, *rest = re.findall(r"""'[^']*'|"[^"]*"|\S+""", step.removeprefix("git "))
        paths = [
            word.strip("'\")") for word in rest if not word.startswith("-") and ">" not in word
        ]
        if program == "rm" and "--cached" not in rest:
            yield from ((path, "") for path in paths if path)
        elif program == "mv":
            yield from ((path, paths[-1]) for path in paths[:-1] if path)
