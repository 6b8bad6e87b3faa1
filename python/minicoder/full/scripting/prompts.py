"""A user message of stream-json, as the words and the pictures of a prompt."""

import base64

from minicoder.full.common.pictures import fit
from minicoder.messages import Block


def read_prompt(content: str | list[object]) -> tuple[str, list[Block]]:
    if isinstance(content, str):
        return content, []
    texts = []
    images = []
    for number, block in enumerate(content, 1):
        match block:
            case {"type": "text", "text": str(words)}:
                texts.append(words)
            case {"type": "image", "source": {"type": "base64", "data": str(data)}}:
                images.append(picture(data, number))
            case _:
                raise ValueError(f"Block {number} of the message is neither text nor a base64 image.")
    return "\n\n".join(texts), images


def picture(data: str, number: int) -> Block:
    try:
        image, _ = fit(base64.b64decode(data))
    except Exception as error:
        raise ValueError(f"Block {number} of the message cannot be shown as an image: {error}") from error
    return image
