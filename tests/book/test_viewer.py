"""The trace viewer: what it stores, and what a browser makes of it."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from course.chapters import COURSE, chapter
from course.demo import Outcome, demo_for
from course.stage import perform
from course.trace import check_writable, requests, show_trace
from course.viewer.page import page, run_in
from course.viewer.record import record
from mock_model.exchange import Exchange

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
HOSTILE = '</script><!--<script><img src="x.png" onerror="document.title=1"> $data \ud800' + "w" * 300
CALL = {"type": "tool_use", "id": "toolu_0001", "name": "Agent", "input": {"prompt": "Look around."}}


def user(text):
    return {"role": "user", "content": text}


def said(words):
    return {"type": "text", "text": words}


def call(id, name="Read", **arguments):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def round_of(made, result):
    answer = {"type": "tool_result", "tool_use_id": made["id"], "content": result}
    return [{"role": "assistant", "content": [made]}, user([answer])]


def note(kind, start, within="", **more):
    return {"kind": kind, "start": start, "within": within, "reason": "", **more}


def exchange(time, messages, content=(), system="main", tools=({"name": "Agent"},)):
    body = {"model": "m", "system": system, "tools": list(tools), "messages": list(messages)}
    usage = {"input_tokens": 100, "cache_read_input_tokens": 50 * len(messages), "output_tokens": 5}
    calls = any(block["type"] == "tool_use" for block in content)
    reply = {"content": list(content), "stop_reason": "tool_use" if calls else "end_turn", "usage": usage}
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
        exchange(3, [user("Summarise.")], [said("The summary.")], system="summary", tools=()),
        exchange(4, [user("The summary.")]),
    ]
    notes = [
        {"kind": "tool", "id": CALL["id"], "title": HOSTILE, "start": 0.5, "end": 1.9, "failed": False},
        {"kind": "retrying", "start": 2.6, "error": "Overloaded", "seconds": 1},
        {"kind": "stopped", "start": 4.6, "reason": "finished", "detail": ""},
    ]
    return outcome(exchanges, notes)


def test_senders_are_told_apart():
    lanes = [each["lane"] for each in record(eventful())["requests"]]
    assert lanes == ["Agent", "Sub-agent 1", "Agent", "Side request", "Agent"]


def test_notes_go_to_their_own_agent_though_another_spoke_last():
    """Both children get the same words, from a tool with names of its own."""
    first, second, read = call("a", "task", job="Look."), call("b", "task", job="Look."), call("r")
    exchanges = [
        exchange(0, [user("Go.")], [first, second]),
        exchange(1, [user("Look.")], [read]),
        exchange(2, [user("Look.")]),
        exchange(4, [user("Look."), *round_of(read, "text")]),
        exchange(6, [user("Go."), *round_of(first, "report")]),
    ]
    notes = [
        note("question", 2.1, "r"),
        note("again", 3, "a", reason="tool_results"),
        note("notice", 3.5, "a"),  # about the request to come
        note("notice", 4.1, "b"),  # and none comes
        note("stopped", 4.2, "b"),
        note("stopped", 5, "a"),
        note("again", 5.5, reason="stop_hook"),
    ]
    run = record(outcome(exchanges, notes))
    assert [each["lane"][-1] for each in run["requests"]] == ["t", "1", "2", "1", "t"]
    assert [each["request"] for each in run["notes"]] == [1, 1, 3, 2, 2, 3, 0]
    headings = [line.partition(": 3")[0] for line in requests(outcome(exchanges, notes)) if "again" in line]
    assert headings == ["Request 4, sub-agent 1 (again: tool_results)", "Request 5 (again: stop_hook)"]


def test_each_agent_of_chapter_7_stops_at_its_own_last_request(tmp_path, quick_starts):
    run = record(perform(chapter(7).main, demo_for(chapter(7).folder), tmp_path))
    last = {each["lane"]: index for index, each in enumerate(run["requests"])}
    owners = {"again": [], "stopped": [], "tool": []}
    for each in run["notes"]:
        owners[each["kind"]].append(each["request"])
    assert len(last) == 3 and sorted(owners["stopped"]) == sorted(last.values())
    assert sorted(owners["again"] + owners["stopped"]) == list(range(len(run["requests"])))


def test_only_starting_over_is_a_new_conversation():
    def starts(*exchanges):
        return record(outcome(exchanges))["freshStarts"]

    go, failed = [user("Go.")], exchange(0, [user("Go.")])
    failed.stop_reason = None
    assert starts(exchange(0, go), exchange(1, [user("Another.")]), exchange(2, go)) == [1, 2]
    assert starts(failed, exchange(1, go)) == []
    assert starts(exchange(0, go, [call("r")]), exchange(1, go)) == []  # it forgot to keep the reply
    assert starts(*eventful().exchanges) == []


def test_a_cache_mark_that_moves_is_no_change():
    marked = user([said("Go.") | {"cache_control": {"type": "ephemeral"}}])
    exchanges = [exchange(0, [marked], [call("r")]), exchange(1, [user("Go."), *round_of(call("r"), "text")])]
    second = record(outcome(exchanges))["requests"][1]
    assert second["added"] == [1, 2] and "edited" not in second and "removed" not in second


def test_a_long_run_stores_each_message_once():
    messages = [user(f"{number} {'x' * 1000}") for number in range(200)]
    run = outcome([exchange(number, messages[: number + 1]) for number in range(200)])
    assert len(page(record(run))) < 1.5 * len(json.dumps(messages)) + len(page(record(outcome([]))))


def test_keys_that_a_tool_printed_are_removed(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "dummy-0123456789abcdef")
    html = page(record(outcome([exchange(0, [user("dummy-0123456789abcdef\nsk-dummy-0123456789abcdef")])])))
    assert "0123456789abcdef" not in html and html.count("[key removed]") == 2


def test_a_missing_folder_is_made(tmp_path):
    show_trace(eventful(), str(tmp_path / "no" / "folder" / "out.html"))
    assert len(run_in((tmp_path / "no" / "folder" / "out.html").read_text("utf-8"))["requests"]) == 5


def test_the_check_before_a_run_names_a_bad_file_and_changes_no_good_one(tmp_path):
    (tmp_path / "old.html").write_text("kept")
    check_writable(str(tmp_path / "old.html"))
    check_writable(str(tmp_path / "new.html"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]
    with pytest.raises(ValueError, match=r"Cannot write the trace to .*out\.html"):
        check_writable(str(tmp_path / "old.html" / "out.html"))


def test_a_page_that_cannot_go_where_it_should_is_kept_elsewhere(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "out.html").mkdir()
    show_trace(eventful(), str(tmp_path / "out.html"))
    [spare] = tmp_path.glob("trace-*.html")
    assert f"Wrote {spare} instead." in capsys.readouterr().out
    assert len(run_in(spare.read_text("utf-8"))["requests"]) == 5


OTHER_SHAPES = {
    "tool": "class Tool:\n    title = 1\n    def attempt(self, job, patience=0): return 'ran'",
    "console": "def ask(): return 'asked'",
    "session": "class Session:\n    async def send(self, *, words): yield words",
    "events": "from collections import namedtuple\nAgain = namedtuple('Again', 'why')\n"
    "class Notice:\n    __slots__ = ['kind']\n    def __init__(self): self.kind = 1",
}
USING_THEM = """
import asyncio, types
from minicoder import console, events, session, tool
async def send(): return [event async for event in session.Session().send(words="sent")]
events.Again("x"), events.Notice(), tool.Tool().attempt({}), console.ask(), asyncio.run(send())
tool.Tool().attempt(types.SimpleNamespace(id="1", name="Read"), patience=1)
"""


@pytest.mark.parametrize(
    ("modules", "main", "kinds"),
    [
        (dict.fromkeys(OTHER_SHAPES, ""), "", []),
        (dict.fromkeys(OTHER_SHAPES, "half_typed"), "", []),
        (OTHER_SHAPES, USING_THEM, ["notice", "question", "stopped", "tool"]),
    ],
    ids=["empty", "broken but unused", "other shapes"],
)
def test_the_probe_runs_an_agent_that_is_not_the_books(tmp_path, modules, main, kinds):
    (tmp_path / "minicoder").mkdir()
    for name, source in {"__init__": "", **modules}.items():
        (tmp_path / "minicoder" / f"{name}.py").write_text(source)
    (tmp_path / "main.py").write_text(f"{main}\nprint('done')")
    log = tmp_path / "log"
    log.touch()
    command = [sys.executable, COURSE / "probe.py", log, "", "", tmp_path / "main.py"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("done\n", "")
    assert [json.loads(line)["kind"] for line in log.read_text().splitlines()] == kinds


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def view(browser, tmp_path):
    """Opens a run. The page may raise no error, and load nothing but itself."""
    file, tab, loaded, errors = tmp_path / "out.html", browser.new_page(), set(), []
    tab.on("request", lambda request: loaded.add(request.url))
    tab.on("pageerror", lambda error: errors.append(error))

    def open_run(run, fragment=""):
        file.write_text(page(record(run)), "utf-8")
        tab.goto(file.as_uri() + fragment)
        return tab

    yield open_run
    tab.close()
    assert loaded == {file.as_uri()} and errors == []


def test_the_viewer_in_a_browser(view):
    tab = view(eventful())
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


def test_each_request_has_a_link(view):
    tab = view(eventful(), "#request-3")
    expect(tab.get_by_role("link", name="Request 3 of 5")).to_have_attribute("href", "#request-3")
    tab.keyboard.press("ArrowRight")
    tab.wait_for_url("**#request-4")
    for fragment, number in (("#request-99", 5), ("#nonsense", 1)):
        tab.evaluate("fragment => location.hash = fragment", fragment)
        expect(tab.locator("h1")).to_contain_text(f"Request {number} of 5")


def test_what_was_cleared_or_removed_is_shown_in_a_run_without_notes(view):
    one, two = call("1"), call("2")
    cleared = [user("Go."), *round_of(one, "[cleared]"), *round_of(two, "more")]
    exchanges = [
        exchange(0, [user("Go.")], [one]),
        exchange(1, [user("Go."), *round_of(one, "the whole of the file")], [two]),
        exchange(2, cleared),
        exchange(3, [*cleared, user("And?")]),
        exchange(4, [user("A summary."), *cleared[3:]]),
        exchange(5, [user("Something else.")]),
    ]
    assert "cleared: tool_result #1 the whole of the file" in "".join(requests(outcome(exchanges)))
    tab = view(outcome(exchanges), "#request-3")
    badges = tab.locator("#messages .badge")
    expect(badges).to_have_text(["", "", "cleared", "new", "new"])
    expect(tab.locator(".gone")).to_contain_text("the whole of the file")
    tab.keyboard.press("ArrowRight")
    expect(badges).to_have_text(["", "", "cleared in request 3", "", "", "new"])
    tab.keyboard.press("ArrowRight")
    expect(badges).to_have_text(["new", "", ""])
    tab.get_by_text("Removed: 4 messages").click()
    expect(tab.locator(".removed b")).to_have_text(["1 user", "2 assistant", "3 user", "6 user"])
    tab.keyboard.press("ArrowRight")
    expect(tab.locator(".change")).to_have_text("A new conversation. It has none of the earlier messages.")
    expect(tab.locator("#span")).to_have_text("Replies over 5.50 s")


def test_overlap_is_marked_and_outlasts_an_hour_of_idling(view):
    exchanges = [exchange(0, [user("Go.")], [call("1"), call("2")]), exchange(3600, [user("Later.")])]
    notes = [
        note("tool", 0.4, id="1", title="Grep", end=0.6, failed=False),
        note("tool", 0.6, id="2", title="Write", end=0.7, failed=False),
    ]
    tab = view(outcome(exchanges, notes))
    expect(tab.locator(".row:has(mark)")).to_contain_text(["Grep"])
    expect(tab.locator("#timeline")).to_contain_text("idle, left out")
    expect(tab.locator("#list")).to_contain_text(
        "1 tool started during this reply, from 100 ms before its end."
    )
    width = tab.locator("#timeline .overlap").bounding_box()["width"]
    tab.get_by_role("button", name="Zoom in").click()
    assert width > 15 and tab.locator("#zoomed .overlap").bounding_box()["width"] > 5 * width


def test_a_step_leaves_alone_what_it_does_not_change(view):
    messages, exchanges = [user("Go.")], []
    for number in range(50):
        exchanges.append(exchange(number, messages, [call(str(number))]))
        messages = [*messages, *round_of(call(str(number)), "text")]
    tab = view(outcome(exchanges), "#request-49")
    tab.locator("#messages summary").first.click()
    tab.evaluate("""() => {
        window.changes = 0;
        const everything = {subtree: true, childList: true, attributes: true};
        new MutationObserver((seen) => changes += seen.length).observe(document.body, everything);
    }""")
    tab.keyboard.press("ArrowRight")
    expect(tab.locator("#messages .message")).to_have_count(99)
    expect(tab.locator("#messages pre")).to_have_text("Go.")
    assert tab.evaluate("changes") < 50
