"""The Run button: how much it downloads, how soon it answers, and how long each demo then takes."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Browser, sync_playwright

from benchmarks.figures import Effort, Row, Unproven, require
from benchmarks.reader import CHROMIUM, Reader, served
from course.book.site import mkdocs
from course.chapters import chapters

PASSED = "Ended with exit code 0."


def first_run(reader: Reader, url: str) -> dict[str, float]:
    reader.open(f"{url}/chapters/03-prompt.html")
    reader.start("")
    reader.tab.wait_for_function(
        "document.querySelector('.run-status').innerText.includes('Starting Python')"
    )
    downloaded = time.perf_counter()
    seconds = {}
    for moment, words in (("first output", "Running steps/"), ("the agent's first call", "* Bash(")):
        reader.wait_for(words)
        seconds[moment] = time.perf_counter() - downloaded
    require(PASSED, reader.finish().encode())
    return {**seconds, "the demo's end": time.perf_counter() - downloaded}


def later_run(reader: Reader, number: int) -> float:
    start = time.perf_counter()
    require(PASSED, reader.run(f"python run.py {number}").encode())
    return time.perf_counter() - start


def megabytes(reader: Reader, site: Path) -> float:
    reader.press("Edit")
    reader.tab.wait_for_selector(".cm-editor")
    paths = {urlsplit(url).path.lstrip("/") for url in reader.fetched if "/assets/run/" in url}
    if "assets/run/vendor/python.pack" not in paths:
        raise Unproven("The worker's downloads were not seen.")
    return sum((site / path).stat().st_size for path in paths) / 1e6


def rows(browser: Browser, site: Path, url: str, effort: Effort) -> Iterator[Row]:
    visits: dict[str, list[dict[str, float]]] = {"First page": [], "Second page": []}
    for _ in range(effort.runs):
        for context in browser.contexts:
            context.close()
        reader = Reader(browser.new_context().new_page())
        for samples in visits.values():
            samples.append(first_run(reader, url))
            reader.tab.wait_for_timeout(1000)  # the worker stores its bytecode after a run
    yield {"what": "Download, with the editor", "MB": megabytes(reader, site)}
    for visit, samples in visits.items():
        for moment in samples[0]:
            yield {"what": f"{visit}: {moment}", "seconds": statistics.median(s[moment] for s in samples)}
    for each in chapters():
        seconds = effort.median(partial(later_run, reader, each.number))
        yield {"what": f"Later: demo {each.number}", "seconds": seconds}


def measure(effort: Effort) -> Iterator[Row]:
    if not CHROMIUM:
        raise Unproven("There is no Chromium on PATH.")
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder)
        if mkdocs("build", "--quiet", "--site-dir", folder) or not (site / "assets/run").is_dir():
            raise Unproven("The book was not built with its Run buttons. Try `python run.py docs --build`.")
        with served(site) as url, sync_playwright() as playwright:
            yield from rows(playwright.chromium.launch(executable_path=CHROMIUM), site, url, effort)
