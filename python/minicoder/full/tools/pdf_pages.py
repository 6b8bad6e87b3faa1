"""Take pages out of a PDF, and print them as JSON.

This is a program of its own, because PDFium is native code: on a bad file it could hang or crash, and a
thread cannot be stopped. It imports nothing of Minicoder's, so that it starts quickly.
"""

import base64
import io
import json
import sys
from typing import Any

import pypdfium2 as pdfium

MAX_PAGE_CHARS = 100_000
PICTURE_SIDE = 1_600
HYPHEN_AT_LINE_END = "\ufffe"
LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)


def extract(path: str, first: int, limit: int, room: int, max_pictures: int) -> dict[str, Any]:
    try:
        document = pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        if error.err_code in LOCKED:
            return {"error": "is encrypted. Ask the user for a copy that opens without a password."}
        return {"error": "is a damaged PDF, or one with no pages."}
    pages: list[dict[str, str]] = []
    with document:
        for index in range(first - 1, min(first - 1 + limit, len(document))):
            page = read_page(document, index, draw=limit == 1)
            room -= len(page["text"])
            if page["picture"]:
                max_pictures -= 1
            if pages and (room < 0 or max_pictures < 0):
                break
            pages.append(page)
        return {"total": len(document), "pages": pages}


def read_page(document: Any, index: int, *, draw: bool) -> dict[str, str]:
    try:
        page = document[index]
        text = page.get_textpage().get_text_range()
        text = text.replace("\r\n", "\n").replace(HYPHEN_AT_LINE_END, "-\n").strip()
        if len(text) > MAX_PAGE_CHARS:
            text = f"{text[:MAX_PAGE_CHARS]}\n[The rest of this page is cut.]"
        if not text and not any(page.get_objects()):
            text = "[This page is blank.]"
        return {"text": text, "picture": picture(page) if draw or not text else ""}
    except pdfium.PdfiumError:
        return {"text": "[This page is damaged.]", "picture": ""}


def picture(page: Any) -> str:
    file = io.BytesIO()
    drawing = page.render(scale=PICTURE_SIDE / max(page.get_size()))
    drawing.to_pil().convert("RGB").save(file, "jpeg", quality=90)
    return base64.b64encode(file.getvalue()).decode()


if __name__ == "__main__":
    print(json.dumps(extract(**json.loads(sys.argv[1]))))
