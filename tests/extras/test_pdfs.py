"""Read on PDFs. One test starts the reader as a program; the others call it here."""

import pytest
from PIL import Image

from minicoder.full.tools import pdf_pages, pdfs
from minicoder.full.tools.files import file_tools
from tests.support import put, use

LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >> /ID [<00> <00>]"


def pdf(count, trailer=""):
    """With no table of offsets, which every reader can do without."""
    font = "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(count))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Count {count} /Kids [{kids}] >>"]
    for index in range(count):
        words = f"BT /F 12 Tf 20 50 Td (Sheet {index + 1}.) Tj ET"
        page = f"/Parent 2 0 R /MediaBox [0 0 200 100] /Resources {font} /Contents {4 + 2 * index} 0 R"
        objects += [f"<< /Type /Page {page} >>", f"<< /Length {len(words)} >>\nstream\n{words}\nendstream"]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R {trailer} >>\n%%EOF\n"


@pytest.fixture
def read(root, monkeypatch):
    async def extract(path, job):
        return pdf_pages.extract(str(path), **job)

    monkeypatch.setattr(pdfs, "extract", extract)
    return lambda room=50_000, **page: use(file_tools(root, None, room), "Read", file_path="a.pdf", **page)


async def test_a_pdf_is_read_by_a_program_of_its_own_and_never_changed(root):
    put(root, {"no suffix": pdf(2)})
    tools = file_tools(root)
    assert (await use(tools, "Read", file_path="no suffix")).text.endswith("[Page 2 of 2]\nSheet 2.")
    assert "is a PDF" in (await use(tools, "Write", file_path="no suffix", content="")).text


async def test_a_reader_that_takes_too_long_is_stopped(root, monkeypatch):
    monkeypatch.setattr(pdfs, "MAX_PDF_SECONDS", 0)
    put(root, {"a.pdf": pdf(1)})
    assert "took over 0 seconds" in (await use(file_tools(root), "Read", file_path="a.pdf")).text


async def test_offset_and_limit_count_pages(root, read):
    put(root, {"a.pdf": pdf(25)})
    first = await read()
    assert first.text.endswith("Sheet 20.\n\n[There is more: read on with offset=21.]") and not first.images
    assert (await read(offset=21)).text.endswith("Sheet 25.")
    assert (await read(room=20)).text.endswith("offset=3.]")
    one = await read(offset=7, limit=1)
    assert "Sheet 7." in one.text and len(one.images) == 1
    assert "ends at page 25" in (await read(offset=26)).text


async def test_a_scan_comes_as_a_few_images_at_a_time(root, read):
    sheet = Image.new("RGB", (200, 20), "grey")
    sheet.save(root / "a.pdf", save_all=True, append_images=[sheet] * 5)
    result = await read()
    assert "may be a scan" in result.text and "offset=5" in result.text and len(result.images) == 4


@pytest.mark.parametrize(("content", "why"), [(pdf(1, LOCK), "is encrypted"), (pdf(1)[:60], "damaged")])
async def test_a_pdf_that_cannot_be_opened_says_why(root, read, content, why):
    put(root, {"a.pdf": content})
    result = await read()
    assert result.is_error and why in result.text
