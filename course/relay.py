"""The gateway needs the full `minicoder`, and a notebook has a chapter's. So it runs in another process."""

import json
import os
import secrets
import subprocess
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, contextmanager, redirect_stdout
from dataclasses import dataclass
from io import StringIO

from course.chapters import PACKAGE, ROOT
from mock_model.backend import ApiError, Json, invalid
from mock_model.mock import Mock


@dataclass
class Relay:
    """A Backend that passes requests on to the gateway, up to a limit."""

    url: str
    key: str
    model: str
    mock: Mock  # it only supplies its HTTP faults, so that a real model can be given a bad day too
    max_requests: int
    sent: int = 0
    failure: str = ""  # why the latest request got no reply

    async def __call__(self, request: Json) -> AsyncIterator[Json]:
        self.mock.next_fault()
        if self.sent >= self.max_requests:
            self.failure = (
                f"Stopped: this notebook has sent its {self.max_requests} live requests. "
                f"Run the first cell again for {self.max_requests} more, "
                "or give open_lab a higher max_requests there."
            )
            raise invalid(self.failure)  # a 400, which no chapter retries
        self.sent += 1
        self.failure = ""
        try:
            async with aclosing(self.forward(request)) as events:
                async for event in events:
                    yield event
        except Exception as error:
            self.failure = f"The live model gave no reply: {error}"
            raise

    async def forward(self, request: Json) -> AsyncGenerator[Json, None]:
        from anthropic import APIStatusError, AsyncAnthropic, AsyncStream

        async with AsyncAnthropic(base_url=self.url, api_key=self.key, max_retries=0) as client:
            try:
                body = request | {"stream": True}
                async for event in await client.post(
                    "/v1/messages", body=body, cast_to=object, stream=True, stream_cls=AsyncStream[Json]
                ):
                    yield event
            except APIStatusError as error:
                problem = error.body["error"] if isinstance(error.body, dict) else {}
                status = error.status_code if error.status_code >= 400 else 502  # it failed in mid-stream
                kind, words = problem.get("type", "api_error"), problem.get("message", error.message)
                raise ApiError(status, kind, words) from error


@contextmanager
def relayed(variables: dict[str, str], mock: Mock, max_requests: int) -> Iterator[Relay]:
    env = variables | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(PACKAGE.parent)])}
    argv = [sys.executable, "-m", "course.relay"]
    pipe = subprocess.PIPE  # in a session of its own, it outlives Jupyter's stop button
    with subprocess.Popen(argv, env=env, stdin=pipe, stdout=pipe, start_new_session=True) as child:
        assert child.stdout
        hello = json.loads(child.stdout.readline() or '{"error": "The gateway did not start."}')
        if "error" in hello:
            raise ValueError(hello["error"])
        print(f"{hello['said']}The model is {hello['model']}. It will ask before each write and command.")
        print(f"At most {max_requests} requests will be sent, until you run this cell again.")
        yield Relay(hello["url"], hello["key"], hello["model"], mock, max_requests)


def main() -> None:
    from course.live import go_live
    from mock_model.server import serve

    try:
        with redirect_stdout(StringIO()) as said:
            live = go_live(None, None, None)
    except ValueError as error:
        print(json.dumps({"error": str(error)}))
        return
    key = secrets.token_hex(16)
    with serve(live.backend, key=key) as server:
        hello = {"url": server.url, "key": key, "model": live.model, "said": said.getvalue()}
        print(json.dumps(hello), flush=True)
        sys.stdin.read()  # until the parent lets go, or dies


if __name__ == "__main__":
    main()
