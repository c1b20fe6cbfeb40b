import base64
import io

import pytest
from pypdf import PdfWriter

from ctxlab.core.media import PAGE_TOKENS, media_tokens


def pages_of(pdf):
    source = {"type": "base64", "data": base64.b64encode(pdf).decode()}
    return media_tokens({"type": "document", "source": source}, "claude-opus-5") / PAGE_TOKENS


def test_pages_are_counted_from_the_page_tree():
    writer, file = PdfWriter(), io.BytesIO()
    for _ in range(3):
        writer.add_blank_page(612, 792)
    writer.add_attachment("notes.txt", b"/Type /Page " * 50)
    writer.write(file)
    assert pages_of(file.getvalue()) == 3


@pytest.mark.parametrize("pdf", [b"", b"%PDF-1.7\n1 0 obj <<", b"not a PDF"])
def test_a_broken_pdf_counts_as_one_page(pdf):
    assert pages_of(pdf) == 1
