"""The real program as a user meets it, through a pseudo-terminal."""

import json
import re
import subprocess
import sys

DOWN, ESC, SHIFT_TAB = "\x1b[B", "\x1b", "\x1b[Z"
CTRL_C, CTRL_D, CTRL_R = "\x03", "\x04", "\x12"


def test_a_conversation_a_paste_and_a_resume(launch, root, home):
    (root / "a.txt").write_text("Buy milk\n")
    window = launch()
    window.enter("My name is Ada. Read a.txt")
    window.see("● Read(a.txt)")
    window.see("Buy milk")
    window.enter("\x1b[200~Read a.txt\rthen\rrest\x1b[201~")
    window.see("> Read a.txt\n  then\n  rest")
    window.until(lambda: window.text.count("● Read(a.txt)") == 2)
    window.enter("/export talk.md")
    window.see("Saved")
    assert "Read a.txt\nthen\nrest" in (root / "talk.md").read_text()
    window.type(CTRL_C * 2)
    assert window.exit_code() == 0
    assert window.text.count("> My name is Ada") == 1
    assert window.raw.count(b"[?2004l") == 1 and b"[?2004h" not in window.raw.partition(b"[?2004l")[2]
    assert [path.stat().st_mode & 0o077 for path in home.glob("state/projects/*/history")] == [0]

    again = launch("--resume", ready="Type to search")
    assert re.match(r"Minicoder [\d.]+ in ", again.text)
    again.type("zebra")
    again.see("Nothing has all of those words.")
    again.type(ESC)
    again.see("Staying here.")
    again.enter("/resume")
    again.see("Type to search")
    again.type(f"REST{DOWN}\r")
    again.see("Resumed")
    assert again.text.count("● Read(a.txt)") == 2 and "Interrupted" not in again.text
    again.enter("What is my name?")
    again.until(lambda: "Ada" in again.text.partition("> What is my name?")[2])
    again.type(f"{CTRL_R}Ada")
    again.see("\n> My name is Ada. Read a.txt")


def test_approvals_and_questions(launch, root):
    (root / "a.py").write_text("x = 1\n")
    window = launch()
    window.enter('Replace "1" with "2" in a.py')
    window.see("1. Yes")
    rows = {row.strip(): window.screen.buffer[y][6].fg for y, row in enumerate(window.screen.display)}
    assert (rows["1 - x = 1"], rows["1 + x = 2"]) == ("red", "green")
    window.type("1\r")
    window.see("Saved a.py")
    assert (root / "a.py").read_text() == "x = 2\n"

    colours = {"question": "Which?", "options": ["red", "green", "blue"], "multiSelect": True}
    window.enter(f"Use AskUserQuestion with {json.dumps({'questions': [colours]})}")
    window.see("3. [ ] blue")
    window.type(f"{DOWN} {DOWN}{DOWN} \r")
    window.see("The user answered: red, blue")

    window.enter('Use Bash with {"command": "touch made # \\u001b[2K\\r**x**"}')
    window.type("1")  # typed ahead, so it is no answer
    window.see("1. Yes")
    assert "touch made # \\x1b[2K\\r**x**" in window.text
    window.type("\rnot that\r")  # the first Enter has nothing selected
    window.see("> not that")
    window.see("\n> 1\n")
    assert not (root / "made").exists()


def test_an_interrupt_returns_unsent_words_and_the_next_prompt_works(launch, root):
    window = launch()
    for name, key in {"one.txt": ESC, "two.txt": CTRL_C}.items():
        (root / name).write_text(f"inside {name}")
        window.enter("Run `sleep 600`")
        window.until(lambda: re.search(r"[^●] Bash\(sleep 600\)", window.text))
        window.type("Read\r")
        window.until(lambda: "\n> Read\n" in window.text)
        window.type(key)
        window.until(lambda: "Esc stops" not in window.text)
        window.enter(f" {name}")
        window.see(f"inside {name}")
    assert window.text.count("Interrupted.") == 2
    window.type(SHIFT_TAB)
    window.see("acceptEdits")


def test_output_shows_while_a_command_runs_and_stays_after_an_interrupt(launch):
    window = launch()
    window.enter("Run `seq 41 42; sleep 600`")
    window.see("│ 41\n  │ 42")
    assert "Esc stops" in window.text
    window.type(ESC)
    window.see("│ Error: Did not finish.\n  │ 41\n  │ 42\n\nInterrupted.")


def test_a_task_that_ends_wakes_the_agent(launch, root):
    window = launch("--permission-mode", "bypassPermissions")
    task = {"command": "until [ -e go ]; do sleep 0.02; done", "run_in_background": True}
    window.enter(f"Use Bash with {json.dumps(task)}")
    window.until(lambda: window.text.count("Started background task t1") == 2 and "Esc" not in window.text)
    (root / "go").touch()
    window.see("● TaskOutput(t1)")


