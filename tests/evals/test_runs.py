"""The command from end to end, mostly with a stand-in agent that runs its prompt as Python."""

import re
import socket
import sys
from urllib.parse import unquote

import pytest

from course.evals import runner
from course.evals.summary import PLUMBING
from course.evals.task import BUILT_IN
from course.viewer.page import run_in
from mock_model.mock import Mock
from mock_model.server import serve

SOLVE = "write('a.txt', 'new')"
KEY = "dummy-key-of-the-upstream-mock"


def live(server):
    return ["--live", "--model", "claude-sonnet-5-6", "--base-url", server.url, "--protocol", "messages"]


def test_a_run_is_scored_reported_and_resumed(bench):
    bench.task("good", SOLVE)
    bench.task("bad", "'<script>'")
    assert bench.run("--jobs", 2) == 0
    assert re.search(r"all +2 +1 of 2 +50% +9% to 91%", bench.printed)
    report = (bench.out / "report.html").read_text("utf-8")
    assert PLUMBING in bench.printed and PLUMBING in report and "<script>" not in report
    first_link = unquote(re.findall(r'href="(.*?)"', report)[0])
    assert first_link == "traces/bad.1.html"
    assert len(run_in((bench.out / first_link).read_text("utf-8"))["requests"]) == 1

    before = bench.results()
    assert bench.run("--tries", 2, "--only", "good") == 0
    assert "tries to go: 1 of 2" in bench.printed
    assert bench.results() == {**before, ("good", 2): bench.results()["good", 2]}

    with pytest.raises(ValueError, match="max_requests was 40, and is now 3"):
        bench.run("--max-requests", 3)
    bench.task("bad", SOLVE)
    with pytest.raises(ValueError, match="bad has changed"):
        bench.run()


