"""The gateway needs the full `minicoder`, and a notebook has a chapter's. So it runs in another process."""

import json
import os
import secrets
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, redirect_stdout
from io import StringIO

from course.chapters import PACKAGE, ROOT
from course.stage import Live
from mock_model.backend import ApiError, Backend, Json
from mock_model.mock import Mock


@contextmanager
def relayed(variables: dict[str, str], mock: Mock) -> Iterator[Live]:
    """The mock only supplies its HTTP faults, so that a real model can be given a bad day too."""
    env = variables | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(PACKAGE.parent)])}
    argv = [sys.executable, "-m", "course.relay"]
    pipe = subprocess.PIPE  # in a session of its own, it outlives Jupyter's stop button
    with subprocess.Popen(argv, env=env, stdin=pipe, stdout=pipe, start_new_session=True) as child:
        assert child.stdout
        hello = json.loads(child.stdout.readline() or '{"error": "The gateway did not start."}')
        if "error" in hello:
            raise ValueError(hello["error"])
        print(f"{hello['said']}The model is {hello['model']}. It will ask before each write and command.")
        yield Live(relay(hello["url"], hello["key"], mock), hello["model"])


def relay(url: str, key: str, mock: Mock) -> Backend:
    from anthropic import APIStatusError, AsyncAnthropic, AsyncStream

    async def backend(request: Json) -> AsyncIterator[Json]:
        mock.next_fault()
        async with AsyncAnthropic(base_url=url, api_key=key, max_retries=0) as client:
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

    return backend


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