def test_a_killed_agent_stops_spinning(launch):
    window = launch()
    task = {"description": "nap", "prompt": "Run `sleep 600`", "run_in_background": True}
    window.enter(f"Use Agent with {json.dumps(task)}")
    window.until(lambda: "Bash(sleep 600)" in window.text and "1 in background" in window.text)
    window.enter("/tasks stop t1")
    window.see("t1 killed")
    window.until(lambda: "Bash(sleep 600)" not in window.text)


def test_rewind_returns_the_prompt_to_the_input(launch):
    window = launch()
    window.enter("Run `echo one`")
    window.see("● Bash(echo one)")
    window.enter("/rewind 1")
    window.see("Went back")
    window.enter("\x7f two`")
    window.see("● Bash(echo one two)")


def test_keys_complete_unfold_and_edit_without_losing_the_draft(launch, root):
    (root / "a.txt").write_text("".join(f"row {n}\n" for n in range(30)))
    window = launch("--permission-mode", "acceptEdits", VISUAL="sed -i.old s/half/whole/")
    window.type("/hoo")
    window.see("The hooks in force")
    window.type("\r\r")
    window.see("There are no hooks.")
    window.enter("Use Read with file_path=a.txt")
    window.see("lines 1 to 30 (Ctrl+O)")
    window.until(lambda: "Esc stops" not in window.text)
    before = window.text.count("row 15")
    window.type("half typed\x0f")
    window.until(lambda: window.text.count("row 15") > before)
    window.type("\x07")
    window.see("> whole typed")
    window.type(f"{CTRL_C}exit\r")
    assert window.exit_code() == 0 and "minicoder --resume " in window.text


def test_escape_at_a_question_tells_the_model_that_the_call_never_ran(launch, root):
    window = launch()
    window.enter("Run `touch made`")
    window.see("1. Yes")
    window.type(ESC)
    window.see("Interrupted.")
    window.enter("/export talk.md")
    window.see("Saved")
    talk = (root / "talk.md").read_text()
    assert "nobody approved it" in talk and talk.count("Assistant:") == 1 and not (root / "made").exists()


def test_words_steer_the_run_and_commands_wait_for_its_end(launch, root):
    (root / "a.txt").write_text("Buy milk\n")
    window = launch("--permission-mode", "bypassPermissions")
    window.enter("Run `until [ -e go ]; do sleep 0.02; done`")
    window.see("Bash(until")
    window.type("Read a.txt\r/hooks\r")
    window.see("waiting: /hooks")
    (root / "go").touch()
    window.see("There are no hooks.")
    assert window.text.index("Buy milk") < window.text.index("There are no hooks.")


def test_hostile_text_in_a_narrow_colourless_legacy_window(launch, root):
    (root / "a.txt").write_text("[/src/app.csproj]\nlist[int] █\n\x1b[?1049h", "utf-8")
    window = launch(columns=34, ready="%", NO_COLOR="1", PYTHONIOENCODING="cp1252")
    window.enter("Read a.txt")
    window.until(lambda: window.text.count("1049h") == 2)  # in the result, and in the reply
    window.child.setwinsize(24, 60)
    window.screen.resize(24, 60)
    window.see("| mock |")  # the wider status line has room for the model
    window.type(CTRL_D)
    assert window.exit_code() == 0
    assert "* Read(a.txt)" in window.text
    for words in ("[/src/app.csproj]", "list[int] ?", "\\x1b[?1049h"):
        assert window.text.count(words) == 2
    assert not re.search(rb"\x1b\[\?1049h|\x1b\]|\x1b\[([\d;]*;)?[349][0-8][;m]", window.raw)


def test_a_dumb_terminal_gets_plain_lines_and_can_answer(launch, root):
    window = launch(TERM="dumb", ready=">")
    window.enter("Run `touch made`")
    window.see("own words:")
    window.enter("yes")
    window.until(lambda: window.text.endswith("\n>"))
    window.type(CTRL_D)
    assert window.exit_code() == 0
    assert (root / "made").exists()
    assert b"\x1b" not in window.raw


def test_piped_lines_are_one_prompt_and_never_answers(root):
    lines = b"\xef\xbb\xbfRun `touch made`\r\n"
    command = [sys.executable, "-X", "utf8", "-m", "minicoder", "--mock"]
    output = subprocess.run(command, input=lines, cwd=root, capture_output=True, check=True).stdout.decode()
    assert "nobody approved" in output
    assert not (root / "made").exists()


def test_the_first_frame_needs_no_heavy_import():
    modules = "minicoder.cli, minicoder.full.terminal.interact, minicoder.full.terminal.screen"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"anthropic", "rich", "pydantic", "minicoder.events"} & set(loaded.split())