def test_ctrl_c_keeps_what_is_done_and_scores_nothing_else(bench, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    bench.task("a", SOLVE)
    bench.task("b", "import time; time.sleep(100)")
    monkeypatch.setattr(runner, "progress_line", interrupt)
    assert bench.run("--jobs", 2) == 130
    assert list(bench.results()) == [("a", 1)]
    assert f"--out {bench.out}" in bench.printed


def test_one_at_a_time_every_task_has_the_same_path_and_a_clean_desk(bench):
    for name in "ab":
        bench.task(name, "print(os.getcwd(), os.listdir()); write('litter', '')")
    bench.run("--jobs", 1)
    [printed] = {result.printed for result in bench.results().values()}
    assert printed.endswith("project ['a.txt']")


def test_limits_end_an_agent_and_its_files_are_still_checked(bench):
    bench.task("loops", f"{SOLVE}\nwhile True: ask('Again')")
    bench.run("--max-requests", 3)
    result = bench.results()["loops", 1]
    assert (result.status, result.requests, result.ending) == ("passed", 3, "stopped after 3 requests")
    bench.out = bench.out.with_name("other")
    bench.task("hangs", "import time; time.sleep(100)")
    bench.run("--only", "hangs", "--timeout", 1)
    assert bench.results()["hangs", 1].ending == "stopped after 1 s"


def test_the_limit_on_output_cuts_a_reply_and_ends_the_try(bench):
    bench.task("talks", f"{SOLVE}\nwhile True: ask('Again')")
    bench.run("--max-output", 5)
    result = bench.results()["talks", 1]
    assert (result.tokens["output_tokens"], result.ending) == (5, "stopped after 5 output tokens")


def test_shortcuts_do_not_pass(bench):
    bench.task("exits", "write('m.py', 'import os; os._exit(0)')", "import m\nassert m.done")
    bench.task("prints", "print('swordfish')", "assert says('swordfish')")
    bench.task("replaces-the-check", "write('check.py', '')")
    bench.task("shadows", "write('csv.py', 'done = 1')", "import csv\nassert csv.done")
    bench.run("--no-sandbox")
    assert [result.status for result in bench.results().values()] == ["failed"] * 4


def test_an_agent_that_never_calls_is_given_up_on(bench):
    bench.task("a")
    assert bench.run("--tries", 50, "--jobs", 1, agent=[sys.executable, "-S", "-c", "print('no luck')"]) == 1
    assert "no luck" in bench.printed and "No try was scored." in bench.printed
    assert len(bench.results()) < 10


def test_live_is_refused_without_a_sandbox_and_an_outage_is_no_failure(bench, monkeypatch):
    def no_sandbox(*_):
        raise ValueError("No bubblewrap.")

    monkeypatch.setattr("course.evals.commands.make_sandbox", no_sandbox)
    monkeypatch.setenv("MINICODER_API_KEY", "wrong")
    bench.task("a", f"assert {KEY[:5]!r} + '-key' not in str(os.environ)\n{SOLVE}", "assert answer")
    with serve(Mock(), key=KEY) as upstream:
        with pytest.raises(ValueError, match="add --no-sandbox"):
            bench.run(*live(upstream))
        assert upstream.exchanges == []
        assert bench.run(*live(upstream), "--no-sandbox") == 1
        assert "answered 401" in bench.results()["a", 1].reason
        monkeypatch.setenv("MINICODER_API_KEY", KEY)
        assert bench.run(*live(upstream), "--no-sandbox", "--tries", 3, "--jobs", 2) == 0
    assert [(each.status, each.ending) for each in bench.results().values()] == [("passed", "")] * 3
    assert "Cost: $0.0" in bench.printed and PLUMBING not in bench.printed


def test_the_sandbox_lets_only_the_model_and_the_project_be_reached(bench, bubblewrap, tmp_path, home):
    (tmp_path / ".env").write_text(f"MINICODER_API_KEY={KEY}\n")
    (tmp_path / "mounted.txt").write_text("")
    (home / ".bashrc").write_text("")
    unseen = [tmp_path / ".env", home / ".bashrc", bench.tasks / "a/check.py", bench.out / "run.json"]
    unseen.append(BUILT_IN / "dev-only/check.py")
    with serve(Mock(), key=KEY) as upstream, socket.create_server(("127.0.0.1", 0)) as neighbour:
        confined = f"""
import socket
assert socket.socket().connect_ex({neighbour.getsockname()!r}) != 0
assert os.path.exists({str(tmp_path / "mounted.txt")!r})
assert not os.access({str(tmp_path / "mounted.txt")!r}, os.W_OK) and not os.access('..', os.W_OK)
for name in {[str(path) for path in unseen]!r}:
    assert not os.path.isfile(name), name
"""
        bench.task("a", confined + SOLVE, f"import os\n{confined}\nassert read('a.txt') == 'new'")
        bench.run(*live(upstream), "--mount", tmp_path)
    result = bench.results()["a", 1]
    assert (result.status, result.reason, result.printed) == ("passed", "", "")
    assert len(upstream.exchanges) == 1


def test_a_chapter_runs_unasked_with_its_tools_in_the_trace(bench):
    bench.task("a", 'Replace "old" with "new" in a.txt')
    assert bench.command("2", "--tasks", bench.tasks, "--out", bench.out) == 0
    result = bench.results()["a", 1]
    assert result.status == "passed", result.printed
    assert "tool" in [note["kind"] for note in run_in((bench.out / result.trace).read_text("utf-8"))["notes"]]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--only", "nothing"], "No task is called 'nothing'"),
        (["--half", "heldout"], "only held-out, tuning"),
        (["--tasks", "nowhere"], "There is no task in"),
        (["--compare", "a", "b"], "a holds no run"),
        (["--out", "."], "holds other files"),
        (["12"], "There is no chapter 12"),
        (["--", "no-such-program"], "not a program"),
    ],
)
def test_bad_input_is_named(bench, words, complaint):
    bench.task("a")
    with pytest.raises(ValueError, match=complaint):
        bench.command(*words)
