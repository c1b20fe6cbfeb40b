import ast
import re
import sys
import tomllib
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import ctxlab

ROOT = Path(__file__).parents[1]
# The packages that are installed under one name and imported under another.
IMPORTED_AS = {
    "backports.zstd": "backports",
    "ipython": "IPython",
    "markdown-it-py": "markdown_it",
    "pystemmer": "Stemmer",
    "pyyaml": "yaml",
}


@pytest.fixture(scope="module")
def modules():
    """The syntax tree of each module of the package, by its dotted name."""
    trees = {}
    for path in (ROOT / "ctxlab").rglob("*.py"):
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        trees[name] = ast.parse(path.read_bytes())
    return trees


def imported_by(node, modules):
    """The modules that code can import when it runs, also inside its functions."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert node.level == 0, "a relative import would escape this check"
        for alias in node.names:
            submodule = f"{node.module}.{alias.name}"
            yield submodule if submodule in modules else node.module
    for child in ast.iter_child_nodes(node):
        yield from imported_by(child, modules)


def test_every_public_name_resolves_and_is_typed():
    typed = re.findall(r"import (\w+) as \1", Path(ctxlab.__file__).read_text(encoding="utf-8"))
    assert sorted(typed) == sorted(ctxlab._HOMES)
    assert all(callable(getattr(ctxlab, name)) for name in dir(ctxlab))
    assert callable(ctxlab.charts.sankey)


def test_the_reference_names_every_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    names = set(dir(ctxlab)) - {"load_ipython_extension", "unload_ipython_extension"}
    assert {name for name in names if not re.search(rf"`(ctxlab\.)?{name}\b", reference)} == set()


def test_a_star_import_gives_session():
    names = {}
    exec("from ctxlab import *", names)
    assert names["Session"] is ctxlab.Session


def test_no_modules_import_each_other(modules):
    imports = {name: set(imported_by(tree, modules)) for name, tree in modules.items()}
    assert "ctxlab.widgets.history" in imports["ctxlab.all_sessions"]  # inside a function
    TopologicalSorter(imports).prepare()  # raises a CycleError that lists the cycle


def test_no_class_name_is_defined_twice(modules):
    homes = defaultdict(list)
    for module, tree in modules.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(module)
    assert {name: found for name, found in homes.items() if len(found) > 1} == {}


def test_the_dependencies_are_exactly_what_is_imported(modules):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    names = (re.match(r"[\w.-]+", line)[0] for line in project["dependencies"])
    declared = {IMPORTED_AS.get(name, name.replace("-", "_")) for name in names}
    imported = {name.split(".")[0] for tree in modules.values() for name in imported_by(tree, {})}
    standard = {*sys.stdlib_module_names, "compression"}  # which has zstd from Python 3.14
    assert imported - standard - {"ctxlab"} == declared - {"ipykernel"}  # the kernel spec runs it
