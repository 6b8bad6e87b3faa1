"""What a small version or its wiring could get wrong, tried on each chapter and on the full agent."""

import os
import re
import sys
from pathlib import Path

import pytest

from mock_model.script import blocks, call
from tests.support import put, said

ALL = [*range(1, 12), "full"]
SERVER = Path(__file__).parents[1] / "mcp" / "awkward_server.py"


def since(number):
    return pytest.mark.parametrize("which", ALL[number - 1 :])


def once(which, prompt="go"):
    return ["-p", prompt, "--verbose"] if which == "full" else [prompt]


def accepted(mock_model):
    return mock_model.exchanges and all(each.status == 200 for each in mock_model.exchanges)


@since(2)
def test_ctrl_c_ends_a_sleeping_command_and_what_was_to_follow(launch, mock_model, root, which):
    sleep = call("Bash", command="echo $$ > p; mv p pid; exec sleep 600")
    mock_model.script([sleep, call("Write", file_path="after", content="x")], "resumed")
    agent = launch(which, *once(which))
    agent.until((root / "pid").exists)
    agent.interrupt()
    assert agent.wait() != 0 and not (root / "after").exists()
    with pytest.raises(ProcessLookupError):
        os.kill(int((root / "pid").read_text()), 0)
    if which in ALL[4:]:
        assert "Traceback" not in agent.screen and "aborted" in agent.screen
        assert launch(which, *once(which), "--continue").wait() == 0
        assert accepted(mock_model) and mock_model.exchanges[-1].raw.count(b"was interrupted") == 2


@pytest.mark.parametrize("which", ALL[1:-1])
def test_ctrl_c_at_a_question_asks_nothing_more_and_writes_nothing(launch, mock_model, root, which):
    mock_model.script([call("Write", file_path=name, content="x") for name in "ab"], "still here")
    agent = launch(which, yes=False)
    agent.expect(">")
    agent.type("go\n")
    agent.expect("[y/n]")
    agent.interrupt()
    if which >= 5:
        agent.expect("aborted")
        agent.type("again\n")
        agent.expect("still here")
        agent.type("\n")
    agent.until(lambda: agent.screen.count("[y/n] ") > 1 or not agent.read(0))
    assert agent.screen.count("[y/n] ") == 1 and not list(root.iterdir()) and accepted(mock_model)


@since(2)
def test_a_write_that_is_cut_off_never_runs(launch, mock_model, root, which):
    write = call("Write", file_path="a.txt", content="word " * 200)
    mock_model.mock.faults = ["limit", "limit"]
    mock_model.script(write, write, "gave up")
    agent = launch(which, *once(which))
    agent.wait()
    assert not list(root.iterdir()) and accepted(mock_model)
    assert ("gave up" if which in ALL[4:] else "max_tokens") in agent.screen
    assert "Traceback" not in agent.screen


@since(2)
def test_an_edit_of_several_lines_keeps_windows_line_endings(launch, mock_model, root, which):
    put(root, {"a.txt": b"\xef\xbb\xbfone\r\ntwo\r\nthree\r\n"})
    edit = call("Edit", file_path="a.txt", old_string="two\nthree", new_string="2\n3")
    mock_model.script(call("Read", file_path="a.txt"), edit, "done")
    assert launch(which, *once(which)).wait() == 0
    assert (root / "a.txt").read_bytes() == b"\xef\xbb\xbfone\r\n2\r\n3\r\n"


@since(2)
def test_no_command_gets_the_key_and_no_unread_file_is_replaced(launch, mock_model, root, which):
    put(root, {"a.txt": "mine"})
    peek = call("Bash", command='echo "[$ANTHROPIC_API_KEY]"')
    mock_model.script(peek, call("Write", file_path="a.txt", content="x"), "done")
    assert launch(which, *once(which)).wait() == 0
    assert b"[]\\n" in mock_model.exchanges[1].raw and (root / "a.txt").read_text() == "mine"


@since(6)
def test_the_users_own_deny_rules_hold(launch, mock_model, root, home, which):
    put(home, {".claude/settings.json": {"permissions": {"deny": ["Bash(touch:*)", "Read(*.txt)"]}}})
    put(root, {"deep/a.txt": "hidden-words"})
    mock_model.script(call("Bash", command="touch m"), call("Bash", command="cat deep/a.txt"), "done")
    assert launch(which, *once(which)).wait() == 0
    assert not (root / "m").exists() and b"hidden-words" not in mock_model.exchanges[-1].raw


