"""A whole room at once, on loopback: does every student get their own conversation, and their own bill?

The students, the classroom, and a mock provider behind its gateway all share this one process.
"""

import asyncio
import secrets
import statistics
import tempfile
import time
from concurrent.futures import Future
from contextlib import aclosing, closing
from dataclasses import dataclass, field
from pathlib import Path

from course.classroom.ledger import Ledger, Seat
from course.classroom.room import Room
from course.classroom.tariff import tariff_for
from minicoder.events import Reply
from minicoder.full.providers.choose import DEFAULT_MODEL, Endpoint
from minicoder.full.providers.connect import connect
from minicoder.messages import Message, text, text_of
from minicoder.model import ModelError, Request
from mock_model.backend import Json, as_blocks
from mock_model.gateway import gateway
from mock_model.mock import Mock
from mock_model.server import listen, run, serve

TURNS = 5
MAX_SECONDS = 240
SYSTEM = "You are a coding agent. " * 350  # about the size of the full agent's first request


@dataclass
class Student:
    seat: Seat
    seconds: list[float] = field(default_factory=list)
    tokens: int = 0
    errors: int = 0
    mixed_up: int = 0


def recite(request: Json) -> list[Json]:
    """Everything that the user has said, so that a turn from anyone else would show."""
    asked = [as_blocks(message["content"]) for message in request["messages"] if message["role"] == "user"]
    return [{"type": "text", "text": " ".join(block["text"] for blocks in asked for block in blocks)}]


async def attend(student: Student, url: str, everyone: asyncio.Barrier) -> None:
    marker = secrets.token_hex(4)
    said: list[str] = []
    history: list[Message] = []
    async with aclosing(connect(Endpoint("messages", DEFAULT_MODEL, url, student.seat.token))) as model:
        await everyone.wait()
        for turn in range(TURNS):
            said.append(f"{marker}-{turn}")
            history.append({"role": "user", "content": [text(said[-1])]})
            start = time.perf_counter()
            try:  # with no retries, so that no error is hidden
                [reply] = [
                    each async for each in model(Request(SYSTEM, (), history)) if isinstance(each, Reply)
                ]
            except ModelError:
                student.errors += 1
                return
            student.seconds.append(time.perf_counter() - start)
            student.tokens += reply.usage.total
            student.mixed_up += text_of(reply.content).split() != said
            history.append({"role": "assistant", "content": reply.content})


async def hold_class(students: list[Student], ledger: Ledger, provider_url: str) -> float:
    stop: Future[None] = Future()
    listener, everyone = listen(0), asyncio.Barrier(len(students) + 1)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    async with aclosing(connect(Endpoint("messages", DEFAULT_MODEL, provider_url, "dummy"))) as provider:
        room = Room(gateway(provider, DEFAULT_MODEL), DEFAULT_MODEL, tariff_for(DEFAULT_MODEL), ledger)
        server = asyncio.create_task(run(room.app(), listener, stop))
        async with asyncio.timeout(MAX_SECONDS), asyncio.TaskGroup() as group:
            for student in students:
                group.create_task(attend(student, url, everyone))
            await everyone.wait()
            start = time.perf_counter()
        seconds = time.perf_counter() - start
        stop.set_result(None)
        await server
    return seconds


def measure_room(size: int) -> dict[str, float]:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Ledger(Path(folder) / "ledger.sqlite")) as ledger,
        serve(Mock(recite)) as provider,
    ):
        ledger.grow(size)
        students = [Student(seat) for seat in ledger.seats()]
        seconds = asyncio.run(hold_class(students, ledger, provider.url))
        billed = [seat.tokens for seat in ledger.seats()]
    waits = [each for student in students for each in student.seconds]
    return {
        "students": size,
        "requests": len(waits),
        "errors": sum(student.errors for student in students),
        "mixed_up": sum(student.mixed_up for student in students),
        "wrong_bills": sum(student.tokens != bill for student, bill in zip(students, billed, strict=True)),
        "seconds": round(seconds, 1),
        "median_ms": round(statistics.median(waits or [0]) * 1000),
        "slowest_ms": round(max(waits, default=0) * 1000),
    }


def measure(sizes: tuple[int, ...] = (30, 300)) -> list[dict[str, float]]:
    return [measure_room(size) for size in sizes]


if __name__ == "__main__":
    rows = measure()
    print("".join(f"{name:>13}" for name in rows[0]))
    for row in rows:
        print("".join(f"{value:>13}" for value in row.values()))
    raise SystemExit(any(row["errors"] or row["mixed_up"] or row["wrong_bills"] for row in rows))
