"""Opening, failing and closing, with a stand-in for the agent."""

import signal
from functools import partial
from pathlib import Path

import pytest


@pytest.fixture
def stand_in(launch):
    return partial(launch, program=[str(Path(__file__).with_name("small_chat.py"))])


def restored(window):
    return window.raw.rfind(b"\x1b[?2004l") > window.raw.rfind(b"\x1b[?2004h") and window.child.getecho()


def test_typing_works_while_the_chat_opens_and_files_complete(stand_in, root):
    for name, words in {".gitignore": "notes.log", "notes.log": "", "my notes.md": ""}.items():
        (root / name).write_text(words)
    window = stand_in("--slow", ready="Starting")
    window.type("see @note")
    window.see("my notes.md")
    assert "notes.log" not in window.text
    window.type("\t\r\r")
    window.see("waiting: see")
    (root / "open").touch()
    window.see('Heard: see @"my notes.md"')
    window.type("/ho")
    window.see("Wait for a file")


def test_neither_a_fault_nor_late_steering_nor_a_last_word_is_lost(stand_in, root):
    window = stand_in()
    window.enter("/broken")
    window.see("KeyError: '[/oops]'")
    window.enter("/hold")
    window.see("Esc stops")
    window.type("too late\r")
    window.see("> too late")
    (root / "go").touch()
    window.see("Heard: too late")
    window.enter("/exit")
    assert window.exit_code() == 0
    assert "Goodbye." in window.text


def test_an_error_while_opening_restores_the_terminal(stand_in):
    window = stand_in("--refuse", ready="2. No")
    window.type("\x1b")
    assert window.exit_code() == 1
    assert window.text.endswith("Not trusted.")
    assert restored(window)


@pytest.mark.parametrize("how", ["terminate", "hang up"])
def test_a_signal_cancels_the_run_and_closes_the_chat(stand_in, root, how):
    window = stand_in()
    window.enter("/hold")
    window.see("Esc stops")
    if how == "terminate":
        window.child.kill(signal.SIGTERM)
        assert window.exit_code() == 128 + signal.SIGTERM
    else:
        window.child.ptyproc.fileobj.close()
        window.child.wait()
    assert (root / "closed").exists()


def test_ctrl_c_forces_an_exit_when_closing_hangs(stand_in):
    window = stand_in("--stuck")
    window.type("\x04")
    window.see("Still closing")
    window.type("\x03")
    assert window.exit_code() == 128 + signal.SIGINT
    assert restored(window)
