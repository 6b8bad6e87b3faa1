"""Hold back the errors that waiting can cure, and try again."""

import asyncio
import random
import re
from contextlib import aclosing, suppress
from itertools import count

from minicoder.events import Events, Retrying
from minicoder.history import History, without_thinking
from minicoder.model import Model, ModelError, Request

MAX_RETRIES = 6
MAX_WAIT_SECONDS = 120
FIRST_WAIT_SECONDS = 0.5


def is_transient(error: ModelError) -> bool:
    out_of_credit = re.search(r"insufficient_quota|(?<![a-z])spend", str(error))
    if error.headers.get("x-should-retry") == "false" or out_of_credit:
        return False
    return error.status in (0, 408, 409, 429) or error.status >= 500


def backoff(error: ModelError, attempt: int) -> float:
    """As long as the server asks, or else twice as long each time, with jitter so that clients spread out."""
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0, float(error.headers[header]) * unit)
    return FIRST_WAIT_SECONDS * 2.0**attempt * random.uniform(0.75, 1)


def retrying(model: Model) -> Model:
    async def stream(request: Request) -> Events:
        for attempt in count():
            try:
                async with aclosing(model(request)) as events:
                    async for event in events:
                        yield event
                return
            except ModelError as error:
                wait = backoff(error, attempt)
                if not is_transient(error) or attempt == MAX_RETRIES or wait > MAX_WAIT_SECONDS:
                    raise
                yield Retrying(str(error), wait)
                await asyncio.sleep(wait)

    return stream


def shedding_thinking(model: Model, history: History) -> Model:
    """If the tools have changed since the thinking was signed, go on without the thinking."""

    async def stream(request: Request) -> Events:
        while True:
            try:
                async with aclosing(model(request)) as events:
                    async for event in events:
                        yield event
                return
            except ModelError as error:
                shed = without_thinking(history.messages)
                if error.status != 400 or "thinking" not in str(error) or shed == history.messages:
                    raise
                history.rewrite(shed)
                yield Retrying("Earlier reasoning no longer fits this conversation.", 0)

    return stream
