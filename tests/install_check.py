"""Installs ctxlab as a user does, outside the checkout, and runs the lessons and every command.

Not part of the test suite: it needs a package index and some minutes. `make test-install` runs it.

    python -m tests.install_check wheel [--python 3.13]    a wheel, built from the sdist
    python -m tests.install_check git                      the last commit, by a git URL
    python -m tests.install_check lowest                   the wheel, on the oldest dependencies
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.api_server import ApiServer

ROOT = Path(__file__).parents[1]
COMMANDS = (
    "inspect latest --losses --advise --find discount",
    "inspect --sample --json",
    "inspect --sample --html report.html",
    "history --losses --advise --html history.html",
    "replay --sample --policy claude-code",
    "score --sample --html scores.html",
    "handoff --sample",
    "lab --check",  # starts JupyterLab, and runs every lesson in the ctxlab kernel
)
LABELS = [{"type": "rule", "fact": "Never round totals.", "keys": ["round"]}]


def run(*command, **options):
    """What a command prints. If it fails, so does the check."""
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"FAILED  {' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def install(how, python, work):
    """Make an environment that has only ctxlab and its dependencies. Returns its bin folder."""
    run("uv", "venv", "--python", python, work / "env")
    if how == "git":
        wanted = [f"git+{ROOT.as_uri()}@{run('git', 'rev-parse', 'HEAD', cwd=ROOT).strip()}"]
    else:
        run("uv", "build", "--python", python, "--out-dir", work / "dist", ROOT)
        wanted = list((work / "dist").glob("*.whl"))
    if how == "lowest":
        wanted += ["--resolution", "lowest-direct", "--requirements", ROOT / "pyproject.toml"]
    run("uv", "pip", "install", "--python", work / "env", *wanted)
    return work / "env" / "bin"


def check(bin_, home):
    """Use ctxlab as someone whose home is `home`, and who has not activated its environment."""
    theirs = ("ANTHROPIC_", "PYTHON", "JUPYTER", "IPYTHON", "XDG_", "CTXLAB_", "VIRTUAL_ENV")
    env = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    env |= {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / ".claude"), "PATH": os.defpath}
    user = {"env": env, "cwd": home}

    def ctxlab(words):
        run(bin_ / "ctxlab", *words.split(), **user)
        print(f"ok      ctxlab {words}", flush=True)

    project = "".join(letter if letter.isalnum() else "-" for letter in str(home))
    session = home / ".claude" / "projects" / project / "sample.jsonl"
    session.parent.mkdir(parents=True)
    write = "import sys, ctxlab.transcripts as t; t.write_sample(sys.argv[1])"
    run(bin_ / "python", "-c", write, session, **user)

    ctxlab("hook install")
    settings = json.loads((home / ".claude" / "settings.json").read_bytes())
    hook = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    if not run("sh", "-c", hook, input=json.dumps({"transcript_path": str(session)}), **user):
        sys.exit(f"FAILED  The hook printed no note: {hook}")
    print("ok      the hook prints a note")
    ctxlab("hook remove")

    with ApiServer() as api:
        api.answer = lambda body: "[1]" if "<recorded>" in json.dumps(body) else json.dumps(LABELS)
        ctxlab(f"label --sample --model claude-haiku-4-5 --base-url {api.url}")
    for words in COMMANDS:
        ctxlab(words)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("how", choices=("wheel", "git", "lowest"))
    parser.add_argument("--python", default=sys.executable, help="a version, or an interpreter")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="ctxlab-install-") as name:
        work = Path(name).resolve()
        (work / "home").mkdir()
        check(install(args.how, args.python, work), work / "home")
