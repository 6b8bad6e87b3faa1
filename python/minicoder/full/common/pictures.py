"""Make a picture fit every model's API. One that is refused would stay in the history and fail each later
request too, so we never pass on the bytes that we were given: we draw the picture afresh."""

import base64
import io
import threading
from typing import TYPE_CHECKING

from minicoder.messages import Block

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
MAX_PIXELS = 80_000_000
MAX_SIDE = 2_000  # the Messages API's limit once a request holds many images
MAX_SENT_BYTES = 1_000_000  # well below its 5 MB, because every later request carries the image again
ONE_AT_A_TIME = threading.Lock()  # Pillow's leniency is a global switch


def fit(data: bytes) -> tuple[Block, str]:
    """The image to send, and its size in words. On bad data, Pillow raises many kinds of exception."""
    from PIL import Image, ImageFile, ImageOps

    with ONE_AT_A_TIME:
        ImageFile.LOAD_TRUNCATED_IMAGES = True  # forgive a bad checksum in the header, as a browser does
        opened = Image.open(io.BytesIO(data), formats=FORMATS)
        ImageFile.LOAD_TRUNCATED_IMAGES = False  # but not missing pixels
        if opened.width * opened.height > MAX_PIXELS:
            raise ValueError(f"it has over {MAX_PIXELS:,} pixels")
        upright = ImageOps.exif_transpose(opened)
    if upright.mode.startswith("I"):  # 16-bit grey, which converting would clip to white
        upright = upright.point(lambda value: value / 256)
    picture = upright.convert("RGBA" if upright.has_transparency_data else "RGB")
    kinds = ["jpeg"] if opened.format in ("JPEG", "MPO") else ["png", "webp"]
    block = shrink_to_fit(picture, kinds)
    return block, f"{upright.width}x{upright.height} pixels, shown at {picture.width}x{picture.height}"


def shrink_to_fit(picture: "Picture", kinds: list[str]) -> Block:
    """Make the picture itself smaller, until it is light enough in one of these formats."""
    side = MAX_SIDE
    while True:
        picture.thumbnail((side, side))
        for kind in kinds:
            file = io.BytesIO()
            picture.save(file, kind, quality=85)
            if file.tell() <= MAX_SENT_BYTES:
                encoded = base64.b64encode(file.getvalue()).decode()
                source = {"type": "base64", "media_type": f"image/{kind}", "data": encoded}
                return {"type": "image", "source": source}
        side = max(picture.size) * 2 // 3
