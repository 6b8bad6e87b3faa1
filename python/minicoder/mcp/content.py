"""What a server sends back, as text and images that a model's API will take."""

import base64
import io
import json

from minicoder.messages import Image, Json
from minicoder.process import Output
from minicoder.tool import Result

MAX_TEXT_BYTES = 1_000_000
MAX_IMAGES = 8
MAX_IMAGE_BYTES = 1_000_000  # a larger one is compressed
MAX_IMAGE_PIXELS = 2_000  # each way
FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def as_result(reply: Json) -> Result:
    parts, images = list[str](), list[Image]()
    for item in reply.get("content") or ():
        item = item.get("resource") or item
        data, kind = item.get("data") or item.get("blob"), item.get("mimeType") or "binary data"
        if "text" in item:
            parts.append(item["text"])
        elif not data:
            parts.append(json.dumps(item, ensure_ascii=False))  # a link, or a kind newer than this code
        elif kind.startswith("image/") and len(images) < MAX_IMAGES and (image := as_image(data)):
            images.append(image)
            parts.append(f"[Image {len(images)}]")
        else:
            parts.append(f"[Not shown: {kind}, about {len(data) * 3 // 4:,} bytes]")
    if len(parts) == len(images) and reply.get("structuredContent") is not None:
        parts.append(json.dumps(reply["structuredContent"], ensure_ascii=False))
    words = Output(MAX_TEXT_BYTES)
    words.add("\n".join(parts).encode(errors="replace"))
    return Result(str(words), bool(reply.get("isError")), tuple(images))


def as_image(encoded: str) -> Image | None:
    """One image that the API refuses would fail every later request, so we look instead of trusting."""
    import PIL.Image

    try:
        data = base64.b64decode(encoded)
        picture = PIL.Image.open(io.BytesIO(data), formats=FORMATS)
        picture.load()
        kind = "jpeg" if picture.format == "MPO" else str(picture.format).lower()  # MPO is a camera's JPEG
        if len(data) > MAX_IMAGE_BYTES or max(picture.size) > MAX_IMAGE_PIXELS:
            picture.thumbnail((MAX_IMAGE_PIXELS, MAX_IMAGE_PIXELS))
            paper = PIL.Image.new("RGBA", picture.size, "white")  # JPEG has no transparency
            paper.alpha_composite(picture.convert("RGBA"))
            paper.convert("RGB").save(smaller := io.BytesIO(), "JPEG", quality=80)
            data, kind = smaller.getvalue(), "jpeg"
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError):
        return None
    source = {"type": "base64", "media_type": f"image/{kind}", "data": base64.b64encode(data).decode()}
    return {"type": "image", "source": source}
