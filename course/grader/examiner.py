"""The model behind the grader's server. It hands each request to a stage, and says what it is told to."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import Queue

from mock_model.backend import ApiError, Json, as_blocks
from mock_model.cache import Cache
from mock_model.mock import DEFAULT_WINDOW, Mock


@dataclass(frozen=True)
class Pause:
    """The stream stands still in the middle of the reply's last call. Then `action` runs, and it goes on."""

    seconds: float
    action: Callable[[], object]


@dataclass(frozen=True)
class Reply:
    blocks: list[Json]
    fault: str | None = None  # one of the mock's
    pause: Pause | None = None
    error: ApiError | None = None  # sent in place of the blocks


@dataclass(frozen=True)
class Request:
    body: Json  # in the Messages shape, whichever protocol carried it
    reply: Future[Reply] = field(default_factory=Future)

    def holds(self, words: str) -> bool:
        return words in json.dumps(self.body)

    def blocks(self) -> list[Json]:
        return [block for message in self.body["messages"] for block in as_blocks(message["content"])]

    def result_of(self, call_id: str) -> str | None:
        for block in self.blocks():
            if block.get("tool_use_id") == call_id:
                return text_in(block.get("content"))
        return None


def text_in(content: str | list[Json] | None) -> str:
    return "\n".join(block.get("text", "") for block in as_blocks(content))


class Examiner:
    """A Backend that is as strict as the mock, because the mock does all but choose the words."""

    window = DEFAULT_WINDOW  # the server reports it at /v1/models

    def __init__(self) -> None:
        self.requests: Queue[Request] = Queue()
        self.cache = Cache()

    def forget_requests(self) -> None:
        """Those of an earlier launch are not the next one's."""
        self.requests = Queue()

    async def __call__(self, body: Json) -> AsyncIterator[Json]:
        Mock(window=self.window).admit(body)  # so that a stage never sees what the model would refuse
        request = Request(body)
        self.requests.put(request)
        reply = await asyncio.wrap_future(request.reply)
        if reply.error:
            raise reply.error
        mock = Mock(lambda _: reply.blocks, self.window, faults=[reply.fault], cache=self.cache)
        calls_to_come = len([block for block in reply.blocks if block["type"] == "tool_use"])
        pause = reply.pause
        async for event in mock(body):
            yield event
            if event["type"] == "content_block_start" and event["content_block"]["type"] == "tool_use":
                calls_to_come -= 1
            if pause and not calls_to_come and event["type"] == "content_block_delta":
                await asyncio.sleep(pause.seconds)
                pause.action()
                pause = None
