"""What arrives while the loop is busy: the user's next words, a change of mode, a finished task."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing

from minicoder.events import Events
from minicoder.history import History
from minicoder.messages import Block
from minicoder.model import Model, Request


def informed(model: Model, history: History, arrivals: Callable[[], Awaitable[list[Block]]]) -> Model:
    """The same model, but whatever has arrived joins the history just before each request."""

    async def stream(request: Request) -> Events:
        history.add("user", await arrivals())
        async with aclosing(model(request)) as events:
            async for event in events:
                yield event

    return stream
