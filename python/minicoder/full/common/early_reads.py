"""A read starts while its reply is still arriving. If that reply is lost, the model never gets the result."""

from collections.abc import Callable
from contextlib import aclosing

from minicoder.events import Again, Events, Reply, Retrying
from minicoder.model import Model, Request

WHOLE = ("end_turn", "tool_use")  # the stop reasons of a reply whose calls will be answered
Undo = Callable[[], None]


def undoing_lost_reads(model: Model, begin: Callable[[], Undo]) -> Model:
    """`begin` is called before each request. What it returns takes back all that was noted since."""

    async def stream(request: Request) -> Events:
        undo = begin()
        whole = False
        try:
            async with aclosing(model(request)) as events:
                async for event in events:
                    yield event
                    if isinstance(event, Retrying | Again):  # by now, the loop has cancelled the calls
                        undo()
                    elif isinstance(event, Reply):
                        whole = event.stop_reason in WHOLE
        finally:
            if not whole:
                undo()

    return stream
