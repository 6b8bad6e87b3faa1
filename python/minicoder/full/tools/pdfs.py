"""Let Read show a PDF. Its `offset` and `limit` then count pages."""

import asyncio
import base64
import json
import sys
from pathlib import Path

from minicoder.full.common import process
from minicoder.full.common.pictures import fit
from minicoder.messages import Json
from minicoder.tool import Result

MAX_PDF_BYTES = 256_000_000
MAX_PDF_SECONDS = 30
MAX_PAGES = 20  # with one Read
MAX_PICTURES = 4
MAX_ANSWER_BYTES = 64_000_000
SIGNATURE = b"%PDF-"
PROGRAM = Path(__file__).with_name("pdf_pages.py")
NO_TEXT = "[This page has no text. It may be a scan, so it comes as an image.]"


def is_pdf(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1024)
    if path.suffix.lower() == ".pdf":  # viewers forgive a few bytes before the signature
        return SIGNATURE in start
    return start.startswith(SIGNATURE)


async def read_pdf(path: Path, first: int, limit: int, room: int) -> Result:
    if path.stat().st_size > MAX_PDF_BYTES:
        raise ValueError(f"{path} is a PDF of over {MAX_PDF_BYTES:,} bytes. Split it first.")
    job = {"first": first, "limit": min(limit, MAX_PAGES), "room": room, "max_pictures": MAX_PICTURES}
    answer = await extract(path, job)
    if "error" in answer:
        raise ValueError(f"{path} {answer['error']}")
    return await asyncio.to_thread(present, answer["pages"], first, answer["total"])


async def extract(path: Path, job: Json) -> Json:
    # With -P, Python imports nothing from the program's folder or the current one.
    argv = [sys.executable, "-P", str(PROGRAM), json.dumps({"path": str(path.absolute()), **job})]
    answer, complaints = process.Output(MAX_ANSWER_BYTES), process.Output(2_000)
    code = await process.run(argv, PROGRAM.parent, MAX_PDF_SECONDS, answer, complaints)
    if code is None:
        return {"error": f"took over {MAX_PDF_SECONDS} seconds to read. Try fewer pages."}
    if code != 0:
        cause = str(complaints).strip().rpartition("\n")[2] or f"the PDF reader ended with code {code}"
        return {"error": f"could not be read: {cause}"}
    return dict(json.loads(str(answer)))


def present(pages: list[Json], first: int, total: int) -> Result:
    if not pages:
        return Result(f"[The PDF ends at page {total}. In a PDF, offset and limit count pages.]")
    parts = ["[A PDF: offset and limit count pages. With limit=1, the page also comes as an image.]"]
    images = []
    for number, page in enumerate(pages, first):
        parts.append(f"[Page {number} of {total}]\n{page['text'] or NO_TEXT}")
        if page["picture"]:
            image, _ = fit(base64.b64decode(page["picture"]))
            images.append(image)
    following = first + len(pages)
    if following <= total:
        parts.append(f"[There is more: read on with offset={following}.]")
    return Result("\n\n".join(parts), images=tuple(images))
