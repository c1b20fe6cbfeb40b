"""`ctxlab lab --check`: a rehearsal, in a temporary folder. The learner's files are not touched."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import NoSuchKernel
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError

from ctxlab.cli.lab_folder import jupyter_arguments, notebook_on
from ctxlab.cli.lessons import TOUR, copy_lessons
from ctxlab.cli.terminal import one_line
from ctxlab.core.errors import CtxlabError
from ctxlab.text.numbers import counted

PATIENCE = 180  # seconds, for the server to start or a cell to end
EXTENSIONS = {"@jupyter-widgets/jupyterlab-manager": "jupyterlab_widgets", "anywidget": "anywidget"}
PAGE_CONFIG = re.compile(r'id="jupyter-config-data"[^>]*>(.*?)</script>', re.DOTALL)
NO_KERNEL = "Jupyter does not know the ctxlab kernel: install ctxlab where JupyterLab is installed."


def check(folder: Path, transcript: Path | None) -> int:
    with tempfile.TemporaryDirectory(prefix="ctxlab-", ignore_cleanup_errors=True) as name:
        scratch = Path(name, "lessons")
        copy_lessons(scratch)
        if transcript is not None:
            notebook_on(transcript, scratch)
        checks: dict[str, Callable[[], None]] = {
            "your folder can be written": partial(check_folder, folder),
            "JupyterLab starts, with the kernel and the widgets": partial(check_server, Path(name)),
            **{p.name: partial(check_notebook, p) for p in sorted(scratch.glob("*.ipynb"))},
        }
        failed = sum(not _passes(label, test) for label, test in checks.items())
    print(f"{counted(failed, 'check')} failed." if failed else "All will run: start `ctxlab lab`.")
    return int(failed > 0)


def check_folder(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise CtxlabError(f"{nearest}: {error.strerror}; choose a folder with --dir.") from error


def check_notebook(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(
        notebook, timeout=PATIENCE, kernel_name="ctxlab", store_widget_state=False
    )
    try:
        client.execute(cwd=str(path.parent), stderr=subprocess.DEVNULL)
    except NoSuchKernel:
        raise CtxlabError(NO_KERNEL) from None
    except CellExecutionError as error:
        cell = f"Cell [{client.code_cells_executed}]"
        raise CtxlabError(f"{cell} raised {error.ename}: {error.evalue}") from None
    except (CellTimeoutError, RuntimeError):
        raise CtxlabError("The kernel died or stopped answering; is memory short?") from None


def check_server(scratch: Path) -> None:
    """Start the real server, and read the page that a browser would get."""
    own = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command = [sys.executable, "-m", "jupyterlab", *jupyter_arguments(scratch, TOUR, own)]
    env, log = {**os.environ, "JUPYTER_RUNTIME_DIR": str(scratch)}, scratch / "log"
    with log.open("wb") as out:
        server = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=out
        )
    try:
        page, kernels = _first_answers(server, scratch)
    finally:
        server.terminate()
        server.wait()
    found = PAGE_CONFIG.search(page)
    if not found:
        last = log.read_text(encoding="utf-8", errors="replace").strip().rpartition("\n")[2]
        raise CtxlabError(f"JupyterLab served no page: {last}")
    if "ctxlab" not in json.loads(kernels)["kernelspecs"]:
        raise CtxlabError(NO_KERNEL)
    config = json.loads(found[1])
    active = {e["name"] for e in config["federated_extensions"]} - {*config["disabledExtensions"]}
    for extension, package in EXTENSIONS.items():
        if extension not in active:
            raise CtxlabError(
                f"JupyterLab cannot draw widgets without {extension}: install {package}, "
                f"or run `jupyter labextension enable {extension}`."
            )


def _first_answers(server: "subprocess.Popen[bytes]", runtime: Path) -> tuple[str, str]:
    """The server picks a free port, and says which in its runtime file."""
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        try:
            info = json.loads(next(runtime.glob("jpserver-*.json")).read_bytes())
            return _get(info, "lab"), _get(info, "api/kernelspecs")
        except (StopIteration, ValueError, ConnectionRefusedError):  # it is not up yet
            time.sleep(0.1)
        except (OSError, HTTPException):
            break
    return "", ""


def _get(info: dict[str, Any], route: str) -> str:
    connection = HTTPConnection("127.0.0.1", info["port"], timeout=PATIENCE)
    try:
        headers = {"Authorization": f"token {info['token']}"}
        connection.request("GET", info["base_url"] + route, headers=headers)
        return connection.getresponse().read().decode()
    finally:
        connection.close()


def _passes(label: str, test: Callable[[], None]) -> bool:
    try:
        test()
    except CtxlabError as error:
        print(f"FAILED  {label}: {one_line(str(error), 300)}", flush=True)
        return False
    print(f"ok      {label}", flush=True)
    return True
