"""Shorthands that many tests share."""

import itertools
import json

from minicoder.events import CallReady, Reply, TextDelta, Usage
from minicoder.full.common.tool_lookup import find
from minicoder.messages import text, text_of
from minicoder.tool import Call

KEY = "sk-not-a-real-key-0123456789"
ids = itertools.count(1)


def call(name, /, **arguments):
    return Call(f"call_{next(ids)}", name, arguments)


async def use(tools, name, /, **arguments):
    return await find(tools, name).attempt(call(name, **arguments))


async def collect(events):
    return [event async for event in events]


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def scripted(*replies):
    """A Model without a server. A reply is a string, a Call, a list of those, or an exception to raise.

    `model.requests` holds a copy of the messages of each request.
    """
    script = iter(replies)

    async def model(request):
        model.requests.append(list(request.messages))
        reply = next(script)
        if isinstance(reply, Exception):
            raise reply
        content = []
        for part in reply if isinstance(reply, list) else [reply]:
            if isinstance(part, str):
                content.append(text(part))
                yield TextDelta(part)
            else:
                content.append({"type": "tool_use", "id": part.id, "name": part.name, "input": part.input})
                yield CallReady(part)
        calls = any(block["type"] == "tool_use" for block in content)
        yield Reply(content, "tool_use" if calls else "end_turn", Usage(100, 10), "scripted")

    model.requests = []
    return model


def put(folder, files):
    """Write files: bytes and text as they are, anything else as JSON."""
    for name, content in files.items():
        data = content if isinstance(content, str | bytes) else json.dumps(content)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())


async def said(chat, line):
    """All the text that a line leads to, and why it stopped."""
    events = await collect(chat.send(line))
    return "".join(getattr(event, "text", "") + getattr(event, "detail", "") for event in events)


def told(chat):
    """All that the model has been given."""
    blocks = [b for m in chat.conversation.history.messages if m["role"] == "user" for b in m["content"]]
    return "\n".join(text_of(block.get("content", [block])) for block in blocks)
