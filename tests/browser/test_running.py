"""The built book in Chromium, used as a reader would use it."""

import shutil
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from course.chapters import ROOT, chapters

PASSED, FAILED = "Ended with exit code 0.", "Ended with exit code 1."
MAIN = "steps/02_tools/main.py"
SPLIT = "course/sample/tally/split.py"


def retype(reader, name, text):
    reader.press("Edit")
    reader.part("list").select_option(name)
    reader.tab.get_by_label(f"The text of {name}").press("ControlOrMeta+a")
    reader.tab.keyboard.insert_text(text)


def run_script(reader, source):
    """In place of chapter 2's agent, so in the sample project."""
    retype(reader, MAIN, source)
    return reader.run("Go.")


@pytest.mark.parametrize("number", [each.number for each in chapters()])
def test_a_demo_passes_and_fails_without_its_chapter(reader, number):
    printed = reader.run(f"python run.py {number}")
    assert printed.endswith(PASSED) and "\nok    " in printed, printed
    assert "an error occurred" not in printed
    printed = reader.run(f"python run.py {number} --before")
    assert printed.endswith(FAILED) and "That is the gap." in printed, printed
    assert "course/browser" not in printed


def test_an_edit_changes_the_outcome_until_it_is_reset(reader):
    retype(reader, SPLIT, "def split_evenly(cents, people):\n    return [cents]\n")
    expect(reader.part("edits")).to_contain_text(SPLIT)
    assert "FAIL  The tests pass" in reader.run("")
    reader.tab.once("dialog", lambda dialog: dialog.accept())
    reader.press("Reset file")
    assert reader.run("").endswith(PASSED)


def test_edits_outlive_the_page_and_download_as_a_folder_that_runs(reader, address, tmp_path):
    retype(reader, "steps/02_tools/main.py", "print('my own agent')")
    with reader.tab.expect_download() as download:
        reader.press("Download")
    zipfile.ZipFile(download.value.path()).extractall(tmp_path)
    command = [sys.executable, "run.py", "2", "Go."]
    assert b"my own agent" in subprocess.check_output(command, cwd=tmp_path / "minicoder")

    later = reader.tab.context.new_page()
    later.goto(f"{address}/chapters/02-tools.html")
    later.get_by_role("button", name="Edit", exact=True).click()
    expect(later.get_by_label(f"The text of {MAIN}")).to_have_text("print('my own agent')", timeout=60_000)
    later.close()


def test_the_reader_answers_a_question_by_keyboard(reader):
    for answer, ran in (("n", False), ("y", True)):
        reader.start("""python run.py 6 'Run `python -c "print(6 * 7001)"`'""")
        expect(reader.part("answer")).to_be_focused(timeout=60_000)
        reader.tab.keyboard.type(f"{answer}\n")
        printed = reader.finish()
        assert printed.endswith(PASSED) and ("42006" in printed) == ran, printed


def test_ctrl_c_reaches_the_agent(reader):
    reader.start("python run.py 5 'Run `sleep 100`' -- --yes")
    reader.wait_for("* Bash(sleep 100)")
    reader.press("Ctrl+C")
    assert "[stopped: aborted" in reader.finish()


def test_stop_ends_an_endless_loop(reader):
    retype(reader, MAIN, "while True:\n    print('round', 'again')\n")
    reader.start("Go.")
    reader.wait_for("round again")
    reader.press("Stop")
    assert reader.finish().endswith("Stopped.")
    assert reader.run("python run.py 1").endswith(PASSED)


def test_only_a_programs_own_code_is_interrupted(reader):
    script = """\
import subprocess, sys
from course.browser.inside.kernel import can_be_set_aside
generated = eval("sys._getframe()", {"sys": sys, "__name__": "a_library"})
print(can_be_set_aside(sys._getframe()), can_be_set_aside(generated))
subprocess.run(["python", "-c", "while True: pass"], timeout=0.2)
"""
    printed = run_script(reader, script)
    assert "True False" in printed and "TimeoutExpired" in printed, printed


def test_the_trace_opens_in_the_viewer(reader):
    viewer = reader.part("viewer").frame_locator("iframe").locator("body")
    reader.part("traced").check()
    reader.run("python run.py 1")
    reader.part("traced").uncheck()
    expect(viewer).to_contain_text("README.md")
    reader.run("python run.py 1 'Read AGENTS.md' --trace out.html")
    expect(viewer).to_contain_text("Read AGENTS.md")


def test_an_exercise_is_checked(reader):
    from course.exercises.sheet import read_sheet

    name = "work/exercises/02_tools/extend/extension.py"
    reader.press("Start")
    reader.tab.get_by_label(f"The text of {name}").wait_for()
    reader.press("Check")
    assert "NotImplementedError" in reader.finish()
    retype(reader, name, read_sheet(chapters()[1]).answer()["extension.py"])
    reader.press("Check")
    assert "\nPassed.\n" in reader.finish()


def test_what_cannot_run_says_so(reader):
    printed = reader.run("Run `git status`")
    assert "command not found" in printed and "The browser's shell has" in printed
    assert "Download the folder" in reader.run("python run.py 1 --live")
    assert "No closing quotation" in reader.run("python run.py 1 'open")


def test_output_stays_text(reader):
    assert "<img src=x>é😀" in run_script(reader, "print('<img src=x>é😀')")
    assert reader.part("log").locator("img").count() == 0


GREP = ["rg", "--line-number", "--with-filename", "--null"]
LINES = [
    "echo é | python -c 'import sys; print(ascii(sys.stdin.read()))'",
    "export A=1; cd tally && python -c 'import os; print(os.environ[\"A\"], sorted(os.listdir()))'",
    "printf 'é\\n' > a; cat a >> b; sed -i s/é/ü/ b; mkdir -p c/d; cp a b c/d; mv c e; cat e/d/*",
    "rm -r e; echo divmod > .env; echo Divmod > c; ls; rg divmod c",
    "python -c 'raise SystemExit(3)'; echo $?; diff README.md README.md && grep -c tally README.md",
]
COMMANDS = [
    *(["bash", "-c", line] for line in LINES),
    *([*GREP, "--regexp=divmod", "--", path] for path in (".", "tally/", ".env", "tests", "missing")),
    [*GREP, "--regexp=(", "--", "."],
    *(["rg", "--files", f"--glob={glob}", "--glob=!.*", "--", "."] for glob in ("tally/*", "**/*.{md,py}")),
]


@pytest.mark.skipif(sys.platform == "win32", reason="it compares with bash")
def test_the_shell_and_ripgrep_agree_with_the_real_ones(reader, tmp_path):
    script = f"""\
import subprocess
for command in {COMMANDS!r}:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    print(command[-3:], done.returncode, sorted(done.stdout.splitlines()), bool(done.stderr))
"""
    shutil.copytree(ROOT / "course/sample", tmp_path / "tally", ignore=shutil.ignore_patterns("__pycache__"))
    real = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "tally", text=True)
    assert run_script(reader, script).splitlines()[4:-1] == real.splitlines()