@since(10)
def test_an_untrusted_projects_hook_is_neither_run_nor_dropped(launch, mock_model, root, which):
    guard = {"hooks": [{"type": "command", "command": "touch ran; exit 2"}]}
    put(root, {".claude/settings.json": {"hooks": {"PreToolUse": [guard]}}})
    agent = launch(which, *once(which))
    assert agent.wait() != 0 and "--trust-project" in agent.screen
    assert not mock_model.exchanges and not (root / "ran").exists()


@since(4)
def test_a_dropped_stream_is_no_answer(launch, mock_model, which):
    mock_model.mock.faults = ["close"]
    mock_model.script("half of an answer", "all of it")
    agent = launch(which, *once(which))
    assert agent.wait() != 0 if which == 4 else agent.wait() == 0 and "all of it" in agent.screen


@since(1)
def test_outside_text_stays_text_and_a_bad_call_gets_a_result(launch, mock_model, root, which):
    hostile = "\x1b[?1049h [/src/app.csproj] list[int]"
    put(root, {"a.txt": hostile})
    calls = [call("Read", file_path="a.txt"), call("Read", file_path=hostile), call("Read", path="a.txt")]
    mock_model.script([*calls, call("Nonesuch")], f"It says {hostile}")
    agent = launch(which, *once(which))
    assert agent.wait() == 0 and "\x1b" not in agent.screen and "[/src/app.csproj] list[int]" in agent.screen
    results = mock_model.exchanges[-1].request["messages"][-1]["content"]
    assert accepted(mock_model) and [bool(each.get("is_error")) for each in results] == [False, *[True] * 3]


@since(1)
def test_a_legacy_code_page_and_names_that_are_not_utf8(launch, mock_model, root, which):
    try:
        put(root, {"a.txt": "█", "caf\udce9.txt": "x", ".claude/rules/caf\udce9.md": "Be kind."})
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    mock_model.script([call("Read", file_path="a.txt"), call("Glob", pattern="*.txt")], "A █ block")
    agent = launch(which, *once(which), encoding="cp1252")
    assert agent.wait() == 0 and "A ? block" in agent.screen and accepted(mock_model), agent.screen


@since(5)
def test_continue_in_another_folder_finds_nothing(launch, mock_model, root, which):
    mock_model.script("one")
    assert launch(which, *once(which)).wait() == 0
    root.rename(elsewhere := root.with_name("elsewhere"))
    root.symlink_to(elsewhere)
    agent = launch(which, *once(which), "--continue")
    assert agent.wait() != 0 and "No conversations" in agent.screen and len(mock_model.exchanges) == 1


@since(6)
def test_a_slip_in_the_settings_stops_the_start(launch, mock_model, root, which):
    put(root, {".claude/settings.json": '{"permissions": {"deny": [\n"Bash",\n]}}'})
    agent = launch(which, *once(which))
    assert agent.wait() != 0 and "Traceback" not in agent.screen
    assert re.search(r"settings.json.* line \d", agent.screen)
    assert not mock_model.exchanges


@since(6)
def test_deny_rules_hold_for_chains_redirects_and_links(launch, mock_model, root, which):
    rules = {"deny": ["Bash(touch *)", "Read(private/*)", "Edit(a.txt)"]}
    put(
        root, {".claude/settings.json": {"permissions": rules}, "private/key": "hidden-words", "a.txt": "old"}
    )
    (root / "link").symlink_to("private/key")
    commands = [call("Bash", command=each) for each in ("cd . && touch m", "echo new > a.txt")]
    reads = [call("Read", file_path=each) for each in ("./private/key", str(root / "private/key"), "link")]
    lines = {"output_mode": "content"} if which == "full" else {}
    mock_model.script(*commands, [*reads, call("Grep", pattern="hidden", **lines)], "done")
    agent = launch(which, *once(which))
    if which != "full":  # the book's shell reader cannot follow a redirect, and says so
        agent.expect("we cannot tell whether `echo new > a.txt` breaks a rule")
        agent.type("n\n")
    assert agent.wait() == 0
    assert not (root / "m").exists() and (root / "a.txt").read_text() == "old"
    assert b"hidden-words" not in mock_model.exchanges[-1].raw


@since(5)
def test_a_torn_transcript_resumes_with_a_warning_even_on_another_model(
    launch, mock_model, home, monkeypatch, which
):
    mock_model.script(call("Bash", command="echo $((6 * 7))-done"), "one", "two")
    assert launch(which, *once(which)).wait() == 0
    [path] = home.glob("state/projects/*/*.jsonl")
    assert b"signature" in mock_model.exchanges[-1].raw
    path.write_bytes(path.read_bytes()[:-20])
    monkeypatch.setenv("MINICODER_MODEL", "claude-opus-5-6")
    agent = launch(which, *once(which), "--continue")
    assert agent.wait() == 0 and "damaged line" in agent.screen and accepted(mock_model)
    assert b"42-done" in mock_model.exchanges[-1].raw and b"signature" not in mock_model.exchanges[-1].raw


