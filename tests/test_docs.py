"""The docs' examples run and print what the docs show, and every link between pages holds.

A fenced block's language says what is done with it:

- `python` is run. One whose first line is a comment such as `# mine.py` is saved there too.
- `console` is a `$ ctxlab` command, which is run, and below it what it prints.
- `text` that starts with a slash is a cell of the kernel, and is run.
- Any other `text` is what the example before it prints.
- `py`, `sh` and the rest are not run here.

In printed output, a line that is only `…` stands for any lines.
"""

import os
import re
import shlex
import sys
from datetime import datetime
from doctest import ELLIPSIS, NORMALIZE_WHITESPACE, OutputChecker
from pathlib import Path

import pytest

from ctxlab.cli import main
from ctxlab.transcripts import write_sample
from docs.web.build import contents
from tests.support.api_server import ApiServer
from tests.support.shell import cells  # noqa: F401

ROOT = Path(__file__).parents[1]
DOCS = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", *DOCS]
EXAMPLE = re.compile(r"(?ms)^```(python|console|text)\n(.*?)^```")


def examples(page):
    return EXAMPLE.findall(page.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("sample") / "sample.jsonl").read_bytes()


@pytest.fixture
def run(sample, tmp_path, monkeypatch, capsys, request):
    """Runs an example for a reader whose one session is the sample, and gives what it printed."""
    session = tmp_path / ".claude" / "projects" / "-teashop" / "fddf9dc4.jsonl"
    session.parent.mkdir(parents=True)
    session.write_bytes(sample)
    os.utime(session, (datetime(2026, 11, 2, 9, 30).timestamp(),) * 2)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / ".claude"))
    monkeypatch.setattr(sys, "path", list(sys.path))  # `ctxlab score` adds the folder to it
    names = {"__name__": "__main__"}

    def run(language, code):
        if language == "text":
            return request.getfixturevalue("cells")(code)
        if language == "console":
            main(shlex.split(code.removeprefix("$ ctxlab ")))
        else:
            if file := re.match(r"# (\w+\.py)\n", code):
                Path(file[1]).write_text(code, encoding="utf-8")
            exec(compile(code, "an example", "exec"), names)
        printed = "".join(capsys.readouterr())
        printed = printed.replace(sys.executable, "/home/you/ctxlab/.venv/bin/python")
        return printed.replace(str(tmp_path), "/home/you")

    with ApiServer() as api:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        yield run
    assert api.invalid == []


def matches(shown, printed):
    pattern = re.sub(r"(?m)^…$", "...", shown)
    return OutputChecker().check_output(pattern, printed, ELLIPSIS | NORMALIZE_WHITESPACE)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run_and_print_what_is_shown(page, run):
    printed = ""
    for language, code in examples(page):
        if language == "console":
            command, _, shown = code.partition("\n")
            printed = run(language, command)
        elif language == "text" and not code.startswith("/"):
            shown = code
        else:
            printed = run(language, code)
            continue
        assert matches(shown, printed), f"The page shows:\n{shown}\nIt now prints:\n{printed}"


def test_output_that_differs_does_not_match():
    assert matches("…\ncost $2.09\n…\n", "title\ncost   $2.09\nnote\n")
    assert not matches("…\ncost $2.09\n…\n", "title\ncost $2.10\nnote\n")
    assert not matches("cost $2.09\n", "cost $2.09\nnote\n")


def test_the_readme_lists_every_page_once():
    listed = [page for pages in contents().values() for page in pages]
    assert sorted(listed) == [f"docs/{page.name}" for page in DOCS]


def anchors(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))
    headings = re.findall(r"(?m)^#+ (.*)", prose)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_hold(page):
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
