"""WebSearch, through the keyless ddgs library or the user's own SearXNG."""

import asyncio
from collections.abc import Sequence
from urllib.parse import urlsplit

from pydantic import Field

from minicoder.messages import Json
from minicoder.tool import Access, Arguments, Result, Tool, define

MAX_HITS = 10
MAX_SECONDS = 30
MAX_SNIPPET_CHARS = 400


class WebSearch(Arguments):
    """Search the web, for titles, URLs and snippets."""

    query: str = Field(min_length=1)
    allowed_domains: list[str] = Field(default=[])
    blocked_domains: list[str] = Field(default=[])


def search_tool(searxng: str = "") -> Tool:
    async def run(args: WebSearch) -> Result:
        sites = " OR ".join(f"site:{host(domain)}" for domain in args.allowed_domains)
        query = f"{args.query} {sites}".strip()
        try:
            async with asyncio.timeout(MAX_SECONDS):
                if searxng:
                    hits = await ask_searxng(searxng, query)
                else:
                    hits = await asyncio.to_thread(ask_ddgs, query)
        except TimeoutError:
            return Result.error(f"The search took more than {MAX_SECONDS} seconds.")
        shown = [describe(hit) for hit in hits if hit.get("url") and wanted(hit["url"], args)]
        return Result("\n\n".join(shown[:MAX_HITS]) or "No results.")

    return define(WebSearch, run, lambda _: Access("external", read_only=True))


def wanted(url: str, args: WebSearch) -> bool:
    """Engines take `site:` as a hint at best, so the domains are checked here."""
    allowed = not args.allowed_domains or within(url, args.allowed_domains)
    return allowed and not within(url, args.blocked_domains)


def describe(hit: Json) -> str:
    snippet = (hit.get("content") or "")[:MAX_SNIPPET_CHARS]
    return f"{hit.get('title', '')}\n{hit['url']}\n{snippet}".strip()


def host(address: str) -> str:
    """Of a URL or a bare domain."""
    if "://" not in address:
        address = f"//{address.strip()}"
    try:
        name = urlsplit(address).hostname or ""
    except ValueError:
        return ""
    return name.strip("*.")


def within(url: str, domains: Sequence[str]) -> bool:
    return any(f".{host(url)}".endswith(f".{host(domain)}") for domain in domains)


def ask_ddgs(query: str) -> list[Json]:
    from ddgs import DDGS

    hits = DDGS().text(query, max_results=2 * MAX_HITS)
    return [{**hit, "url": hit.get("href"), "content": hit.get("body")} for hit in hits]


async def ask_searxng(base: str, query: str) -> list[Json]:
    import httpx2

    from minicoder.full.common.network import route_to

    url = base.rstrip("/").removesuffix("/search") + "/search"
    try:
        async with httpx2.AsyncClient(timeout=None, **route_to(url)) as client:
            response = await client.get(url, params={"q": query, "format": "json"})
    except httpx2.HTTPError as error:
        raise ValueError(f"Cannot reach SearXNG at {host(base)}: {error}") from error
    try:
        return list(response.json()["results"])
    except (ValueError, LookupError, TypeError):
        problem = f"SearXNG answered with status {response.status_code} and no results."
        raise ValueError(f"{problem} Its settings must list json under search.formats.") from None
