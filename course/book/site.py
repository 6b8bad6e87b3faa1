"""Serve the book, build it, or bring its generated parts up to date."""

import argparse
import ast
import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cogapp.cogapp import Cog, CogError  # type: ignore[import-untyped]
from cogapp.options import Markers  # type: ignore[import-untyped]

from course.book import runs
from course.book.blocks import DOCS, Blocks, on_disk, page_of, to_type
from course.book.readme import readme
from course.browser.build import fetched
from course.chapters import ROOT, chapters

COMMAND = re.compile(r"""\b(?:output|trace|screenshot)\(\s*("(?:[^"\\\n]|\\.)*"|'[^'\n]*')""")


def pages() -> list[Path]:
    """All that may hold generated text."""
    return [ROOT / "README.md", *sorted(DOCS.rglob("*.md")), *(c.folder / "README.md" for c in chapters())]


def commands_in(page: Path) -> set[str]:
    blocks = " ".join(re.findall(r"(?s)\[\[\[cog(.*?)\]\]\]", on_disk(page)))
    return {runs.without_trace(ast.literal_eval(literal)) for literal in COMMAND.findall(blocks)}


def render(page: Path, fresh: bool = False) -> dict[Path, str]:
    """The page and its pictures and traces, as they ought to be."""
    for chapter in chapters():
        if page == chapter.folder / "README.md":
            return {page: readme(chapter)}
    blocks, cog = Blocks(page, fresh), Cog()
    cog.options.defines = blocks.functions()
    cog.options.markers = Markers("[[[cog", "]]] -->", "[[[end]]]")  # printed code may hold a bare ]]]
    try:
        text = cog.process_string(page.read_text("utf-8"), os.path.relpath(page, ROOT))
    except CogError as error:
        raise ValueError(str(error)) from error
    return blocks.files | {page: text}


def stale(page: Path, fresh: bool = False) -> dict[Path, str]:
    return {path: text for path, text in render(page, fresh).items() if text != on_disk(path)}


def unprinted(page: Path) -> list[str]:
    leg = to_type(page)
    return leg.unprinted(on_disk(page)) if leg else []


def update(chosen: list[Path], fresh: bool) -> int:
    chosen = chosen + [each.folder / "README.md" for each in chapters() if page_of(each) in chosen]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for command in {command for page in chosen for command in commands_in(page)}:
            pool.submit(runs.execute, command)  # only fills the cache; its block reports a failure
    failed = False
    for page in chosen:
        try:
            for path, text in stale(page, fresh).items():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, "utf-8", newline="\n")
                print(f"Wrote {os.path.relpath(path)}")
            left = unprinted(page)
        except ValueError as error:
            print(f"{os.path.relpath(page)} was left as it is.\n{error}", file=sys.stderr)
            failed = True
            continue
        if left:
            print(f"{os.path.relpath(page)} leaves lines unprinted:", *left, sep="\n  ", file=sys.stderr)
            failed = True
    return int(failed)


def mkdocs(*arguments: str) -> int:
    env = {**os.environ, "NO_MKDOCS_2_WARNING": "1"}
    return subprocess.run([sys.executable, "-m", "mkdocs", *arguments], cwd=ROOT, env=env).returncode


def serve(port: int) -> int:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError) as error:
        raise ValueError(f"Cannot serve on port {port}: {error}. Choose another with --port.") from error
    # Live reloading would end a reader's run, and put a script into the traces, which allow only their own.
    return mkdocs("serve", "--no-livereload", "--dev-addr", f"127.0.0.1:{port}")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("run.py docs", description=__doc__)
    add = parser.add_argument
    add("--update", nargs="*", type=Path, metavar="PAGE", help="regenerate these pages, or all")
    add("--fresh", action="store_true", help="with --update: record again even the runs that still hold")
    add("--build", action="store_true", help="build into site/, and fail on any warning")
    add("--require-run", action="store_true", help="fail if the Run buttons' runtime cannot be fetched")
    add("--port", type=int, default=8000, help="where to serve it (default: %(default)s)")
    options = parser.parse_args(arguments)
    if options.fresh and options.update is None:
        parser.error("--fresh needs --update")
    if options.update is not None:
        chosen = [page.resolve() for page in options.update]
        unknown = set(chosen) - set(pages())
        if unknown:
            parser.error(f"{min(unknown)} is not a page of the book")
        code = update(chosen or pages(), options.fresh)
        if code or not options.build:
            return code
    if options.require_run:
        fetched()
    if options.build:
        return mkdocs("build", "--strict")
    return serve(options.port)
