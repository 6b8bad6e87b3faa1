"""JSON lines in both directions. Either side may make a control request, and the other answers it by id."""

import asyncio
import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from uuid import uuid4

from pydantic_core import from_json

from minicoder.messages import Json

ENDED = "standard input has ended, so no answer can come"


def write(record: Json) -> None:
    print(json.dumps(record), flush=True)


def succeed(message: Json, response: Json) -> None:
    answer = {"subtype": "success", "request_id": message["request_id"], "response": response}
    write({"type": "control_response", "response": answer})


def refuse(message: Json, why: str) -> None:
    answer = {"subtype": "error", "request_id": message["request_id"], "error": why}
    write({"type": "control_response", "response": answer})


def parsed(line: str, number: int) -> Json:
    try:
        message: Json = from_json(line)
    except ValueError as error:
        raise ValueError(f"Line {number} of standard input is not JSON: {error}.") from None
    match message:
        case {"type": "user", "message": {"content": str() | list()}}:
            return message
        case {"type": "control_request", "request_id": str(), "request": {"subtype": str()}}:
            return message
        case {"type": "control_response", "response": {"request_id": str()}}:
            return message
    raise ValueError(
        f"Line {number} of standard input is no user message, control_request or control_response. "
        'A prompt looks like {"type": "user", "message": {"content": "Hello"}}.'
    )


class Channel:
    def __init__(self, lines: Iterable[str]) -> None:
        self.loop = asyncio.get_running_loop()
        self.inbox: asyncio.Queue[Json | None] = asyncio.Queue()  # prompts and requests; None is the end
        self.waiting: dict[str, asyncio.Future[Json]] = {}  # our own requests, by id
        self.ended = False
        self.problem = ""  # why the input ended early, if it did
        threading.Thread(target=self.read, args=[lines], daemon=True).start()

    def read(self, lines: Iterable[str]) -> None:
        """A bad line ends the input. It may have been a restriction that the later ones count on."""
        problem = ""
        with suppress(RuntimeError):  # the loop has closed
            try:
                for number, line in enumerate(lines, 1):
                    if line.strip():
                        self.loop.call_soon_threadsafe(self.deliver, parsed(line, number))
            except (ValueError, OSError) as error:
                problem = str(error)
            self.loop.call_soon_threadsafe(self.end, problem)

    def deliver(self, message: Json) -> None:
        if message["type"] != "control_response":
            self.inbox.put_nowait(message)
            return
        answer = self.waiting.get(message["response"]["request_id"])
        if answer and not answer.done():  # or else we have stopped waiting
            answer.set_result(message["response"])

    def end(self, problem: str) -> None:
        self.ended = True
        self.problem = problem
        self.inbox.put_nowait(None)
        for answer in self.waiting.values():
            if not answer.done():
                answer.set_exception(EOFError(ENDED))

    async def request(self, request: Json) -> Json:
        """Raises ValueError if the other side answers with an error, and EOFError if it cannot answer."""
        if self.ended:
            raise EOFError(ENDED)
        request_id = str(uuid4())
        self.waiting[request_id] = self.loop.create_future()
        try:
            write({"type": "control_request", "request_id": request_id, "request": request})
            answer = await self.waiting[request_id]
        except asyncio.CancelledError:
            write({"type": "control_cancel_request", "request_id": request_id})
            raise
        finally:
            del self.waiting[request_id]
        match answer:
            case {"subtype": "success", "response": dict(response)}:
                return response
        raise ValueError(str(answer.get("error") or "the answer holds no response"))
