"""Which failed requests are worth sending again, and when. The book's `retrying` does the sending."""

import random
import re
from contextlib import aclosing, suppress

from minicoder.events import Events, Retrying
from minicoder.history import History, without_thinking
from minicoder.model import Model, ModelError, Request
from minicoder.retry import MAX_RETRIES

MAX_WAIT_SECONDS = 120
FIRST_WAIT_SECONDS = 0.5
OUT_OF_CREDIT = re.compile(r"insufficient_quota|(?<![a-z])spend")  # not "suspended"
WAIT_HEADERS = {"retry-after-ms": 0.001, "retry-after": 1}  # and the unit of each, in seconds


def is_transient(error: ModelError) -> bool:
    if error.headers.get("x-should-retry") == "false" or OUT_OF_CREDIT.search(str(error)):
        return False
    return error.status in (0, 408, 409, 429) or error.status >= 500


def wait_asked_for(error: ModelError) -> float | None:
    for header, unit in WAIT_HEADERS.items():
        with suppress(KeyError, ValueError):
            return max(0, float(error.headers[header]) * unit)
    return None


def backoff(error: ModelError, attempt: int) -> float | None:
    """As long as the server asks, or else twice as long each time. None if waiting is no use."""
    if attempt == MAX_RETRIES or not is_transient(error):
        return None
    seconds = wait_asked_for(error)
    if seconds is None:
        return FIRST_WAIT_SECONDS * 2.0**attempt * random.uniform(0.75, 1)
    if seconds > MAX_WAIT_SECONDS:
        return None
    return seconds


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
