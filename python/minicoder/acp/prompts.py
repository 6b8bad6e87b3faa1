"""Make a prompt's parts into a line, as if it were typed, and what goes with it."""

import asyncio
import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit
from urllib.request import url2pathname

from acp import schema

from minicoder.chat import Chat
from minicoder.compaction.prune import BYTES_PER_TOKEN
from minicoder.full.common.pictures import fit
from minicoder.full.common.redact import redact
from minicoder.messages import Block, reminder
from minicoder.permissions.policy import Verdict
from minicoder.tool import Access, Call

Part = (
    schema.TextContentBlock
    | schema.ImageContentBlock
    | schema.AudioContentBlock
    | schema.ResourceContentBlock
    | schema.EmbeddedResourceContentBlock
)
LINES = re.compile(r"L(\d+)(?:[-:]L?(\d+))?")
SHARE_OF_WINDOW = 0.5  # the most that a prompt's attached text may fill


@dataclass
class Prompt:
    line: str = ""
    attached: list[Block] = field(default_factory=list)

    def add(self, words: str) -> None:
        if self.line[-1:].strip() and words[:1].strip():
            self.line += " "
        self.line += words


async def prompt_from(parts: Sequence[Part], chat: Chat) -> Prompt:
    prompt = Prompt()
    for part in parts:
        match part:
            case schema.TextContentBlock():
                prompt.add(part.text)
            case schema.ImageContentBlock():
                prompt.attached.append(await picture(part.data))
            case schema.ResourceContentBlock():
                prompt.add(mention(part.uri))
            case schema.EmbeddedResourceContentBlock():
                await embed(part.resource, prompt, chat)
            case _:
                raise ValueError("Minicoder takes text, images and files, but not audio.")
    if prompt.attached and not prompt.line.strip():
        prompt.line = "Look at this."
    size = sum(len(block.get("text", "").encode()) for block in prompt.attached)
    limit = int(chat.status().window * BYTES_PER_TOKEN * SHARE_OF_WINDOW)
    if size > limit:
        raise ValueError(
            f"The attached text is over {limit:,} bytes. Name the file, or attach a part."
        )
    return prompt


async def embed(
    resource: schema.TextResourceContents | schema.BlobResourceContents, prompt: Prompt, chat: Chat
) -> None:
    path = path_in(resource.uri)
    name = path or resource.uri
    if path and denied(path, chat):  # some editors attach the open file without being asked
        chat.project.tell(f"Did not attach {path}: a deny rule covers it.")
    elif isinstance(resource, schema.TextResourceContents):
        words = f"The editor attached {resource.uri}:\n{resource.text}"
        prompt.attached.append(reminder(redact(words, chat.project.keys)))
        prompt.add(name)
    elif (resource.mime_type or "").startswith("image/"):
        prompt.attached.append(await picture(resource.blob))
        prompt.add(name)
    elif path:
        prompt.add(mention(resource.uri))
    else:
        raise ValueError(f"Cannot attach {name}: it is neither text nor an image.")


def denied(path: str, chat: Chat) -> bool:
    chat.project.rules.refresh()
    call = Call("", "Read", {"file_path": path})
    decision = chat.project.policy.decide(call, Access("read", path, read_only=True))
    return decision.verdict == Verdict.DENY


def path_in(uri: str) -> str:
    """Nothing, unless it names a file on this machine."""
    address = urlsplit(uri)
    if address.scheme == "file" and address.netloc in ("", "localhost"):
        return url2pathname(address.path)
    return ""


def mention(uri: str) -> str:
    """As `@file`, it is read through the same rules and hooks as any other."""
    path = path_in(uri)
    if not path:
        return uri
    lines = LINES.fullmatch(urlsplit(uri).fragment)
    if lines:
        path += f"#L{lines[1]}-{lines[2] or lines[1]}"
    return f'@"{path}"'


async def picture(encoded: str) -> Block:
    try:
        block, _ = await asyncio.to_thread(fit, base64.b64decode(encoded))
    except Exception as error:
        raise ValueError(
            f"An attached image cannot be read as PNG, JPEG, GIF or WebP: {error}"
        ) from None
    return block
