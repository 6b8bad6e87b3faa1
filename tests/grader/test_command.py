"""`run.py grade` as it is typed: its reports, and what it does with an agent that misbehaves."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown.extensions.toc import slugify

from course import mine
from course.chapters import ROOT, chapter
from course.cli import dispatch
from course.grader import cli
from course.grader.stages import STAGES
from course.viewer.page import run_in

AGENT = Path(__file__).parent / "agents" / "responses.py"
LINUX = pytest.mark.skipif(sys.platform != "linux", reason="looks in /proc")
LEAVES_A_CHILD = """
import os, subprocess, sys, time
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
with open(sys.argv[1], "w") as file:
    print(os.getpid(), child.pid, file=file)
print("\\x1b[2Jlast words", flush=True)
"""


@pytest.fixture
def grade(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)

    def run(*arguments):
        code = dispatch("grade", list(arguments))
        return code, capsys.readouterr().out

    return run


def assert_gone(pids):
    def alive(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    deadline = time.monotonic() + 10
    while any(map(alive, pids.read_text().split())):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_every_check_points_to_a_section_of_its_chapter_and_is_in_the_contract():
    contract = (ROOT / "docs/grading.md").read_text("utf-8")
    for number, stage in enumerate(STAGES, 1):
        prose = re.sub(r"(?ms)^(`{3,}).*?^\1$", "", (ROOT / chapter(number).page).read_text("utf-8"))
        anchors = {slugify(title, "-") for title in re.findall(r"(?m)^#{2,3} (.*)", prose)}
        assert {check.section for check in stage.CHECKS} <= anchors
        [row] = re.findall(rf"(?m)^\| \[{number}\. .*", contract)
        assert re.findall(r"`(.*?)`", row.split("|")[-2]) == [check.name for check in stage.CHECKS]


def test_a_failure_explains_itself_and_can_be_traced(grade):
    shutil.copy(AGENT, "my agent.py")
    code, printed = grade("3", "--seed", "5", "--trace", "run.html", "--", "python", "my agent.py")
    assert code == 1
    assert re.search(r"x project-rules\n +Expected: .*CLAUDE.md.\n +Seen: .*\n +Reread: .*03-prompt", printed)
    assert "grade 3 --only --seed 5 --trace run.html -- python 'my agent.py'" in printed
    run = run_in(Path("run.html").read_text("utf-8"))
    assert "billing/" in json.dumps(run)
    assert not any(request["error"] for request in run["requests"])


def test_json_and_junit_agree_and_a_seed_repeats_a_run(grade):
    def graded(seed):
        _, printed = grade("3", "--json", "--junit", "a.xml", "--seed", seed, "--", "python", str(AGENT))
        return json.loads(printed)

    report = graded("1")
    assert (report["passed"], report["highest_passed"], report["seed"]) == (False, 2, 1)
    checks = [check for stage in report["stages"] for check in stage["checks"]]
    cases = ElementTree.parse("a.xml").findall("testsuite/testcase")
    assert [(case.get("name"), len(case) == 0) for case in cases] == [
        (check["name"], check["status"] == "passed") for check in checks
    ]
    assert graded("1") == report
    assert graded("2")["stages"] != report["stages"]


def test_with_no_command_it_grades_work_mine_and_says_yes_for_it(grade, monkeypatch, tmp_path):
    monkeypatch.setattr(mine, "ROOT", tmp_path)
    with pytest.raises(ValueError, match="Make that folder"):
        grade("1")
    (tmp_path / "work/mine").mkdir(parents=True)
    source = AGENT.read_text("utf-8").replace("\nitems = ", '\nassert "--yes" in sys.argv\nitems = ')
    (tmp_path / "work/mine/main.py").write_text(source, "utf-8")
    code, printed = grade("2", "--json")
    assert (code, json.loads(printed)["highest_passed"]) == (0, 2)


def test_an_agent_may_refuse_a_flag_that_is_only_offered(grade):
    Path("strict.py").write_text(f"import sys\nassert len(sys.argv) == 2\n{AGENT.read_text('utf-8')}")
    _, printed = grade("11", "--only", "--", "python", "strict.py")
    assert "It offers editor, launch." in " ".join(printed.split())


def test_the_agent_gets_none_of_the_users_keys(grade, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "real")
    monkeypatch.setenv("OPENAI_API_KEY", "real")
    show = "import os; print(os.getenv('GEMINI_API_KEY'), os.getenv('OPENAI_API_KEY'))"
    assert "None grader" in grade("1", "--", "python", "-c", show)[1]


def test_a_command_that_does_not_exist_is_named(grade):
    with pytest.raises(ValueError, match=r"'python agent\.py' is not a program"):
        grade("1", "--", "python agent.py")


@LINUX
@pytest.mark.parametrize(
    ("ending", "timeout", "seen"),
    [("time.sleep(600)", "2", "within 2 seconds, and was stopped"), ("os._exit(3)", "60", "with code 3")],
)
def test_an_agent_that_hangs_or_crashes_fails_and_leaves_no_process(grade, tmp_path, ending, timeout, seen):
    agent = ["python", "-c", LEAVES_A_CHILD + ending, str(tmp_path / "pids")]
    code, printed = grade("11", "--timeout", timeout, "--junit", "a.xml", "--", *agent)
    assert code == 1
    assert seen in " ".join(printed.split())
    assert "\\x1b[2Jlast words" in printed
    assert printed.count("not run") == 10
    assert len(ElementTree.parse("a.xml").findall(".//failure")) == sum(len(each.CHECKS) for each in STAGES)
    assert_gone(tmp_path / "pids")


@LINUX
def test_stopping_the_grader_stops_the_agent(tmp_path):
    pids = tmp_path / "pids"
    agent = ["python", "-c", LEAVES_A_CHILD + "time.sleep(600)", pids]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, ROOT / "run.py", "grade", "2", "--", *agent], env=env) as grader:
        while grader.poll() is None and not (pids.exists() and pids.read_text()):
            time.sleep(0.01)
        grader.send_signal(signal.SIGTERM)
    assert grader.returncode == 130
    assert_gone(pids)
    assert list(tmp_path.iterdir()) == [pids]
