"""Hold back the errors that waiting can cure, and try again."""

import asyncio
import random
from collections.abc import Callable
from contextlib import aclosing
from itertools import count

from minicoder.events import Events, Retrying
from minicoder.model import Model, ModelError, Request

MAX_RETRIES = 6


def backoff(error: ModelError, attempt: int) -> float | None:
    """How long to wait, or None if it is no use. 200: the error came inside the stream."""
    if attempt == MAX_RETRIES or (error.status not in (0, 200, 408, 429) and error.status < 500):
        return None
    return 0.5 * 2.0**attempt * random.uniform(0.75, 1)  # so that clients do not return as one


def retrying(model: Model, backoff: Callable[[ModelError, int], float | None] = backoff) -> Model:
    async def stream(request: Request) -> Events:
        for attempt in count():
            try:
                async with aclosing(model(request)) as events:
                    async for event in events:
                        yield event
                return
            except ModelError as error:
                seconds = backoff(error, attempt)
                if seconds is None:
                    raise
                yield Retrying(str(error), seconds)
                await asyncio.sleep(seconds)

    return stream
