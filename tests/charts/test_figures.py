import copy
import json
from collections import Counter

import plotly.graph_objects as go
import pytest
from IPython.core.formatters import DisplayFormatter

import ctxlab
from ctxlab import charts
from ctxlab.analysis.compare import compare
from ctxlab.analysis.cost import bill, cache_breaks
from ctxlab.core.events import Called, Delegated
from ctxlab.core.trace import Trace
from ctxlab.core.usage import Usage
from tests.support.jupyter import browser, jupyter  # noqa: F401
from tests.support.story import Story

FIGURES = [charts.sankey, charts.timeline, charts.comparison]


@pytest.fixture(scope="module")
def shop():
    return ctxlab.run("shop")


def named(figure, name):
    return next(series for series in figure.data if series.name == name)


def test_the_sankeys_nodes_balance(shop):
    (flow,) = charts.sankey(shop).data
    into, out = Counter(), Counter()
    for source, target, tokens in zip(
        flow.link.source, flow.link.target, flow.link.value, strict=True
    ):
        out[source] += tokens
        into[target] += tokens
    assert all(into[node] == out[node] for node in into.keys() & out.keys())
    view = shop.view_at(len(shop.events))
    inside = next(n for n, label in enumerate(flow.node.label) if label.startswith("In context"))
    assert into[inside] == view.tokens


def test_the_timelines_stack_is_each_calls_total(shop):
    figure = charts.timeline(shop)
    stack = zip(*(series.y for series in figure.data if series.stackgroup), strict=True)
    totals = [call.context_tokens for call in shop.calls]
    assert list(map(sum, stack)) == totals
    assert len(named(figure, "Compaction").x) == len(shop.compactions)
    assert list(named(figure, "Cache break").x) == [miss.call for miss in cache_breaks(shop)]
    cost = named(figure, "Cost at list prices").y[-1]
    assert cost == pytest.approx(bill(shop).total.dollars, abs=0.001)


def test_an_unknown_price_is_not_drawn_as_zero():
    story = Story()
    story.log(Called(id="a", model="other", usage=Usage(5), context_tokens=5, recorded=True))
    figure = charts.timeline(story.trace)
    assert not named(figure, "Cost at list prices").y
    assert "unknown" in figure.layout.annotations[0].text


def test_the_comparison_has_the_real_numbers_under_inert_labels(shop):
    result = compare(shop, {'<a href="x">$a$</a>': "sliding"})
    figure = charts.comparison(result)
    label = '&lt;a href="x"&gt;&#36;a&#36;&lt;/a&gt;'
    assert figure.layout.yaxis2.ticktext == ("as it ran", label)
    assert list(named(figure, label).y) == result.outcomes[1].sizes
    cost = next(series for series in figure.data if series.xaxis == "x3")
    assert list(cost.x) == [outcome.cost for outcome in result.outcomes]


@pytest.mark.parametrize("draw", FIGURES)
def test_saved_output_has_a_picture_and_no_private_text(draw):
    child, story = Story(), Story(private=True, title="hunter2", path="hunter2.jsonl")
    child.reply("hunter2")
    story.say("Never tell anyone about hunter2.")
    story.tool("Read", "hunter2", file_path="hunter2.txt")
    story.log(Delegated(name="hunter2", events=tuple(child.events)))
    story.compact("hunter2")
    story.reply("hunter2")
    bundle, _ = DisplayFormatter().format(draw(story.trace))
    assert bundle["image/svg+xml"].startswith("<svg")
    assert bundle["application/vnd.plotly.v1+json"]["data"]
    assert "hunter2" not in json.dumps(bundle)
    assert bundle == DisplayFormatter().format(draw(story.trace))[0]


@pytest.mark.parametrize("draw", FIGURES)
def test_an_empty_trace_gives_a_plain_figure_that_can_be_restyled(draw):
    figure = draw(Trace([])).update_layout(title="Mine")
    assert isinstance(figure, go.Figure)
    for each in (figure, copy.deepcopy(figure)):
        assert each._repr_mimebundle_()["text/plain"] == "<Figure: Mine>"


@pytest.mark.browser
def test_the_figures_draw_in_jupyterlab(jupyter):  # noqa: F811
    start = "import ctxlab; from ctxlab import charts; shop = ctxlab.run('shop')"
    compared = "charts.comparison(shop, {'<b>$x$</b>': 'sliding'})"
    notebook = jupyter.open([start, "charts.sankey(shop)", "charts.timeline(shop)", compared])
    notebook.run_all()
    for cell, text in enumerate(["Summarised", "Cache break", "<b>$x$</b>"], 1):
        output = notebook.output(cell)
        output.locator(".js-plotly-plot text", has_text=text).first.wait_for()
        width = output.locator(".main-svg").first.bounding_box()["width"]
        assert width > 0.85 * output.bounding_box()["width"]
    assert notebook.errors == []
    notebook.close()
