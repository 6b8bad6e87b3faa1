"""Let Read show pictures. An image that the API refuses would stay in the history and fail every later
request, so each one is decoded in full here, and made smaller if need be."""

import asyncio
import base64
import io
import re
import warnings
from dataclasses import replace
from pathlib import Path

from minicoder.messages import Image
from minicoder.tool import Call, Result, Tool

MAX_FILE_BYTES = 50_000_000
MAX_PIXELS = 80_000_000
MAX_SIDE = 2_000  # the Messages API's limit once a request holds many images
MAX_SENT_BYTES = 1_000_000  # well below its 5 MB, because every later request carries the image again
SIGNATURE = re.compile(rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)
FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def with_images(read: Tool) -> Tool:
    async def run(call: Call) -> Result:
        path = Path(read.access(call).target)
        return await asyncio.to_thread(look, path) if is_image(path) else await read.run(call)

    return replace(read, run=run, description=f"{read.description} It also shows images.")


def is_image(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(SIGNATURE.match(file.read(12)))


def look(path: Path) -> Result:
    if path.stat().st_size > MAX_FILE_BYTES:
        return Result.error(f"{path} is an image of over {MAX_FILE_BYTES:,} bytes. Make a smaller copy.")
    try:
        data, kind, size = fit(path.read_bytes())
    except Exception as error:  # Pillow's decoders raise many kinds
        return Result.error(f"{path} cannot be shown as an image: {error}")
    source = {"type": "base64", "media_type": f"image/{kind}", "data": base64.b64encode(data).decode()}
    return Result(f"{path.name}: an image of {size}.", images=(Image(type="image", source=source),))


def fit(data: bytes) -> tuple[bytes, str, str]:
    """Bytes that every provider takes, their format, and the picture's size in words."""
    from PIL import Image, ImageOps

    warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # our own limit is lower
    opened = Image.open(io.BytesIO(data), formats=FORMATS)
    if opened.width * opened.height > MAX_PIXELS:
        raise ValueError(f"it has over {MAX_PIXELS:,} pixels")
    upright = ImageOps.exif_transpose(opened)  # this decodes it, which is what finds damage
    size = f"{upright.width}x{upright.height} pixels"
    ordinary = opened.format in FORMATS and opened.mode in ("RGB", "RGBA", "L", "P") and not opened.getexif()
    small = max(opened.size) <= MAX_SIDE and len(data) <= MAX_SENT_BYTES
    if ordinary and small and not getattr(opened, "is_animated", False):
        return data, str(opened.format).lower(), size
    if upright.mode.startswith("I"):  # 16-bit grey, which converting would clip to white
        upright = upright.point(lambda value: value / 256)
    picture, side = upright.convert("RGBA" if upright.has_transparency_data else "RGB"), MAX_SIDE
    while True:
        picture.thumbnail((side, side))
        for kind in ("jpeg",) if opened.format in ("JPEG", "MPO") else ("png", "webp"):
            picture.save(buffer := io.BytesIO(), kind, quality=85)
            if buffer.tell() <= MAX_SENT_BYTES:
                return buffer.getvalue(), kind, f"{size}, shown at {picture.width}x{picture.height}"
        side = max(picture.size) * 2 // 3
