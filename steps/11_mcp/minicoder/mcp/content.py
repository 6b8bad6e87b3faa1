"""What a server sends back, as text and images that a model's API will take."""

import base64
import io
import json

from minicoder.messages import Image, Json
from minicoder.process import Output
from minicoder.tool import Result

MAX_TEXT_BYTES = 1_000_000
MAX_IMAGES = 8
MAX_PNG_BYTES = 500_000  # a larger picture goes as JPEG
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
    """One image that the API refuses would fail every later request, so each is drawn afresh."""
    import PIL.Image
    import PIL.ImageFile
    import PIL.ImageOps

    PIL.ImageFile.LOAD_TRUNCATED_IMAGES = True  # forgive a bad checksum, as a browser does
    try:
        original = PIL.Image.open(io.BytesIO(base64.b64decode(encoded)), formats=FORMATS)
        picture = PIL.ImageOps.exif_transpose(original).convert("RGBA")
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError):
        return None
    picture.thumbnail((MAX_IMAGE_PIXELS, MAX_IMAGE_PIXELS))
    paper = PIL.Image.new("RGB", picture.size, "white")  # JPEG has no transparency
    paper.paste(picture, mask=picture)
    for kind in ("png", "jpeg"):
        paper.save(file := io.BytesIO(), kind)
        if file.tell() <= MAX_PNG_BYTES:
            break
    data = base64.b64encode(file.getvalue()).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": f"image/{kind}", "data": data}}
