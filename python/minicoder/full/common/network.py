"""How an HTTP client gets to one server: through the user's proxy, unless the server is on this machine."""

import os
import ssl
from ipaddress import ip_address
from typing import TypedDict
from urllib.parse import urlsplit
from urllib.request import getproxies

import httpx2


class Route(TypedDict):
    """Arguments for an httpx2 client."""

    trust_env: bool
    verify: ssl.SSLContext


def route_to(url: str) -> Route:
    """Raises ValueError, naming the variable, for a setting that cannot be used."""
    address = urlsplit(url)
    direct = is_this_machine(address.hostname or "")
    if direct and address.scheme == "http":
        # No certificate is needed, and loading them takes time. With none, it trusts nobody.
        return Route(trust_env=False, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    if not direct:
        check_proxies()
    return Route(trust_env=not direct, verify=certificates())


def is_this_machine(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified  # servers print 0.0.0.0 as their address


def certificates() -> ssl.SSLContext:
    variable = "SSL_CERT_FILE" if os.environ.get("SSL_CERT_FILE") else "SSL_CERT_DIR"
    path = os.environ.get(variable, "")
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        problem = f"{variable} names {path}, which cannot be read as certificates ({error.strerror})."
        raise ValueError(f"{problem} Correct it or unset it.") from error


def check_proxies() -> None:
    """A client sets up every proxy, even one that it will not use."""
    proxies = getproxies()
    if "*" in [host.strip() for host in proxies.get("no", "").split(",")]:
        return
    for scheme in ("http", "https", "all"):
        address = proxies.get(scheme)
        if not address:
            continue
        try:
            httpx2.Proxy(address if "://" in address else f"http://{address}")
        except (ValueError, httpx2.InvalidURL):  # not quoted, since it may hold a password
            lower = f"{scheme}_proxy"
            variable = lower if lower in os.environ else lower.upper()
            forms = "http://HOST:PORT or socks5://HOST:PORT"
            raise ValueError(f"{variable} is not a proxy's address. Write {forms}, or unset it.") from None
