"""One question to a model and its answer, outside any conversation."""

import asyncio
import json
from contextlib import suppress
from typing import Any

from minicoder.model import Model, complete

MAX_TOKENS = 4000  # the answer is short, but the thinking before it counts too


def json_part(answer: str) -> str:
    """Models like to put a sentence or a code fence around the object that they were asked for."""
    return answer[answer.find("{") : answer.rfind("}") + 1]


async def consult(model: Model, system: str, case: object, seconds: float) -> Any:
    """A quick answer in JSON, or None if there is none: the caller has a safe way to go on without it."""
    with suppress(Exception):
        async with asyncio.timeout(seconds):
            answer = await complete(model, system, json.dumps(case, ensure_ascii=False), MAX_TOKENS)
        return json.loads(json_part(answer))
    return None
