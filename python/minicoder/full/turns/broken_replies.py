"""A reply that was cut, or that missed its schema. The loop can only ask for the rest of one."""

from contextlib import aclosing
from dataclasses import replace

from minicoder.events import Again, Events, Reply, Retrying
from minicoder.model import Model, ModelError, Request

BROKEN = ("max_tokens", "model_context_window_exceeded", "schema_enforcement_failed")
MAX_BROKEN_REPLIES = 4  # in a row
RAISED_MAX_TOKENS = 64_000


def mending(model: Model) -> Model:
    """The same model, but a broken reply is asked for again where that can help, and never for ever.

    It remembers what has happened, so each run needs a new one.
    """
    broken_in_a_row = 0
    raised = False

    async def stream(request: Request) -> Events:
        nonlocal broken_in_a_row, raised
        while True:
            if raised:
                request = replace(request, max_tokens=RAISED_MAX_TOKENS)
            stop_reason = ""
            async with aclosing(model(request)) as events:
                async for event in events:
                    if isinstance(event, Reply):
                        stop_reason = event.stop_reason
                    yield event
            if stop_reason not in BROKEN:
                broken_in_a_row = 0
                return
            broken_in_a_row += 1
            if broken_in_a_row > MAX_BROKEN_REPLIES:
                raise ModelError(f"{broken_in_a_row} replies in a row ended with {stop_reason}.", 400)
            if stop_reason == "schema_enforcement_failed":
                yield Retrying("The reply did not fit the tools' schemas.", 0)
            elif stop_reason == "max_tokens" and request.max_tokens < RAISED_MAX_TOKENS:
                raised = True
                yield Again("raised_limit", f"The reply was cut; allowing {RAISED_MAX_TOKENS} tokens.")
            else:
                return  # the loop keeps what came, and asks for the rest

    return stream
