"""A notebook as the text that Read shows: each cell between tags, and its outputs after it."""

import base64
import json
import re
from itertools import count

from minicoder.full.common.pictures import fit
from minicoder.full.common.process import clip
from minicoder.full.tools.notebook_file import Cell, Notebook, joined, parse
from minicoder.full.tools.paging import numbered
from minicoder.messages import Json
from minicoder.tool import Result

MAX_OUTPUT_BYTES = 4_000
MAX_IMAGES = 4  # with one Read
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
TEXT_TYPES = ("text/markdown", "text/plain", "text/latex", "text/html")  # the best first
BASE64 = re.compile(rb"(?<![A-Za-z0-9+/\\])[A-Za-z0-9+/\\]{400,}=*")  # JSON may have put \n or \/ in it
COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
CELL_TAG = re.compile(r"^</?(cell\d*)\b", re.MULTILINE)
HOW_TO_EDIT = (
    "[Edit works on this text, as if no <output> were in it. To insert a cell, add one with no id. "
    'To delete one, change its type to "deleted".]'
)
NOT_SOUND = "[This is not a sound notebook of format 4, so it is shown and edited as plain text.]"


def tag_for(notebook: Notebook) -> str:
    """`cell`, unless a line of some cell's source could be taken for that tag."""
    used = set()
    for cell in notebook.cells:
        used.update(CELL_TAG.findall(cell.source))
    tag = "cell"
    numbers = count(2)
    while tag in used:
        tag = f"cell{next(numbers)}"
    return tag


def opening(notebook: Notebook) -> str:
    return f"<notebook language={json.dumps(notebook.language)}>\n" if notebook.language else "<notebook>\n"


def tagged(cell: Cell, tag: str) -> str:
    return f'<{tag} id="{cell.id}" type="{cell.type}">\n{cell.source}\n</{tag}>\n'


def sources(notebook: Notebook) -> bytes:
    """The text without outputs. Edit changes this, and diffs are made from it."""
    tag = tag_for(notebook)
    cells = "".join(tagged(cell, tag) for cell in notebook.cells)
    return f"{opening(notebook)}{cells}</notebook>\n".encode()


def comparable(data: bytes) -> bytes:
    notebook = parse(data)
    return without_base64(sources(notebook) if notebook else data)


def without_base64(data: bytes) -> bytes:
    return BASE64.sub(lambda found: b"[%d characters of data]" % len(found[0]), data)


def read_notebook(data: bytes, first: int, limit: int, room: int) -> tuple[Result, list[int]]:
    """A page, and which of the file's own lines it shows whole. Cells show none: they are not the JSON."""
    notebook = parse(data)
    if notebook is None:
        shorter = without_base64(data)
        page, whole_lines = numbered(shorter, first, limit, room)
        return Result(f"{NOT_SOUND}\n{page}"), whole_lines if shorter == data else []
    lines, pictures = with_outputs(notebook, enough=first + limit)
    page, numbers = numbered(without_base64(b"\n".join(lines)), first, limit, room)
    on_page = [number for number in numbers if number in pictures]
    notes = [HOW_TO_EDIT]
    images = []
    for number in on_page[:MAX_IMAGES]:
        try:
            image, _ = fit(base64.b64decode(pictures[number]))
            images.append(image)
        except Exception:
            notes.append(f"[The image of line {number} cannot be shown.]")
    if len(on_page) > MAX_IMAGES:
        notes.append(
            f"[Only {MAX_IMAGES} images come at a time. For more, use offset={on_page[MAX_IMAGES]}.]"
        )
    return Result("\n".join([*notes, page]), images=tuple(images)), []


def with_outputs(notebook: Notebook, enough: int) -> tuple[list[bytes], dict[int, str]]:
    """The first lines, and the image that belongs at each of some line numbers, still in base64."""
    tag = tag_for(notebook)
    lines = opening(notebook).encode().splitlines()
    pictures: dict[int, str] = {}
    for cell in notebook.cells:
        if len(lines) >= enough:
            return lines, pictures
        lines += tagged(cell, tag).encode().splitlines()
        for output in cell.fields.get("outputs") or []:
            try:
                words, picture = describe_output(output)
            except (LookupError, TypeError, AttributeError):
                words, picture = "[damaged]", ""
            lines += [b"<output>", *tidy(words).encode().splitlines()]
            if picture:
                pictures[len(lines)] = picture
            lines.append(b"</output>")
    return [*lines, b"</notebook>"], pictures


def describe_output(output: Json) -> tuple[str, str]:
    """Its words, and its image if it has one."""
    if output["output_type"] == "stream":
        return joined(output["text"]), ""
    if output["output_type"] == "error":
        return joined("\n".join(output["traceback"]) or f"{output['ename']}: {output['evalue']}"), ""
    forms = output["data"]
    for kind in IMAGE_TYPES:
        if kind in forms:
            return f"[an image: {kind}]", joined(forms[kind])
    for kind in TEXT_TYPES:
        if kind in forms:
            return joined(forms[kind]), ""
    return joined(f"[not shown: {', '.join(forms)}]"), ""


def tidy(words: str) -> str:
    """No colours, only the last state of a progress bar, and the two ends of a flood."""
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in COLOUR.sub("", words).split("\n")]
    plain = without_base64("\n".join(lines).encode())
    return clip(plain.decode(), MAX_OUTPUT_BYTES)
