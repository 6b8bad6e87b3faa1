import os

import pytest

from benchmarks.reader import CHROMIUM, Reader, served


@pytest.fixture(scope="module")
def chromium():
    if not CHROMIUM:
        pytest.skip("no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def address(chromium, site):
    if not (site / "assets/run").is_dir():
        assert not os.environ.get("CI"), "The runtime could not be fetched."
        pytest.skip("the runtime could not be fetched")
    with served(site) as url:
        yield url


@pytest.fixture(scope="module")
def warm_reader(chromium, address):
    """One page for all the tests, since starting Python is most of the cost."""
    reader = Reader(chromium.new_context().new_page())
    reader.open(f"{address}/chapters/02-tools.html")
    return reader


@pytest.fixture
def reader(warm_reader):
    yield warm_reader
    warm_reader.press("Stop")
    warm_reader.finish()
    warm_reader.tab.evaluate("localStorage.clear(); dispatchEvent(new Event('storage'))")
    complaints, warm_reader.complaints[:] = list(warm_reader.complaints), []
    assert complaints == []
