"""One question to a model and its answer, outside any conversation."""

import asyncio
import json
from contextlib import aclosing, suppress
from typing import Any

from minicoder.events import Reply
from minicoder.messages import text, text_of
from minicoder.model import Model, ModelError, Request


async def complete(model: Model, system: str, prompt: str, max_tokens: int = 4000) -> str:
    """Raises ModelError unless the model finished what it had to say."""
    request = Request(system, (), [{"role": "user", "content": [text(prompt)]}], max_tokens)
    async with aclosing(model(request)) as events:
        reply = [event async for event in events if isinstance(event, Reply)][-1]
    if reply.stop_reason != "end_turn":
        raise ModelError(f"The answer ended early ({reply.stop_reason}).", 400)
    return text_of(reply.content).strip()


def json_part(answer: str) -> str:
    """Models like to put a sentence or a code fence around the object that they were asked for."""
    return answer[answer.find("{") : answer.rfind("}") + 1]


async def consult(model: Model, system: str, case: object, seconds: float) -> Any:
    """A quick answer in JSON, or None if there is none: the caller has a safe way to go on without it."""
    with suppress(Exception):
        async with asyncio.timeout(seconds):
            answer = await complete(model, system, json.dumps(case, ensure_ascii=False), max_tokens=500)
        return json.loads(json_part(answer))
    return None
