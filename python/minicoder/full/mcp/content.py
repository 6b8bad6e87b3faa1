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
    texts = []
    for item in reply.get("content") or ():
        texts.append(describe(item.get("resource") or item, images))
    has_words = len(texts) > len(images)
    if not has_words and reply.get("structuredContent") is not None:
        texts.append(json.dumps(reply["structuredContent"], ensure_ascii=False))
    words = clip("\n".join(texts), MAX_TEXT_BYTES)
    return Result(words, is_error=bool(reply.get("isError")), images=tuple(images))


def describe(item: Json, images: list[Block]) -> str:
    """One item in words. If it is a picture, it also joins `images`."""
    data = item.get("data") or item.get("blob")
    if not data and "text" in item:
        return str(item["text"])
    if not data:  # a link, or a kind newer than this code
        return json.dumps(item, ensure_ascii=False)
    kind = item.get("mimeType") or "binary data"
    if not kind.startswith("image/") or len(images) == MAX_IMAGES:
        return f"[Not shown: {kind}, about {len(data) * 3 // 4:,} bytes]"
    try:
        image, size = fit(base64.b64decode(data))
    except Exception as error:
        return f"[Not shown: {kind}, {error}]"
    images.append(image)
    return f"[Image {len(images)}: {size}]"
