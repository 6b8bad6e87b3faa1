"""What MkDocs adds for running in the page. The Markdown has none of it, and so reads well on a git host."""

import logging
import re
from html import escape
from pathlib import Path
from string import Template

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from mkdocs.utils import get_relative_url

from course.browser.build import site_files
from course.browser.downloads import Unreachable
from course.chapters import Chapter, chapter, chapters

PLACE = "<!-- run -->"  # where the front page wants its button
FRONT_PAGE_CHAPTER = 3
PANEL = Template(Path(__file__).with_name("panel.html").read_text("utf-8"))
COMMAND = re.compile(r"(?m)^```sh\n(python run\.py (?:\d+|exercise|check|hint|solution)\b.*)\n```$")
NEEDS_A_COMPUTER = re.compile(r"--(live|mine|twin)\b")


def on_files(files: Files, config: MkDocsConfig) -> None:
    try:
        made = site_files()
    except Unreachable as error:
        logging.getLogger("mkdocs").info("The book will have no Run buttons. %s", error)
        return
    except ValueError as error:
        raise PluginError(str(error)) from error
    for name, content in made.items():
        files.append(File.generated(config, f"assets/run/{name}", content=content))


def chapter_on(page: Page) -> Chapter | None:
    if page.file.src_uri == "index.md":
        return chapter(FRONT_PAGE_CHAPTER)
    for each in chapters():
        if page.file.src_uri.startswith(f"chapters/{each.number:02}-"):
            return each
    return None


def can_run(files: Files) -> bool:
    return files.get_file_from_path("assets/run/panel.js") is not None


def button(label: str, style: str = "", **data: str) -> str:
    attributes = "".join(f' data-{name}="{escape(value)}"' for name, value in data.items())
    return f'<button type="button" class="{style}"{attributes}>{label}</button>'


def bar(*parts: str, style: str = "") -> str:
    return f'<div class="run-bar {style}" data-search-exclude hidden>{"".join(parts)}</div>'


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    def with_button(block: re.Match[str]) -> str:
        if NEEDS_A_COMPUTER.search(block[1]):
            return block[0]
        return f"{block[0]}\n\n{bar(button('Run this here', command=block[1]), style='run-small')}"

    if chapter_on(page) is None or not can_run(files):
        return markdown
    return COMMAND.sub(with_button, markdown)


def on_page_content(html: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    shown = chapter_on(page)
    if shown is None:
        return html
    guide = get_relative_url("browser.html", page.url)
    if can_run(files):
        added = buttons(shown, page, guide) + PANEL.substitute(chapter=shown.number, folder=shown.folder.name)
        advice = "serve the book: in its folder, run <code>python -m http.server -b 127.0.0.1</code>"
    else:
        added = ""
        advice = "build the book again while you are online: <code>python run.py docs</code>"
    # book.js swaps this for the buttons, where they will work.
    added += (
        f'<p class="run-note" data-search-exclude>To <a href="{guide}">run the agent in this page</a>, '
        f"{advice}.</p>"
    )
    place = PLACE if PLACE in html else "</h1>"
    return html.replace(place, place + added, 1)


def buttons(shown: Chapter, page: Page, guide: str) -> str:
    demo = f"python run.py {shown.number}"
    note = f'<span>It runs <a href="{guide}">in this page</a>, with no key and nothing to install.</span>'
    if page.file.src_uri == "index.md":
        return bar(button("Watch it fix a failing test", "run-main", command=demo), note)
    return bar(
        button("Run this chapter", "run-main", command=demo),
        button("Run without it", command=f"{demo} --before"),
        button("Edit", section="code"),
        button("Exercise", section="exercise"),
        note,
    )
