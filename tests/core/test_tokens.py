import hashlib
import lzma
import subprocess
import sys

import pytest

import ctxlab
from ctxlab.core import tokens
from ctxlab.core.models import model_info
from ctxlab.core.usage import Usage, cost_of
from tests.support.conversations import image, prose, result


def test_the_vocabulary_is_the_one_that_tiktoken_pins():
    digest = hashlib.sha256(lzma.decompress(tokens.VOCABULARY.read_bytes())).hexdigest()
    assert digest == "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
    assert tokens._encoding().encode_ordinary("hello world") == [24912, 2375]


def test_counting_in_slices_changes_no_count():
    text = prose(30_000) + "\n\n  def f(x):\n\treturn {'ż': 12345}  \n" * 2_000
    assert ctxlab.count_tokens(text) == len(tokens._encoding().encode_ordinary(text))


@pytest.mark.parametrize(("model", "count"), [("claude-opus-4-6", 120), ("claude-opus-4-7", 165)])
def test_the_estimate_is_fitted_per_model(model, count):
    assert ctxlab.count_tokens(" word" * 100, model=model) == count


@pytest.mark.parametrize(
    ("block", "model", "count"),
    [
        (image(280, 57), "claude-opus-4-6", 30),
        (image(4_000, 4_000), "claude-opus-4-6", 1_568),
        (image(4_000, 4_000), "claude-opus-5", 4_784),
        (result({"id": "a"}, [image(28, 28)]), "claude-opus-5", 1),
        ({"type": "image", "source": {"type": "url", "url": "x"}}, "claude-opus-4-6", 1_568),
    ],
)
def test_an_image_costs_its_patches(block, model, count):
    assert tokens.block_tokens(block, model) == count


@pytest.mark.parametrize(
    ("name", "known_as"),
    [
        ("claude-sonnet-4-20250514", "claude-sonnet-4"),
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5"),
        ("claude-opus-4-6[1m]", "claude-opus-4-6"),
    ],
)
def test_a_model_is_known_under_its_providers_names(name, known_as):
    assert model_info(name) is model_info(known_as) is not None


def test_prices():
    usage = Usage(10_000, 100_000, 30_000, 2_000, hour_tokens=10_000)
    assert cost_of(usage, "claude-opus-4-6") == pytest.approx(0.05 + 0.05 + 0.125 + 0.1 + 0.05)
    assert cost_of(Usage(200_000), "claude-haiku-5-5") == pytest.approx(0.1)
    assert cost_of(usage, "claude-opus-9") is None


def test_importing_ctxlab_and_making_a_session_loads_nothing_heavy():
    code = "import sys, ctxlab; ctxlab.Session(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    heavy = {"anthropic", "plotly", "ipywidgets", "IPython", "tiktoken"}
    assert not heavy & set(loaded.stdout.split())


def test_base64_is_no_text_however_deep_it_lies():
    source = {"type": "base64", "media_type": "application/pdf", "data": "QUJD" * 100_000}
    pdf = {"type": "document", "source": source}
    page = {"type": "web_fetch_result", "url": "https://example.com/a.pdf", "content": pdf}
    fetched = {"type": "web_fetch_tool_result", "tool_use_id": "srvtoolu_1", "content": page}
    picture = {"type": "image", "source": {**source, "media_type": "image/png"}}
    mixed = {"type": "document", "source": {"type": "content", "content": [picture]}}
    assert 2_500 < tokens.block_tokens(fetched, "claude-opus-4-6") < 2_600
    assert 1_568 < tokens.block_tokens(mixed, "claude-opus-4-6") < 1_600
