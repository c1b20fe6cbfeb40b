"""Builds the course and the docs as a static site: `python -m docs.web.build [FOLDER]`.

1. Run each notebook, with outputs.py making its widgets work with no kernel.
2. Write it as Markdown, beside copies of the README and the docs.
3. Let MkDocs make the site of those.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
from html import escape
from pathlib import Path

import nbformat
from mkdocs.commands.build import build
from mkdocs.config import load_config
from nbclient import NotebookClient

from ctxlab.core.files import write_file
from ctxlab.widgets.wire import WIDGET_VIEW
from docs.web.outputs import write_shared_files

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
NEEDS_PYTHON = (
    '<p class="needs-python">{} needs Python: run this lesson with <code>ctxlab lab</code>.</p>'
)
BANNER = (
    '<p class="needs-python">This page is the lesson with its outputs. The views and the bets work '
    "here. To change the code, run it with <code>ctxlab lab</code>.</p>"
)


def build_site(site: Path, notebooks: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        pages = Path(temporary, "pages")
        shutil.copytree(ROOT / "docs" / "images", pages / "docs" / "images")
        for folder in ("notebooks", "views"):
            (pages / folder).mkdir()
        for name in ("site.js", "site.css"):
            shutil.copy(HERE / name, pages)
        shutil.copy(ROOT / "LICENSE", pages)
        write_shared_files(pages / "views")

        docs = sorted((ROOT / "docs").glob("*.md"))
        for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *docs]:
            text = _with_site_links(page.read_text(encoding="utf-8"))
            write_file(pages / page.relative_to(ROOT), text.encode())
        for path in notebooks:
            text = _with_site_links(_as_markdown(_run(path, pages / "views")))
            write_file(pages / "notebooks" / f"{path.stem}.md", text.encode())

        nav = [
            {"Home": "README.md"},
            {"The course": [f"notebooks/{path.stem}.md" for path in notebooks]},
            *({heading: listed} for heading, listed in contents().items()),
            {"Releases": ["CHANGELOG.md"]},
        ]
        config = str(HERE / "mkdocs.yml")
        build(load_config(config, docs_dir=str(pages), site_dir=str(site.resolve()), nav=nav))
    write_file(site / ".nojekyll", b"")  # GitHub Pages then serves the files as they are


def contents() -> dict[str, list[str]]:
    """The docs' pages under each heading of the README's list, which the navigation follows."""
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    return {
        heading: re.findall(r"\((docs/[\w-]+\.md)\)", table)
        for heading, table in re.findall(r"(?m)^### (.+)\n\n((?:\|.*\n)+)", readme)
    }


def _run(path: Path, views: Path) -> nbformat.NotebookNode:
    notebook = nbformat.read(path, as_version=4)
    setup = (
        f"import sys; sys.path.insert(0, {str(ROOT)!r})\n"
        f"from docs.web.outputs import install; install({str(views)!r}, {path.stem!r})"
    )
    notebook.cells.insert(0, nbformat.v4.new_code_cell(setup))
    client = NotebookClient(notebook, timeout=600, store_widget_state=False, coalesce_streams=True)
    with tempfile.TemporaryDirectory() as folder:
        client.execute(cwd=folder, stderr=subprocess.DEVNULL)
    del notebook.cells[0]
    print(f"Ran {path.name}", flush=True)
    return notebook


def _as_markdown(notebook: nbformat.NotebookNode) -> str:
    parts = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            parts.append(cell.source.replace("<details>", '<details markdown="1">'))
            continue
        language = "text" if cell.source.startswith("/") else "python"
        parts += [f"````{language}\n{cell.source}\n````", *map(_output, cell.outputs)]
        if re.search(r"(?m)^check\(", cell.source):
            parts.append(NEEDS_PYTHON.format("Checking your answer"))
    parts.insert(1, BANNER)
    return "\n\n".join(parts)


def _output(output: nbformat.NotebookNode) -> str:
    data = output.get("data", {"text/plain": output.get("text", "")})
    if "text/markdown" in data:
        return data["text/markdown"]
    html = data.get("text/html") or data.get("image/svg+xml")
    html = html or f"<pre>{escape(data.get('text/plain', ''))}</pre>"
    html = html.replace(" Run this cell to get the control.", "")
    is_still = WIDGET_VIEW in data or "application/vnd.plotly.v1+json" in data
    note = NEEDS_PYTHON.format("This is a still. Changing it") if is_still else ""
    return f'<div class="output">{html}{note}</div>'


def _with_site_links(text: str) -> str:
    """Links to a notebook lead to its page. Those to other source files become plain text."""
    text = re.sub(r"(\]\([^)\s:]+)\.ipynb", r"\1.md", text)
    text = re.sub(r"(\]\((?:\.\./)?notebooks)/?\)", r"\1/00-tour.md)", text)
    return re.sub(
        r"\[([^\]]+)\]\((?:\.\./)?(?:ctxlab|benchmarks|binder|tests)\b[^)]*\)", r"\1", text
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "site")
    build_site(parser.parse_args().folder, sorted((ROOT / "notebooks").glob("*.ipynb")))
