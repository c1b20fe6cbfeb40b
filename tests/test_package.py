import re
from pathlib import Path

import ctxlab


def test_every_public_name_resolves_and_is_typed():
    typed = re.findall(r"import (\w+) as \1", Path(ctxlab.__file__).read_text(encoding="utf-8"))
    assert sorted(typed) == sorted(ctxlab._HOMES)
    assert all(callable(getattr(ctxlab, name)) for name in dir(ctxlab))
    assert callable(ctxlab.charts.sankey)


def test_the_reference_names_every_public_name():
    reference = (Path(__file__).parents[1] / "docs" / "reference.md").read_text(encoding="utf-8")
    names = set(dir(ctxlab)) - {"load_ipython_extension", "unload_ipython_extension"}
    assert {name for name in names if not re.search(rf"`(ctxlab\.)?{name}\b", reference)} == set()
