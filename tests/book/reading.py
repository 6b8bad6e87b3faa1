"""Read a page the way a git host does, and say what is wrong with the parts that were typed by hand."""

import re
from dataclasses import dataclass
from functools import cache
from urllib.parse import unquote

from markdown_it import MarkdownIt
from pydantic.alias_generators import to_snake  # settings files spell their fields in camelCase

from course.book.site import pages
from course.chapters import ROOT

PAGES = [page for page in [*pages(), ROOT / "CONTRIBUTING.md"] if page.exists()]
CODE_FOLDERS = ("python", "course", "mock_model", "steps", "benchmarks", "tests", ".ci", ".github")
MARK = re.compile(r"<!-- (needs|until|fails)\b.*-->")
NAME = re.compile(r"([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)(?:\(.*\))?")
FILE = re.compile(
    r"[\w./-]+\.(?:py|md|toml|json|yml|js|css)|(?:docs|" + "|".join(CODE_FOLDERS) + r")/[\w./-]*"
)


def label(page):
    return page.relative_to(ROOT).as_posix()


def tokens(text):
    return MarkdownIt("commonmark").enable("table").parse(text)


def typed(text):
    """The tokens outside generated blocks."""
    generated = False
    for token in tokens(text):
        if token.type == "html_block" and "[[[" in token.content:
            generated = "[[[end]]]" not in token.content
        elif not generated:
            yield token


def inline(blocks, *kinds):
    return [child for token in blocks for child in token.children or () if child.type in kinds]


def fences(text, *languages):
    return [t.content for t in typed(text) if t.type == "fence" and t.info.split(" ")[0] in languages]


@dataclass(frozen=True)
class ShellBlock:
    text: str
    mark: str  # "needs", "until" or "fails" from the comment above it, or nothing

    @property
    def lines(self):
        return [line.strip() for line in self.text.replace("\\\n", " ").splitlines() if line.strip()]


def shell_blocks(found):
    """The `sh` blocks among these tokens."""
    mark = None
    for token in found:
        if token.type == "fence" and token.info == "sh":
            yield ShellBlock(token.content, mark[1] if mark else "")
        mark = MARK.match(token.content.strip()) if token.type == "html_block" else None


def headings(text, *tags):
    found = tokens(text)
    titles = [found[n + 1] for n, t in enumerate(found) if t.type == "heading_open" and t.tag in tags]
    return ["".join(child.content for child in inline([title], "text", "code_inline")) for title in titles]


def unmarked_python(text):
    blocks = fences(text, "python", "py", "python3")
    return [block.split("\n")[0] for block in blocks if not re.match(r"#.*\bsketch\b", block, re.I)]


@cache
def project():
    """Every path, and all of the code. The book's own tests and generated text vouch for nothing."""
    files = [path for folder in (*CODE_FOLDERS, "docs") for path in (ROOT / folder).rglob("*")]
    files = [path for path in [*files, *ROOT.iterdir()] if "__pycache__" not in path.parts]
    code = "\n".join(
        path.read_text("utf-8", "replace")
        for path in files
        if path.is_file()
        and (path.suffix in (".py", ".toml", ".yml", ".js") or path.is_relative_to(ROOT / "course"))
        and not path.is_relative_to(ROOT / "tests" / "book")
    )
    words = {*re.findall(r"\w+", code), *re.findall(r"--\w[\w-]*", code), *(path.stem for path in files)}
    return [f"/{label(path)}" for path in files], code, words


def unknown_names(text):
    """A page may bring names of its own: in its examples, or in a comment such as <!-- names: a b -->."""
    paths, code, words = project()
    own = [t.content for t in typed(text) if t.type == "fence"] + re.findall(r"<!-- names:(.*?)-->", text)
    own = set(re.findall(r"\w+", " ".join(own))) | set(re.findall(r"[\w./-]+", " ".join(own)))
    unknown = []
    for span in (child.content for child in inline(typed(text), "code_inline")):
        if re.search(r"(/|__)[A-Z]+(/|__|$)", span):  # a pattern with a placeholder in it
            known = True
        elif FILE.fullmatch(span):
            is_path = any(path.endswith(f"/{span.strip('/')}") for path in paths)
            known = is_path or span in own or span in code or (span[0] == "." and span.split("/")[-1] in code)
        else:
            name = NAME.fullmatch(span)
            parts = name[1].split(".") if name else re.findall(r"^--\w[\w-]*", span)
            known = all(part in words or part in own or to_snake(part) in words for part in parts)
        unknown += [] if known else [span]
    return unknown


def anchors(text):
    titles = headings(text, "h1", "h2", "h3", "h4", "h5", "h6")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    text, broken = page.read_text("utf-8"), []
    links = [
        each.attrs.get("href") or each.attrs["src"] for each in inline(tokens(text), "link_open", "image")
    ]
    for link in [link for link in links if not re.match(r"\w+:", link)]:
        file, _, anchor = unquote(link).partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (
            anchor and target.suffix == ".md" and anchor not in anchors(target.read_text("utf-8"))
        ):
            broken.append(link)
    return broken
