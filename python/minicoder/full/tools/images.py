"""Let Read show pictures. It knows them by their first bytes, whatever they are named."""

import asyncio
import re
import warnings
from dataclasses import replace
from pathlib import Path

from minicoder.full.common.pictures import fit
from minicoder.tool import Call, Result, Tool

MAX_FILE_BYTES = 50_000_000
PNG = rb"\x89PNG\r\n\x1a\n"
JPEG = rb"\xff\xd8\xff"
GIF = rb"GIF8[79]a"
WEBP = rb"RIFF....WEBP"
SIGNATURE = re.compile(b"|".join([PNG, JPEG, GIF, WEBP]), re.DOTALL)

warnings.filterwarnings("ignore", module=r"PIL\.")  # they would be printed over the user's screen


def with_images(read: Tool) -> Tool:
    async def run(call: Call) -> Result:
        path = Path(read.access(call).target)
        if is_image(path):
            return await asyncio.to_thread(look, path)
        return await read.run(call)

    return replace(read, run=run, description=f"{read.description} It also shows images, PDFs and notebooks.")


def is_image(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(SIGNATURE.match(file.read(12)))


def look(path: Path) -> Result:
    if path.stat().st_size > MAX_FILE_BYTES:
        return Result.error(f"{path} is an image of over {MAX_FILE_BYTES:,} bytes. Make a smaller copy.")
    try:
        image, size = fit(path.read_bytes())
    except Exception as error:
        return Result.error(f"{path} cannot be shown as an image: {error}")
    return Result(f"{path.name}: an image of {size}.", images=(image,))
