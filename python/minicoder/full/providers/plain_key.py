"""Posting to the Messages API with a plain key. That needs no SDK, whose import takes a second."""

import json
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress

import httpx2

from minicoder.full.common.network import route_to
from minicoder.full.common.version import VERSION
from minicoder.full.providers.messages_api import broken, refused
from minicoder.messages import Json

API_VERSION = "2026-10-21"
TIMEOUT = httpx2.Timeout(600, connect=5)  # a local server may load its model before it answers
MAX_SILENT_SECONDS = 300  # once the reply has begun
LIMITS = httpx2.Limits(max_connections=1000, max_keepalive_connections=100)
BROKEN_READ = (httpx2.RequestError, OSError)  # httpx2 lets the errors of `ssl` through


class PlainClient:
    """It must be closed. Its timeouts and limits are the SDK's."""

    def __init__(self, base_url: str, key: str, key_header: str, extra_headers: Mapping[str, str]) -> None:
        is_bearer = key_header == "Authorization"
        headers = httpx2.Headers(
            {
                "Accept": "application/json",
                "Content-Type": "application/json",
                "User-Agent": f"minicoder/{VERSION}",
                "anthropic-version": API_VERSION,
                "Authorization": f"Bearer {key}",
            }
        )
        headers.update(extra_headers)
        if not is_bearer:
            del headers["Authorization"]
            headers[key_header] = key
        self.http = httpx2.AsyncClient(
            base_url=base_url,
            headers=headers,
            timeout=TIMEOUT,
            limits=LIMITS,
            follow_redirects=is_bearer,  # httpx2 keeps only Authorization from another server
            **route_to(base_url),
        )
        self.url = self.http.base_url.join("v1/messages")  # once, since parsing an address is slow

    async def post(self, content: bytes) -> AsyncGenerator[Json, None]:
        request = self.http.build_request("POST", self.url, content=content)
        try:
            response = await self.http.send(request, stream=True)
        except Exception as error:  # a SOCKS proxy, for one, fails with errors of its own
            raise broken(error) from error
        request.extensions["timeout"]["read"] = MAX_SILENT_SECONDS
        async with aclosing(response):
            if not response.is_success:
                raise refused(response, await error_body(response))
            response.headers["Content-Type"] = "text/event-stream"  # not every server says so
            try:
                async for event in httpx2.EventSource(response, max_event_size=None):
                    if event.event == "error":
                        raise refused(response, json_or_text(event.data))
                    if event.event != "ping" and event.data not in ("", "[DONE]"):
                        yield json.loads(event.data)
            except BROKEN_READ as error:
                raise broken(error) from error

    async def fetch(self, url: str) -> object:
        response = await self.http.get(url)
        return response.raise_for_status().json()

    async def aclose(self) -> None:
        await self.http.aclose()


async def error_body(response: httpx2.Response) -> object:
    with suppress(*BROKEN_READ):  # the status says enough
        await response.aread()
        return json_or_text(response.text.strip())
    return ""


def json_or_text(said: str) -> object:
    try:
        return json.loads(said)
    except ValueError:
        return said
