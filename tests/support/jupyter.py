"""A real JupyterLab or Notebook 7 on 127.0.0.1, driven by Playwright in Chromium.

from tests.support.jupyter import browser, jupyter  # noqa: F401

def test_it(jupyter):
    notebook = jupyter.open(["import ctxlab", "ctxlab.Lab(ctxlab.run('shop'))"])
    notebook.run_all()
    expect(notebook.page.locator(".cx")).to_be_visible()
    assert notebook.errors == []
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import sync_playwright

PATIENCE = 90  # seconds; CI machines are slow
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},  # draw every cell
    "@jupyter-widgets/jupyterlab-manager/plugin": {"saveState": True},  # the worst case for privacy
}
EXTENSIONS = Path(__file__).parents[2] / "ctxlab" / "widgets" / "labextension"
PANEL = "window.jupyterapp.shell.currentWidget"
KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"


class Notebook:
    """One open notebook. `errors` collects the page's uncaught errors and console errors."""

    def __init__(self, page, path):
        self.page, self.path, self.errors = page, path, []
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", self._on_console)

    def _on_console(self, message):
        if message.type == "error":
            self.errors.append(f"{message.text} ({message.location['url']})")

    def command(self, name, **arguments):
        script = "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def run_all(self):
        self.command("notebook:run-all-cells")
        self._raise_tracebacks()

    def run(self, index, source=None):
        """Runs a cell, with new source if some is given, and returns its output area."""
        self.page.evaluate(
            f"""([index, source]) => {{
                const notebook = {PANEL}.content;
                notebook.deselectAll();
                notebook.activeCellIndex = index;
                if (source !== null) notebook.activeCell.model.sharedModel.setSource(source);
            }}""",
            [index, source],
        )
        self.command("notebook:run-cell")
        self._raise_tracebacks()
        return self.output(index)

    def output(self, index):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index).locator(".jp-OutputArea").first

    def printed(self, index, source):
        """Runs a cell, and returns what it printed. The page may draw that a moment later."""
        self.run(index, source)
        cell = self.page.evaluate(f"{PANEL}.content.model.toJSON().cells[{index}]")
        return "".join("".join(output.get("text", "")) for output in cell["outputs"]).strip()

    def theme(self, name):
        """Switches to the "Light" or the "Dark" theme."""
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        self.page.wait_for_selector(f"[data-jp-theme-name='JupyterLab {name}']", state="attached")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def save(self):
        """Saves the notebook, widget state included, and returns the file's text."""
        self.page.evaluate(f"async () => {{ await {PANEL}.context.save() }}")
        return self.path.read_text(encoding="utf-8")

    def reopen(self):
        """Saves, shuts the kernel down, closes the tab and opens it again."""
        self.save()
        self.page.evaluate(f"async () => {{ await {PANEL}.sessionContext.shutdown() }}")
        self.page.evaluate(f"{PANEL}.dispose()")
        self.command("docmanager:open", path=self.path.name)
        self.page.wait_for_function(f"{KERNEL}?.status === 'idle'")

    def close(self):
        self.page.evaluate(f"async () => {{ await {PANEL}.sessionContext.shutdown() }}")
        self.page.context.close()

    def _raise_tracebacks(self):
        cells = self.page.evaluate(f"{PANEL}.content.model.toJSON().cells")
        for output in (output for cell in cells for output in cell.get("outputs", ())):
            assert output["output_type"] != "error", "\n".join(output["traceback"])


class Jupyter:
    """A running server. `root` is the folder that it serves."""

    def __init__(self, browser, root, url, token, app):
        self.browser, self.root, self.url, self.token, self.app = browser, root, url, token, app
        self._numbers = count()

    def open(self, notebook, kernel="python3", width=1280, height=1200, **context_options):
        """Opens a list of cells' sources, or the name of a notebook under `root`."""
        number = next(self._numbers)
        name = notebook if isinstance(notebook, str) else self._write(notebook, kernel, number)
        viewport = {"width": width, "height": height}
        page = self.browser.new_context(viewport=viewport, **context_options).new_page()
        page.set_default_timeout(PATIENCE * 1000)
        opened = Notebook(page, self.root / name)
        route = f"lab/workspaces/w{number}/tree" if self.app == "lab" else "notebooks"
        page.goto(f"{self.url}{route}/{name}?token={self.token}")
        page.wait_for_function(f"{KERNEL}?.status === 'idle'")
        page.wait_for_selector("#jupyterlab-splash", state="detached")
        if self.app == "lab":
            page.evaluate("window.jupyterapp.shell.collapseLeft()")
        opened.errors.clear()  # whatever Jupyter logs while it starts is not ours
        return opened

    def _write(self, sources, kernel, number):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
        notebook.metadata.kernelspec = {"name": kernel, "display_name": kernel}
        nbformat.write(notebook, self.root / f"test{number}.ipynb")
        return f"test{number}.ipynb"


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"no browser on PATH (looked for {', '.join(BROWSERS)})")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@contextmanager
def serve(browser, app="lab"):
    """Starts "lab" or "notebook" in a temporary folder, with none of the user's settings."""
    with tempfile.TemporaryDirectory(prefix="ctxlab-", ignore_cleanup_errors=True) as folder:
        home, token = Path(folder), secrets.token_hex(16)
        (home / "root").mkdir()
        with (home / "log").open("w") as log:
            command, env = _command(app, home / "root", token), _environment(home)
            server = subprocess.Popen(command, env=env, stdout=log, stderr=log)
        try:
            yield Jupyter(browser, home / "root", _wait_for_url(server, home), token, app)
        finally:
            server.terminate()
            server.wait(PATIENCE)


def _command(app, root, token):
    module, name = ("jupyterlab", "LabApp") if app == "lab" else (app, "JupyterNotebookApp")
    return [
        *(sys.executable, "-m", module, "--no-browser", "--allow-root", "--ip=127.0.0.1"),
        f"--ServerApp.root_dir={root}",
        f"--IdentityProvider.token={token}",
        f"--{name}.expose_app_in_browser=True",
        # This checkout's extension, since an installed copy may be older. LabApp serves its files.
        *(f"--{each}.extra_labextensions_path={EXTENSIONS}" for each in {name, "LabApp"}),
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]


def _environment(home):
    for plugin, values in SETTINGS.items():
        file = home / "settings" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values), encoding="utf-8")
    folders = {
        "HOME": home,
        "USERPROFILE": home,
        "CLAUDE_CONFIG_DIR": home / ".claude",
        "JUPYTER_CONFIG_DIR": home / "config",
        "JUPYTER_DATA_DIR": home / "data",
        "JUPYTER_RUNTIME_DIR": home / "runtime",
        "JUPYTERLAB_SETTINGS_DIR": home / "settings",
    }
    kept = {name: value for name, value in os.environ.items() if not name.startswith("ANTHROPIC_")}
    return kept | {name: str(path) for name, path in folders.items()}


def _wait_for_url(server, home):
    """The server picks a free port, and says which in its runtime file."""
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        for file in (home / "runtime").glob("jpserver-*.json"):
            if (text := file.read_text(encoding="utf-8")).endswith("}"):
                return json.loads(text)["url"]
        time.sleep(0.1)
    raise RuntimeError(f"Jupyter did not start:\n{(home / 'log').read_text(encoding='utf-8')}")


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def jupyter(browser):
    with serve(browser) as server:
        yield server
