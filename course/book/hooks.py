"""What MkDocs adds to the site: a page for each file that a snippet links to, and readable diffs.

In the Markdown a caption links straight to the file, which is right on a git host.
"""

import os
import re
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page
from pygments import highlight  # type: ignore[import-untyped]
from pygments.formatters import HtmlFormatter  # type: ignore[import-untyped]
from pygments.lexers import get_lexer_for_filename  # type: ignore[import-untyped]

CAPTION = re.compile(
    r"(?m)^\*\*\[`(?P<name>[^`]+)`\]\((?P<path>[^)#]+\.py)(?P<line>#L\d+)?\)\*\*(?P<place>, .*)$"
)
UNLINKED_CAPTION = re.compile(r"(?m)^\*\*`[^`]+\.py`\*\*, .*[.:]$")
EXCERPT = re.compile(r'(?m)^<p class="source">(?P<name>[\w/.-]+\.(?:py|md))(?P<place>[^<]*)</p>$')
STYLE = "\n{: .place }"
KINDS = {"+": "added", "-": "removed"}
LISTING = """\
---
title: {name}
search:
  exclude: true
hide: [footer]
---

<h1 class="listing-title">{name}</h1>

The whole file, as it is in [{title}]({back}).

<div class="highlight listing"><pre><code>{lines}</code></pre></div>
"""


@cache
def lexer_for(suffix: str) -> Any:
    return get_lexer_for_filename(f"file{suffix}", stripnl=False)


def coloured(code: str, suffix: str = ".py") -> list[str]:
    html: str = highlight(code, lexer_for(suffix), HtmlFormatter(nowrap=True))
    return html.split("\n")[:-1]


def format_diff(source: str, *_: Any, **__: Any) -> str:
    """The signs are left to the style sheet. Copy gives the lines as they should end up."""
    rows, result = [], []
    for line in source.split("\n"):
        kind = KINDS.get(line[:1], "context")
        rows.append(f'<span class="{kind}">{coloured(line[1:])[0]}\n</span>')
        if kind != "removed":
            result.append(line[1:])
    copy = escape("\n".join(result))
    return f'<div class="highlight change" data-copy="{copy}"><pre><code>{"".join(rows)}</code></pre></div>'


def on_config(config: MkDocsConfig) -> None:
    fences = config.mdx_configs["pymdownx.superfences"]["custom_fences"]
    fences.append({"name": "diff", "class": "change", "format": format_diff})


def target(caption: re.Match[str], file: File, config: MkDocsConfig) -> tuple[Path, str]:
    """The file that a caption links to, and the place of its page among the docs."""
    docs = Path(config.docs_dir).resolve()
    path = ((docs / file.src_uri).parent / caption["path"]).resolve()
    return path, f"code/{path.relative_to(docs.parent).as_posix()}.md"


def relative(uri: str, start: str) -> str:
    return Path(os.path.relpath(uri, Path(start).parent)).as_posix()


def listing(path: Path, name: str, title: str, back: str) -> str:
    rows = []
    for number, line in enumerate(coloured(path.read_text("utf-8"), path.suffix), 1):
        rows.append(f'<span id="L{number}" data-line="{number}">{line}\n</span>')
    return LISTING.format(name=name, title=title, back=back, lines="".join(rows))


def excerpted(excerpt: re.Match[str], config: MkDocsConfig) -> tuple[Path, str]:
    """The same for an excerpt, whose caption names its file from the top of the repository."""
    return Path(config.docs_dir).resolve().parent / excerpt["name"], f"code/{excerpt['name']}.md"


def on_files(files: Files, config: MkDocsConfig) -> None:
    for file in files.documentation_pages():
        text = file.content_string
        title = text.partition("\n")[0].lstrip("# ")
        wanted = [(caption["name"], *target(caption, file, config)) for caption in CAPTION.finditer(text)]
        wanted += [(excerpt["name"], *excerpted(excerpt, config)) for excerpt in EXCERPT.finditer(text)]
        for name, path, uri in wanted:
            if path.is_file() and files.get_file_from_path(uri) is None:
                content = listing(path, name, title, relative(file.src_uri, uri))
                files.append(
                    File.generated(config, uri, content=content, inclusion=InclusionLevel.NOT_IN_NAV)
                )


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    def relink(caption: re.Match[str]) -> str:
        _, uri = target(caption, page.file, config)
        link = relative(uri, page.file.src_uri) + (caption["line"] or "")
        return f"**[`{caption['name']}`]({link})**{caption['place']}{STYLE}"

    def link_excerpt(excerpt: re.Match[str]) -> str:
        path, uri = excerpted(excerpt, config)
        if not path.is_file():
            return excerpt[0]
        link = relative(uri, page.file.src_uri).removesuffix(".md") + ".html"
        return f'<p class="source"><a href="{link}">{excerpt["name"]}</a>{excerpt["place"]}</p>'

    markdown = EXCERPT.sub(link_excerpt, markdown)
    markdown = UNLINKED_CAPTION.sub(lambda caption: caption[0] + STYLE, markdown)
    return CAPTION.sub(relink, markdown)
