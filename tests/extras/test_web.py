"""Only the tests' own loopback server is contacted. The address guard is tested by its decision."""

import asyncio
import gzip
import json
from types import SimpleNamespace

import pytest

from minicoder.full.web import download, fetch
from minicoder.full.web.engines import search_tool
from minicoder.full.web.fetch import fetch_tool
from minicoder.model import ModelError
from minicoder.tool import Access
from tests.support import call, scripted, use

HTML = "Content-Type: text/html"


@pytest.fixture
async def site(monkeypatch):
    pages, requests = {}, []

    async def serve(reader, writer):
        requests.append(head := (await reader.readuntil(b"\r\n\r\n")).decode())
        if page := pages.get(head.split()[1].partition("?")[0]):
            status, headers, body = page
            writer.write(
                f"HTTP/1.1 {status} X\r\n{headers}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
            )
        else:
            await reader.read()
        writer.close()

    monkeypatch.setenv("no_proxy", "*")
    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        yield SimpleNamespace(url=f"http://127.0.0.1:{port}", port=port, pages=pages, requests=requests)


async def get(url, reader=None, **more):
    return await use([fetch_tool(lambda _: True, reader)], "WebFetch", url=url, **more)


async def test_html_becomes_markdown(site):
    body = '<meta charset="latin-1"><script>no()</script><h1>Café</h1><a href="b">a_b</a><pre>x = 1</pre>'
    site.pages |= {"/old": (301, "Location: /docs/a", b""), "/docs/a": (200, HTML, body.encode("latin-1"))}
    assert (await get(f"{site.url}/old")).text == f"# Café\n\n[a_b]({site.url}/docs/b)\n\n```\nx = 1\n```"


async def test_the_checked_address_is_the_one_connected_to(site):
    site.pages["/"] = (200, "Content-Type: text/plain", b"hi")
    page = await download.get(download.parse(f"http://localhost:{site.port}/"), "127.0.0.1")
    assert page.body == b"hi" and f"Host: localhost:{site.port}" in site.requests[0]


async def test_a_redirect_to_another_host_is_handed_back(site):
    site.pages["/"] = (302, f"Location: http://localhost:{site.port}/next", b"")
    assert f"call WebFetch with http://localhost:{site.port}/next" in (await get(site.url)).text
    assert len(site.requests) == 1


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ((302, "Location: /", b""), "more than 5 times"),
        ((404, HTML, b"<p>Gone</p>"), "404.\nGone"),
        ((200, "Content-Type: application/pdf", b"%PDF"), "not text"),
        ((200, "Content-Encoding: gzip", gzip.compress(b" " * 6_000_000)), "over 5,000,000 bytes"),
        ((200, "Content-Encoding: gzip", b"nonsense"), "failed"),
    ],
)
async def test_failures_name_their_cause(site, page, cause):
    site.pages["/"] = page
    result = await get(site.url)
    assert result.is_error and cause in result.text


async def test_a_silent_server_runs_out_of_time(site, monkeypatch):
    monkeypatch.setattr(fetch, "MAX_SECONDS", 0.2)
    assert "took more than" in (await get(site.url)).text


async def test_only_long_pages_go_to_the_reader(site):
    site.pages |= {"/short": (200, HTML, b"<b>" * 2000 + b"deep"), "/long": (200, HTML, b"word " * 9000)}
    reader = scripted("It repeats.", ModelError("down"))
    assert "deep" in (await get(f"{site.url}/short", reader, prompt="What?")).text
    assert (await get(f"{site.url}/long", reader, prompt="What?")).text.startswith("It repeats.")
    assert (await get(f"{site.url}/long", reader, prompt="What?")).text.startswith("word word")


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.0.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "fe80::1"),
        *("fd00::1", "fec0::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "::a00:1"),
    ],
)
def test_a_private_address_needs_naming(address):
    with pytest.raises(ValueError, match="has not named"):
        download.check("a.example", ["8.8.8.8", address], lambda _: False)
    download.check("a.example", [address], lambda host: host == "a.example")
    download.check("a.example", ["8.8.8.8", "2606:4700::1", "64:ff9b::808:808"], lambda _: False)


async def test_an_unnamed_local_server_is_not_contacted(site):
    result = await use([fetch_tool(lambda _: False)], "WebFetch", url=site.url)
    assert "has not named" in result.text and not site.requests


def test_access_names_the_real_host():
    access = fetch_tool(bool).access
    assert access(call("WebFetch", url="HTTPS://A.Example.:8/x")) == Access(
        "external", "domain:a.example", True
    )
    for url in ("https://me:pw@a.example/", "file:///a", "a.example", "http://a.example:x/"):
        with pytest.raises(ValueError, match="URL"):
            access(call("WebFetch", url=url))


async def test_searxng_results_are_filtered_by_domain(site):
    urls = ["https://docs.a.example/1", "https://nota.example/2", "https://ads.a.example/3"]
    hits = [{"title": "T", "url": url, "content": "C"} for url in urls]
    site.pages["/search"] = (200, HTML, json.dumps({"results": hits}).encode())
    domains = {"allowed_domains": ["A.example"], "blocked_domains": ["https://ads.a.example/"]}
    assert (
        await use([search_tool(site.url)], "WebSearch", query="x&y", **domains)
    ).text == f"T\n{urls[0]}\nC"
    assert "q=x%26y" in site.requests[0]
    site.pages["/search"] = (403, HTML, b"Forbidden")
    assert "search.formats" in (await use([search_tool(site.url)], "WebSearch", query="x")).text


async def test_the_default_search_is_ddgs(monkeypatch):
    def text(query, max_results):
        return [{"title": query, "href": "https://a.example/", "body": "B"}]

    monkeypatch.setattr("ddgs.DDGS", lambda: SimpleNamespace(text=text))
    assert (await use([search_tool()], "WebSearch", query="x")).text == "x\nhttps://a.example/\nB"
