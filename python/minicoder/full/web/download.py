"""One GET, to an address that was checked first. It follows no redirect and knows nothing of HTML."""

import asyncio
import ipaddress
import socket
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass

import httpx2

MAX_PAGE_BYTES = 5_000_000  # after decompression
MAX_URL_CHARS = 8_000
CONNECT_SECONDS = 5
NAT64 = ipaddress.ip_network("64:ff9b::/96")
HEADERS = {"User-Agent": "Minicoder", "Accept": "text/markdown, text/html;q=0.9, */*;q=0.8"}


@dataclass(frozen=True)
class Page:
    url: httpx2.URL
    status: int
    headers: httpx2.Headers
    charset: str | None
    body: bytes


def parse(address: str | httpx2.URL) -> httpx2.URL:
    """The permission check and the request both use this, so they cannot disagree about the host."""
    address = str(address).strip()
    if len(address) > MAX_URL_CHARS:
        raise ValueError(f"The URL is over {MAX_URL_CHARS:,} characters.")
    try:
        url = httpx2.URL(address)
    except httpx2.InvalidURL as error:
        raise ValueError(f"That is not a valid URL: {error}") from error
    if url.scheme not in ("http", "https") or not host_of(url):
        raise ValueError("The URL must start with http:// or https:// and a host.")
    if url.userinfo:
        raise ValueError("A URL may not hold a user name or password.")
    return url


def host_of(url: httpx2.URL) -> str:
    return url.raw_host.decode().lower().rstrip(".")


def wrapped_ipv4(ip: ipaddress.IPv6Address) -> ipaddress.IPv4Address | None:
    """There are three ways to write an IPv4 address inside an IPv6 one."""
    if ip in NAT64:
        return ipaddress.IPv4Address(ip.packed[-4:])
    return ip.ipv4_mapped or ip.sixtofour


def public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        inner = wrapped_ipv4(ip)
        if inner:
            return public(str(inner))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def check(host: str, addresses: Sequence[str], named: Callable[[str], bool]) -> None:
    if not all(public(address) for address in addresses) and not named(host):
        raise ValueError(f"{host} is a private or local address, and the user has not named it.")


async def download(url: httpx2.URL, named: Callable[[str], bool]) -> Page:
    host = host_of(url)
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except OSError as error:
        raise ValueError(f"Cannot find {host}: {error}") from error
    addresses = list(dict.fromkeys(str(address[0]) for *_, address in found))
    check(host, addresses, named)
    failure = ""
    for address in addresses:
        try:
            return await get(url, address)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            failure = str(error) or "it did not answer"
        except httpx2.HTTPError as error:
            raise ValueError(f"The download from {host} failed: {error!r}") from error
    raise ValueError(f"Cannot connect to {host}: {failure}")


async def get(url: httpx2.URL, address: str) -> Page:
    """Connect to the very address that was checked: a second look-up could give another."""
    request = httpx2.Request(
        "GET",
        url.copy_with(host=address),
        headers={**HEADERS, "Host": url.netloc.decode(), "Accept-Encoding": "gzip"},
        extensions={"sni_hostname": host_of(url), "timeout": {"connect": CONNECT_SECONDS}},
    )
    body = bytearray()
    async with (
        httpx2.AsyncHTTPTransport() as transport,  # below the client: no proxy, cookies or .netrc
        aclosing(await transport.handle_async_request(request)) as response,
        aclosing(response.aiter_bytes()) as chunks,
    ):
        async for chunk in chunks:
            body += chunk
            if len(body) > MAX_PAGE_BYTES:
                raise ValueError(f"The page is over {MAX_PAGE_BYTES:,} bytes.")
    return Page(url, response.status_code, response.headers, response.charset_encoding, bytes(body))
