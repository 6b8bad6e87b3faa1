"""The site around the Run button: served, from a folder, narrow, and built with no network."""

import re
import socket

import pytest
from playwright.sync_api import expect

from benchmarks.reader import Reader, served
from course.book import site as site_command

CHAPTER = "chapters/06-permissions.html"


@pytest.fixture
def visitor(chromium):
    visitor = Reader(chromium.new_page())
    yield visitor
    visitor.tab.close()
    assert visitor.complaints == []


def search(tab, words):
    tab.get_by_role("textbox", name="Search").clear()
    tab.get_by_role("textbox", name="Search").press_sequentially(words)
    return tab.locator(".md-search-result__item").first


def test_nothing_is_fetched_until_the_reader_asks(visitor, address):
    visitor.tab.goto(address)
    expect(visitor.tab.get_by_role("button", name="Watch it fix")).to_be_in_viewport()
    assert [url for url in visitor.fetched if "/assets/run/" in url or not url.startswith(address)] == []


def test_from_a_folder_search_and_colours_work_and_the_page_says_how_to_run(visitor, site):
    tab = visitor.tab
    tab.goto((site / CHAPTER).as_uri())
    expect(tab.get_by_text("run the agent in this page")).to_be_visible()
    expect(tab.get_by_role("button", name="Run this chapter")).to_have_count(0)
    tab.get_by_role("button", name="Switch to dark").press("Enter")
    expect(tab.locator("body")).to_have_attribute("data-md-color-scheme", "slate")
    for words, found in (("--live", "live"), ("defaultMode", "defaultMode")):
        expect(search(tab, words)).to_contain_text(found, timeout=60_000)


def test_a_phone_has_a_keyboard_route_through_the_menu(visitor, site):
    tab = visitor.tab
    tab.set_viewport_size({"width": 360, "height": 700})
    with served(site) as url:
        tab.goto(f"{url}/{CHAPTER}")
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        tab.get_by_role("button", name="Menu").press("Enter")
        tab.keyboard.press("Shift+Tab")
        expect(tab.locator(":focus")).to_be_in_viewport()
        tab.keyboard.press("Enter")
        tab.wait_for_url("**/05-stopping.html")


def test_an_excerpt_leads_to_its_file(site):
    link = re.search(r'<p class="source"><a href="([^"]+)">([^<]+)', (site / "tour.html").read_text("utf-8"))
    assert f'"listing-title">{link[2]}<' in (site / link[1]).read_text("utf-8")


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ValueError, match="--port"):
        site_command.main(["--port", str(taken.getsockname()[1])])
