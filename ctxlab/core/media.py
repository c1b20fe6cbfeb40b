"""What images and PDFs take in the window, which has nothing to do with their base64 length."""

import base64
import io
import logging
from math import ceil

from ctxlab.core.blocks import is_media
from ctxlab.core.frozen import Json
from ctxlab.core.models import tokenizer_of

PATCH_PIXELS = 28
HEADER_CHARS = 100_000  # an image states its size near its start
PAGE_TOKENS = 2_500  # a page's text and its picture; recorded usage corrects this after one call

logging.getLogger("pypdf").addHandler(logging.NullHandler())  # or it prints each flaw that it mends


def media_tokens(data: Json, model: str) -> int:
    """The tokens of the images and PDFs in a content block, a fetched page or a document."""
    if not is_media(data):
        inner = data.get("content") or data.get("source")
        parts = inner if isinstance(inner, list) else [inner]
        return sum([media_tokens(part, model) for part in parts if isinstance(part, dict)])
    source = data.get("source")
    encoded = str(source.get("data", "")) if isinstance(source, dict) else ""
    if data["type"] == "document":
        return PAGE_TOKENS * _pages(_decode(encoded))
    return _image_tokens(_decode(encoded[:HEADER_CHARS]), tokenizer_of(model).image_cap)


def _pages(pdf: bytes) -> int:
    """A PDF that cannot be read, or is given by URL, counts as one page until usage corrects it."""
    from pypdf import PdfReader

    try:
        return max(1, len(PdfReader(io.BytesIO(pdf)).pages))
    except Exception:  # a broken file can make its parser raise anything
        return 1


def _image_tokens(header: bytes, cap: int) -> int:
    import imagesize

    try:
        width, height = imagesize.get(io.BytesIO(header))
    except Exception:  # its parsers raise whatever a broken header leads them to
        return cap
    if width <= 0 or height <= 0:  # given by URL, say: assume the most that it can cost
        return cap
    return min(cap, ceil(width / PATCH_PIXELS) * ceil(height / PATCH_PIXELS))


def _decode(encoded: str) -> bytes:
    try:
        return base64.b64decode(encoded)
    except ValueError:
        return b""
