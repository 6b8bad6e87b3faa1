"""The terminal as a user meets it, through a pseudo-terminal."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

DOWN, ESC, SHIFT_TAB = "\x1b[B", "\x1b", "\x1b[Z"
SMALL_CHAT = str(Path(__file__).with_name("small_chat.py"))


def test_a_conversation_with_a_paste_history_and_reasoning(launch, root):
    window = launch()
    window.enter("hello **there**")
    window.see("Heard: hello there")
    assert "Pondering" not in window.text
    window.type("\x14")
    window.see("Pondering it.")
    window.enter("\x1b[200~one\rtwo\rthree\x1b[201~")
    window.see("Heard: one\ntwo\nthree")
    window.enter("/broken")
    window.see("KeyError: '[/oops]'")
    window.type("\x03\x03")
    assert window.exit_code() == 0
    assert window.facts("sent") == ["hello **there**", "one\ntwo\nthree", "/broken"]
    assert window.facts("closed")
    assert window.text.count("Heard: hello there") == 1
    assert (root.parent / "state" / "history").stat().st_mode & 0o077 == 0
    again = launch()
    again.type("\x12there")  # Ctrl+R
    again.see("hello **there**")


def test_keys_typed_ahead_never_answer_and_the_draft_survives(launch, root):
    window = launch()
    window.type('Bash {"command": "touch made # \\u001b[2K\\r**x**"}\r1')
    window.see("2. No")
    assert "touch made # \\x1b[2K\\r**x**" in window.text
    window.type("\rnot that\r")  # the first Enter has nothing selected
    window.see("Declined. not that")
    window.see("Heard: a result")
    window.see("\n> 1\n")
    assert not (root / "made").exists()


def test_an_approved_edit_and_a_multiple_choice(launch, root):
    (root / "a.py").write_text("x = 1\n")
    window = launch()
    window.enter('Read {"file_path": "a.py"}')
    window.see("Heard: a result")
    window.enter('Edit {"file_path": "a.py", "old_string": "1", "new_string": "2"}')
    window.see("2. No")
    rows = {row.rstrip(): window.screen.buffer[y][0].fg for y, row in enumerate(window.screen.display)}
    assert (rows["-x = 1"], rows["+x = 2"]) == ("red", "green")
    window.type("1\r")
    window.see("Saved a.py")
    assert (root / "a.py").read_text() == "x = 2\n"
    window.enter("/pick")
    window.see("3. [ ] blue")
    window.type(f"{DOWN} {DOWN}{DOWN} \r")
    window.see("Ran /pick red+blue")


@pytest.mark.parametrize("key", [ESC, "\x03"])
def test_an_interrupt_returns_unsent_words_and_the_next_prompt_works(launch, key):
    window = launch()
    window.type(SHIFT_TAB)
    window.see("trusting")
    window.enter('Bash {"command": "sleep 600"}')
    window.see("Bash(sleep 600)")
    window.type("go left\r")
    window.see("> go left")
    window.type(key)
    window.see("Interrupted.")
    window.enter(" now")
    window.see("Heard: go left now")


def test_words_steer_the_run_and_commands_wait_for_its_end(launch, root):
    window = launch()
    window.type(SHIFT_TAB + 'Bash {"command": "until [ -e go ]; do sleep 0.02; done"}\r')
    window.see("Bash(until")
    window.type("go left\r/later\r")
    window.see("waiting: /later")
    (root / "go").touch()
    window.see("Ran /later")
    assert window.text.index("Heard: go left") < window.text.index("Ran /later")
    assert window.facts("sent")[1:] == ["/later"]
    (root / "go").unlink()
    window.enter("/hold")
    window.see("Esc stops")
    window.type("too late\r")
    window.see("> too late")
    (root / "go").touch()
    window.see("Heard: too late")


def test_typing_works_while_the_chat_opens_and_files_complete(launch, root):
    for name, words in {".gitignore": "notes.log", "notes.log": "", "my notes.md": ""}.items():
        (root / name).write_text(words)
    window = launch("--slow", ready="Starting")
    window.type("see @note")
    window.see("my notes.md")
    assert "notes.log" not in window.text
    window.type("\t\r\r")
    window.see("waiting: see")
    (root / "open").touch()
    window.see('Heard: see @"my notes.md"')
    window.type("/pi")
    window.see("Choose colours")


def test_an_error_while_opening_restores_the_terminal(launch):
    window = launch("--trust", ready="2. No")
    window.type(ESC)
    assert window.exit_code() == 1
    assert window.text.endswith("Not trusted.")
    assert window.raw.rfind(b"\x1b[?2004l") > window.raw.rfind(b"\x1b[?2004h")
    assert window.child.getecho()


def test_hostile_text_in_a_narrow_colourless_legacy_window(launch, root):
    (root / "a").write_text("[/src/app.csproj]\nlist[int] █\n\x1b[?1049h\n[safe](http://x.test)", "utf-8")
    window = launch(columns=30, NO_COLOR="1", PYTHONIOENCODING="cp1252")
    window.enter('Read {"file_path": "a"}')
    window.see("Heard: a result")
    window.child.setwinsize(24, 60)
    window.screen.resize(24, 60)
    window.see("small")  # the wider status line has room for the model
    window.enter("recite a")
    window.see("safe (http://x.test)")
    window.type("\x04")
    assert window.exit_code() == 0
    assert "* Read(a)" in window.text
    assert [window.text.count(each) for each in ("[/src/app.csproj]", "list[int] ?", "\\x1b[?1049h")] == [
        2
    ] * 3
    assert not re.search(rb"\x1b\[\?1049h|\x1b\]|\x1b\[([\d;]*;)?[349][0-8][;m]", window.raw)


@pytest.mark.parametrize("how", ["terminate", "hang up"])
def test_a_signal_cancels_the_run_and_closes_the_chat(launch, how):
    window = launch()
    window.enter("/hold")
    window.see("Esc stops")
    if how == "terminate":
        window.child.kill(signal.SIGTERM)
        assert window.exit_code() == 128 + signal.SIGTERM
    else:
        window.child.ptyproc.fileobj.close()
        window.child.wait()
    assert window.facts("closed")


def test_a_dumb_terminal_gets_plain_lines_and_can_answer(launch, root):
    window = launch(TERM="dumb", ready=">")
    window.enter('Bash {"command": "touch made"}')
    window.see("own words:")
    window.enter("yes")
    window.see("Heard: a result\n>")
    window.type("\x04")
    assert window.exit_code() == 0
    assert (root / "made").exists()
    assert b"\x1b" not in window.raw


def test_piped_lines_are_prompts_and_never_answers(root):
    lines = b'\xef\xbb\xbfBash {"command": "touch made"}\r\n\n1\n/exit\nnever\n'
    command = [sys.executable, "-X", "utf8", SMALL_CHAT]
    output = subprocess.run(command, input=lines, cwd=root, capture_output=True, check=True).stdout
    assert b"Declined." in output
    assert b"Heard: 1" in output
    assert b"never" not in output
    assert not (root / "made").exists()


def test_the_first_frame_needs_no_heavy_import():
    code = "import sys, minicoder.terminal.app, minicoder.terminal.screen; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"rich", "pydantic", "minicoder.events"} & set(loaded.split())