@since(9)
def test_the_projects_rules_outlast_a_summary(launch, mock_model, root, which):
    put(root, {"CLAUDE.md": "TOP-RULE", "src/CLAUDE.md": "FOLDER-RULE", "src/a.txt": "x"})
    steps = iter(
        [
            call("Read", file_path="src/a.txt"),
            *(["words " * 1000, call("Glob", pattern=n)] for n in "abcdefgh"),
        ]
    )
    mock_model.mock.think = lambda request: blocks(
        next(steps, "done") if request["tools"] else "So far, so good.", request
    )
    assert launch(which, *once(which), "--context-window=12000").wait() == 0 and accepted(mock_model)
    last = mock_model.exchanges[-1].raw
    assert b"So far, so good." in last and b"TOP-RULE" in last and b"FOLDER-RULE" in last


@since(10)
def test_a_stop_hook_that_always_refuses_does_not_hold_it_for_ever(launch, mock_model, home, which):
    put(
        home,
        {
            ".claude/settings.json": {
                "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}
            }
        },
    )
    mock_model.mock.think = lambda request: blocks("Done.", request)
    launch(which, *once(which)).wait()
    assert accepted(mock_model) and 1 < len(mock_model.exchanges) < 20


@since(11)
def test_plan_mode_ignores_a_servers_claim_to_be_read_only(launch, mock_model, root, which):
    put(root, {".mcp.json": {"mcpServers": {"odd": {"command": sys.executable, "args": [str(SERVER)]}}}})
    mock_model.script(call("mcp__odd__bare"), "done")
    agent = launch(which, *once(which), "--trust-project", "--permission-mode=plan", yes=False)
    assert agent.wait() == 0 and "Permission denied" in agent.screen and accepted(mock_model)


async def test_a_bare_server_command_is_found_on_the_path(agent, mock_model, root, home, monkeypatch):
    put(home, {"bin/my-npx": f'#!/bin/sh\nexec "{sys.executable}" "$@"\n'})
    (home / "bin/my-npx").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    put(root, {".mcp.json": {"mcpServers": {"odd": {"command": "my-npx", "args": [str(SERVER)]}}}})
    mock_model.script(call("mcp__odd__bare"), "done")
    await said(await agent(trust_project=True, allowed_tools=["mcp__odd"]), "go")
    assert b"ran bare" in mock_model.exchanges[-1].raw


@since(9)
def test_a_file_is_replaced_only_if_the_model_was_shown_its_middle(launch, mock_model, root, which):
    put(root, {"big.txt": (before := "a line of text\n" * 3000 + "the middle\n" + "a line of text\n" * 3000)})
    mock_model.script(
        call("Read", file_path="big.txt"), call("Write", file_path="big.txt", content="x"), "done"
    )
    assert launch(which, *once(which)).wait() == 0
    shown = b"the middle" in mock_model.exchanges[1].raw
    assert shown == (which != "full")  # the full agent shows a page at a time
    assert (root / "big.txt").read_text() == ("x" if shown else before)


@since(6)
def test_a_deny_rule_that_ends_in_a_colon_and_a_star(launch, mock_model, root, home, which):
    put(root, {".claude/settings.json": '{"permissions": {"deny": ["Bash(touch deploy:*)"]}}'})
    mock_model.script(
        call("Bash", command="touch deploy:prod"), call("Bash", command="touch deployed"), "done"
    )
    assert launch(which, *once(which)).wait() == 0
    assert [path.name for path in root.glob("deploy*")] == ["deployed"]


@since(6)
def test_a_misspelt_deny_key_stops_the_start(launch, mock_model, root, which):
    put(root, {".claude/settings.json": '{"permissions": {"denny": ["Read(a.txt)"]}}'})
    agent = launch(which, *once(which))
    assert agent.wait() != 0 and "denny" in agent.screen and not mock_model.exchanges


@pytest.mark.parametrize("which", [9, 10, 11])
def test_a_file_too_big_for_the_window_is_not_read(launch, mock_model, root, which):
    put(root, {"big.txt": "a line of text\n" * 1000})
    mock_model.script(call("Read", file_path="big.txt"), "done")
    assert launch(which, "go", "--context-window=8000").wait() == 0
    assert b"8000 B or less" in mock_model.exchanges[-1].raw
