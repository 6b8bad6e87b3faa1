"""An image stays in the history, so a model that refuses images would refuse every later request too."""

from dataclasses import replace

from minicoder.full.providers.concessions import Concession, conceding
from minicoder.messages import Block, text
from minicoder.model import Model, Request

LEFT_OUT = "[An image was left out here, because this model cannot see images.]"
REFUSAL = (
    r"(not|n't|that) support\w* (image|vision|multimodal)"
    r"|(image|vision)\w*( inputs?| content)? (is|are) (not |only |un)supported"
    r"|not a multimodal model|unknown variant .image|required for image input"
)


def sparing_images(model: Model) -> Model:
    notice = "This model cannot see images, so they are left out of its requests."
    return conceding(model, [Concession(REFUSAL, without_images, notice=notice)])


def without_images(request: Request) -> Request:
    messages = [{**message, "content": in_words(message["content"])} for message in request.messages]
    return replace(request, messages=messages)


def in_words(content: list[Block]) -> list[Block]:
    blocks = []
    for block in content:
        if block["type"] == "image":
            blocks.append(text(LEFT_OUT))
        elif block["type"] == "tool_result":
            blocks.append({**block, "content": in_words(block["content"])})
        else:
            blocks.append(block)
    return blocks
