"""Turn a downloaded page into text for a model. It knows nothing of the network."""

import re
import warnings
from contextlib import suppress
from urllib.parse import urljoin

from bs4 import BeautifulSoup, UnicodeDammit
from markdownify import MarkdownConverter

from minicoder.full.web.download import Page

CLUTTER = ["script", "style", "template", "svg", "nav", "iframe"]
# The content types that hold text. A page that gives none is taken for text too.
TEXTUAL = re.compile(r"^$|^text/|json|xml$|javascript|yaml|toml|x-sh$")


def as_text(page: Page) -> str:
    kind = page.headers.get("content-type", "").partition(";")[0].strip().lower()
    unlabelled_text = kind == "application/octet-stream" and b"\0" not in page.body
    if not TEXTUAL.search(kind) and not unlabelled_text:
        raise ValueError(f"{page.url} is {kind}, not text.")
    declared = [page.charset] if page.charset else []
    words = UnicodeDammit(page.body, declared, is_html="html" in kind).unicode_markup or ""
    return markdown(words, str(page.url)) if "html" in kind else words


def markdown(html: str, url: str) -> str:
    warnings.filterwarnings("ignore", message=".*Beautiful ?Soup|It looks like")  # advice for programmers
    soup = BeautifulSoup(html, "lxml")
    for tag in soup.find_all(CLUTTER):
        tag.decompose()
    for tag in soup.find_all("img"):
        tag.replace_with(str(tag.get("alt", "")))
    for tag in soup.find_all("a", href=True):
        with suppress(ValueError):
            tag["href"] = urljoin(url, str(tag["href"]))
    converter = MarkdownConverter(heading_style="atx", escape_underscores=False, escape_asterisks=False)
    try:
        return str(converter.convert_soup(soup)).strip()
    except RecursionError:  # tags that are never closed nest without end
        return soup.get_text("\n", strip=True)
