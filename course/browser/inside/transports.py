"""Stands where httpx2 looks for its transports in a browser, the module `httpx2_jsfetch`.

httpx2 is only half loaded at that point, so the work is left to network.py.
"""

from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from httpx2 import Request, Response


class JavascriptFetchTransport:
    def __init__(self, **options: Any) -> None:
        """The options are for sockets and certificates, of which there are none."""

    def handle_request(self, request: "Request") -> "Response":
        from course.browser.inside import network

        return network.send(request)

    def close(self, *_: object) -> None:
        """No connection outlives its request."""

    def __enter__(self) -> Self:
        return self

    __exit__ = close


class AsyncJavascriptFetchTransport:
    def __init__(self, **options: Any) -> None:
        """The options are for sockets and certificates, of which there are none."""

    async def handle_async_request(self, request: "Request") -> "Response":
        from course.browser.inside import network

        return await network.send_async(request)

    async def aclose(self, *_: object) -> None:
        """No connection outlives its request."""

    async def __aenter__(self) -> Self:
        return self

    __aexit__ = aclose
