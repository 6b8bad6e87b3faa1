"""run.py, as a reader calls it."""

import os
import re
import shutil
import subprocess
import sys
from functools import partial

import pytest

from course import bootstrap
from course.chapters import ROOT, chapter, chapters


def run(*arguments, script=ROOT / "run.py", flags=(), typed="", env=None, by=subprocess):
    command = [sys.executable, *flags, script, *arguments]
    env = {**os.environ, "PYTHONIOENCODING": "utf-8", **(env or {})}
    done = by.run(command, input=typed, capture_output=True, encoding="utf-8", cwd=env["HOME"], env=env)
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def run_warm(quick_starts):
    return partial(run, by=quick_starts)


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "a clone"
    for name in ("course", "mock_model", "python", "steps/01_loop"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("run.py", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    return folder


def test_the_listing_and_a_diff_need_no_packages():
    code, output = run(flags=["-S"])
    assert code == 0 and all(each.title in output for each in chapters())
    code, output = run("3", "--diff", flags=["-S"])
    assert code == 0 and "+def system_prompt" in output and "class Tool" not in output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["99"], "no chapter 99"), (["tset"], "neither"), (["1", "--model", "x"], "need --live")],
)
def test_mistakes_are_named(arguments, cause):
    code, output = run(*arguments)
    assert code == 2 and cause in output and "Traceback" not in output


def test_without_live_the_environments_provider_is_never_used(mock_model):
    code, output = run(
        "1", "--trace", env={"HTTP_PROXY": mock_model.url, "ALL_PROXY": "socks5://127.0.0.1:9"}
    )
    assert code == 0 and "Request 2: 3 messages" in output and mock_model.exchanges == []


def test_a_trace_says_which_sub_agent_did_what(run_warm):
    code, output = run_warm("7", "--trace")
    assert code == 0 and output.count("(again: tool_results)") == 5
    assert re.search(r"Read\(importers/bank.py\) .* ms, sub-agent 1\n", output)
    assert re.search(r"Read\(reports/trip.py\) .* ms, sub-agent 2\n", output)


def test_a_reader_that_stops_early_and_a_bad_folder_bring_no_traceback():
    ours, theirs = os.pipe()
    os.close(ours)
    done = subprocess.run(
        [sys.executable, ROOT / "run.py", "6", "--diff"], stdout=theirs, stderr=subprocess.PIPE
    )
    os.close(theirs)
    assert done.returncode and not done.stderr
    code, output = run("2", "--dir", ROOT / "README.md")
    assert code == 2 and "README.md" in output and "Traceback" not in output


def test_a_round_that_a_limit_prevented_labels_no_later_request(run_warm):
    code, output = run_warm(
        "6", "--chat", "--trace", "--", "--max-turns", "1", typed="Read README.md\nHello\n\n"
    )
    assert code == 0 and "turn_limit" in output and "Request 2: " in output


def test_before_shows_the_gap_and_exits_non_zero(run_warm):
    code, output = run_warm("1", "--before")
    assert code == 1 and "FAIL" in output


def test_a_chat_in_a_kept_folder(run_warm, tmp_path):
    typed = 'Create a.txt with "hello"\nRead a.txt\n\n'
    code, output = run_warm("2", "--chat", "--dir", str(tmp_path), typed=typed)
    assert code == 0 and "a.txt says:" in output and "hello" in (tmp_path / "tally/a.txt").read_text()


@pytest.mark.parametrize(("typed", "written"), [("y\n", True), ("n\n", False)])
def test_a_live_models_write_waits_for_a_yes(run_warm, mock_model, tmp_path, typed, written):
    live = ["--live", "--base-url", f"{mock_model.url}/v1", "--model", "any", "--dir", str(tmp_path)]
    code, output = run_warm("2", 'Create a.txt with "hello"', *live, typed=typed)
    assert code == 0 and "[y/n]" in output and (tmp_path / "tally/a.txt").exists() == written


def test_a_readers_edit_takes_effect_and_stays(run_warm, clone):
    main = clone / "steps/01_loop/main.py"
    main.write_text(edited := main.read_text().replace('f"* {', 'f"MINE {'))
    assert "MINE Read" in run_warm("1", script=clone / "run.py")[1] and main.read_text() == edited


@pytest.mark.parametrize("number", [1, 4, len(chapters())])
def test_a_chapter_copied_anywhere_runs_by_itself(run_warm, number, mock_model, tmp_path, home):
    copy = shutil.copytree(chapter(number).folder, tmp_path / "copy")
    (home / "a.txt").write_text("marker")
    code, output = run_warm("Read a.txt", script=copy / "main.py", env={"PYTHONPATH": ""})
    assert code == 0 and "marker" in output


def test_a_failed_install_says_what_to_do(clone):
    nothing = {
        "PIP_NO_INDEX": "1",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_FIND_LINKS": str(clone),
        "PYTHONPATH": "",
    }
    (clone / ".venv").mkdir()  # half made
    code, output = run("1", script=clone / "run.py", flags=["-S"], env=nothing)
    assert code == 2 and "Installing anthropic" in output and "Check the network" in output


def test_a_command_gets_only_what_it_needs():
    names = [bootstrap.name_of(each) for each in bootstrap.requirements(chapter(1).needs)]
    assert names == ["anthropic", "starlette", "uvicorn"]
    assert len(bootstrap.requirements(chapters()[-1].needs)) == len(set(chapters()[-1].needs))


def test_a_package_that_is_too_old_counts_as_missing():
    met = [bootstrap.is_met(each) for each in ("pytest>=1", "pytest>=999", "pytest>=1,<2", "no-such-thing")]
    assert met == [True, False, False, False]
