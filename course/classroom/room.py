"""The room's one address: find the seat, charge the worst case, relay the reply, give back the rest.

It keeps no conversation, so there is nothing of one student's for another to reach.
"""

import asyncio
import re
import secrets
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass, field
from functools import partial

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import ASGIApp

from course.classroom.ledger import Cost, Ledger
from course.classroom.tariff import Tariff
from mock_model.answer import Endpoint, refusal
from mock_model.backend import ApiError, Backend, Json
from mock_model.wire import messages

MAX_OUTPUT_TOKENS = 16_000  # it is reserved in full, so a higher cap would tie up a seat's limit
WAIT_SECONDS = 0.05
NEVER_SENT = re.compile(r"Connect(Error|Timeout)")


@dataclass(frozen=True)
class Room:
    backend: Backend
    model: str
    tariff: Tariff
    ledger: Ledger
    running: Counter[int] = field(default_factory=Counter)  # requests under way, by seat

    def app(self) -> Starlette:
        tokens = {seat.number: seat.token.encode() for seat in self.ledger.seats()}

        async def admit(request: Request) -> ASGIApp:
            """Before the body is read. Endpoint then refuses one that is too large or malformed."""
            bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
            sent = request.headers.get("x-api-key", bearer).encode()
            found = [seat for seat, token in tokens.items() if secrets.compare_digest(sent, token)]
            if found:
                return Endpoint(messages, partial(self.reply, found[0]), log=None)
            problem = "That is not a token of this classroom. Check MINICODER_API_KEY against your slip."
            return refusal(messages, ApiError(401, "authentication_error", problem))

        app = Starlette(routes=[Route("/v1/messages", admit, methods=["POST"])])
        app.state.key = None  # `admit` has checked it
        return app

    async def reply(self, seat: int, asked: Json) -> AsyncIterator[Json]:
        request = asked | {"model": self.model, "max_tokens": min(asked["max_tokens"], MAX_OUTPUT_TOKENS)}
        charge = worst = self.tariff.worst(request)  # a hang-up or a broken stream leaves it at that
        await self.reserve(seat, worst)
        usage: Json = {}
        source = self.backend(request)
        try:
            async for event in source:
                usage |= event.get("message", event).get("usage", {})
                if event["type"] == "message_delta" and usage["output_tokens"]:  # some servers count nothing
                    charge = self.tariff.cost(usage)
                yield event
        except Exception as error:
            if not usage and is_free(error):
                charge = Cost(0, 0)
            raise for_student(error) from None
        finally:
            self.running[seat] -= 1
            self.ledger.settle(seat, worst, charge)
            if isinstance(source, AsyncGenerator):
                await source.aclose()

    async def reserve(self, seat: int, worst: Cost) -> None:
        while not self.ledger.reserve(seat, worst, self.tariff.limit):
            if not self.running[seat]:  # otherwise a request under way may yet give back enough
                problem = (
                    f"Seat {seat} has too little left of its {self.tariff.show(self.tariff.limit)}: this "
                    f"request could cost {self.tariff.show(worst)}. Ask the instructor to raise the limit."
                )
                raise ApiError(402, "billing_error", problem)
            await asyncio.sleep(WAIT_SECONDS)
        self.running[seat] += 1


def is_free(error: Exception) -> bool:
    """A refusal is not billed. With a timeout or a broken connection, the model may have run."""
    return isinstance(error, ApiError) and (
        error.status not in (502, 504) or bool(NEVER_SENT.search(error.message))
    )


def for_student(error: Exception) -> ApiError:
    """The connection has blanked out the whole key, but a provider that refuses one may quote a part."""
    if not isinstance(error, ApiError):
        return ApiError(500, "api_error", f"The classroom failed with {type(error).__name__}.")
    if error.status in (401, 403):
        return ApiError(403, "permission_error", "The provider refused the instructor's key. Tell them.")
    return error
