"""The trace viewer: what it stores, and what a browser makes of it."""

import json
import shutil
from pathlib import Path

import pytest

from course.demo import Outcome
from course.trace import show_trace
from course.viewer.page import page
from course.viewer.record import lanes, record
from mock_model.exchange import Exchange

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
HOSTILE = '</script><!--<script><img src="x.png" onerror="document.title=1"> $data \ud800' + "w" * 300
CALL = {"type": "tool_use", "id": "toolu_0001", "name": "Agent", "input": {"prompt": "Look around."}}


def user(text):
    return {"role": "user", "content": text}


def exchange(time, messages, content=(), system="main", tools=({"name": "Agent"},)):
    body = {"model": "m", "system": system, "tools": list(tools), "messages": list(messages)}
    usage = {"input_tokens": 100, "cache_read_input_tokens": 50 * len(messages), "output_tokens": 5}
    reply = {"content": list(content), "stop_reason": "end_turn", "usage": usage}
    return Exchange("messages", body=body, request=body, arrived=time, ended=time + 0.5, **reply)


def outcome(exchanges, notes=()):
    return Outcome(Path(), Path(), [0], exchanges, list(notes))


def eventful():
    result = {"type": "tool_result", "tool_use_id": CALL["id"], "content": HOSTILE}
    grown = [user("Go."), {"role": "assistant", "content": [CALL]}, user([result])]
    exchanges = [
        exchange(0, grown[:1], [CALL]),
        exchange(1, [user("Look around.")], system="child"),
        exchange(2, grown),
        exchange(3, [user("Summarise.")], system="summary", tools=()),
        exchange(4, [user("The summary.")]),
    ]
    notes = [
        {"kind": "tool", "id": CALL["id"], "title": HOSTILE, "start": 0.5, "end": 1.9, "failed": False},
        {"kind": "retrying", "start": 2.6, "error": "Overloaded", "seconds": 1},
        {"kind": "stopped", "start": 4.6, "reason": "finished", "detail": ""},
    ]
    return outcome(exchanges, notes)


def test_senders_are_told_apart():
    assert list(lanes(eventful().exchanges)) == ["Agent", "Sub-agent 1", "Agent", "Side request", "Agent"]


def test_a_long_run_stores_each_message_once():
    messages = [user(f"{number} {'x' * 1000}") for number in range(200)]
    run = outcome([exchange(number, messages[: number + 1]) for number in range(200)])
    assert len(page(record(run))) < 1.5 * len(json.dumps(messages))


def test_keys_that_a_tool_printed_are_removed(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "dummy-0123456789abcdef")
    html = page(record(outcome([exchange(0, [user("dummy-0123456789abcdef\nsk-dummy-0123456789abcdef")])])))
    assert "0123456789abcdef" not in html and html.count("[key removed]") == 2


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(ValueError, match="Could not write the trace to"):
        show_trace(outcome([]), str(tmp_path / "no folder" / "out.html"))


@pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")
def test_the_viewer_in_a_browser(tmp_path):
    from playwright.sync_api import expect, sync_playwright

    file, loaded, errors = tmp_path / "out.html", [], []
    show_trace(eventful(), str(file))
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        tab.on("request", lambda request: loaded.append(request.url))
        tab.on("pageerror", lambda error: errors.append(error))
        tab.goto(file.as_uri())
        title, messages = tab.locator("h1"), tab.locator("#list")
        expect(title).to_have_text("Request 1 of 5 · Agent")
        tab.keyboard.press("ArrowRight")
        expect(title).to_have_text("Request 2 of 5 · Sub-agent 1")
        tab.get_by_label("Next request").click()
        expect(tab.locator(".message.new")).to_have_count(2)
        expect(messages).to_contain_text("retrying: Overloaded")

        tab.locator("summary", has_text="tool_result").click()
        expect(messages.locator("pre")).to_contain_text(HOSTILE[:60])
        assert tab.locator("img").count() == 0
        tab.set_viewport_size({"width": 360, "height": 640})
        assert tab.evaluate("document.documentElement.scrollWidth") == 360

        tab.keyboard.press("End")
        expect(messages).to_contain_text("The list shrank: 3 messages before, 1 now.")
        expect(messages).to_contain_text("stopped: finished")
        tab.keyboard.press("r")
        assert json.loads(messages.inner_text()) == eventful().exchanges[-1].body
        tab.locator("#timeline button", has_text="Side request").click()
        expect(title).to_have_text("Request 4 of 5 · Side request")

        for scheme, colour in (("light", "rgb(255, 255, 255)"), ("dark", "rgb(26, 29, 37)")):
            tab.emulate_media(color_scheme=scheme)
            expect(tab.locator("body")).to_have_css("background-color", colour)
    assert loaded == [file.as_uri()] and errors == []
