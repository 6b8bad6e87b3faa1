"""What a server sends back, as text and images that a model's API will take."""

import base64
import json

from minicoder.full.common.pictures import fit
from minicoder.full.common.process import clip
from minicoder.messages import Block, Json
from minicoder.tool import Result

MAX_TEXT_BYTES = 1_000_000
MAX_IMAGES = 8


def as_result(reply: Json) -> Result:
    images: list[Block] = []
    parts = [describe(item.get("resource") or item, images) for item in reply.get("content") or ()]
    if len(parts) == len(images) and reply.get("structuredContent") is not None:  # no words came with it
        parts.append(json.dumps(reply["structuredContent"], ensure_ascii=False))
    return Result(clip("\n".join(parts), MAX_TEXT_BYTES), bool(reply.get("isError")), tuple(images))


def describe(item: Json, images: list[Block]) -> str:
    """One item in words. If it is a picture, it also joins `images`."""
    data, kind = item.get("data") or item.get("blob"), item.get("mimeType") or "binary data"
    if not data:  # text, a link, or a kind newer than this code
        return str(item["text"]) if "text" in item else json.dumps(item, ensure_ascii=False)
    if not kind.startswith("image/") or len(images) == MAX_IMAGES:
        return f"[Not shown: {kind}, about {len(data) * 3 // 4:,} bytes]"
    try:
        image, size = fit(base64.b64decode(data))
    except Exception as error:
        return f"[Not shown: {kind}, {error}]"
    images.append(image)
    return f"[Image {len(images)}: {size}]"
