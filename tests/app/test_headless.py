"""`minicoder -p`, as a script calls it."""

import json
import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from course.chapters import PACKAGE, ROOT
from minicoder.full.scripting import stdin
from mock_model.script import call
from tests.support import put


@pytest.fixture
def launch(root, mock_model):
    def launch(*arguments):
        env = {**os.environ, "PYTHONPATH": os.pathsep.join([str(PACKAGE.parent), str(ROOT)])}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-m", "minicoder", *arguments]
        return subprocess.Popen(command, cwd=root, env=env, encoding="utf-8", **pipes)

    return launch


@pytest.fixture
def minicoder(launch):
    def run(*arguments, typed=""):
        process = launch(*arguments)
        out, err = process.communicate(typed)
        return process.returncode, out, err

    return run


def test_text_is_the_last_answer_alone_and_whole(minicoder, mock_model):
    mock_model.mock.faults = [None, "close", "limit", "limit"]
    mock_model.script(["looking", call("Glob", pattern="*")], "lost words", "lost too", "abcdefgh", "-end")
    code, out, err = minicoder("-p", "summarise", typed="piped data")
    assert code == 0 and err.startswith("Retrying in") and err.count("\n") == 1
    assert out.startswith("a") and out.endswith("-end\n") and "lo" not in out
    assert b"summarise\\n\\npiped data" in mock_model.exchanges[0].raw


def test_standard_input_is_one_prompt_and_never_a_command(minicoder, mock_model, root):
    mock_model.script("fine")
    assert minicoder(typed="/export ran\n!touch ran\n")[:2] == (0, "fine\n")
    assert b"/export ran\\n!touch ran" in mock_model.exchanges[0].raw and not (root / "ran").exists()


@pytest.fixture
def open_input(monkeypatch):
    """The writing end of standard input, for which there is no patience at all."""
    reading, writing = os.pipe()
    monkeypatch.setattr(stdin, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: False, fileno=lambda: reading))
    with open(writing, "wb") as pipe:
        yield pipe


def test_silent_input_is_left_out_aloud(open_input, capsys):
    assert stdin.piped(optional=True) == "" and "--input-format text" in capsys.readouterr().err


def test_input_that_is_needed_is_waited_for(open_input, monkeypatch):
    def come_late(_):
        open_input.write(b"late")
        open_input.close()

    monkeypatch.setattr(stdin, "complain", come_late)
    assert stdin.piped(optional=False) == "late"


def test_json_has_the_fields_that_scripts_use_and_resume_takes_its_id(minicoder, mock_model):
    mock_model.script(call("Write", file_path="a", content="x"), "could not", "again")
    code, out, _ = minicoder("-p", "go", "--output-format", "json")
    result = json.loads(out)
    assert code == 0 and (result["type"], result["subtype"], result["is_error"]) == (
        "result",
        "success",
        False,
    )
    assert (result["result"], result["num_turns"], result["stop_reason"]) == ("could not", 2, "end_turn")
    assert result["total_cost_usd"] == result["modelUsage"]["claude-sonnet-5-6"]["costUSD"] > 0
    assert result["usage"]["output_tokens"] > 0 and result["duration_ms"] >= result["duration_api_ms"]
    assert result["permission_denials"][0]["tool_input"] == {"file_path": "a", "content": "x"}
    _, out, _ = minicoder(
        "-p", "more", "--resume", result["session_id"], "--fork-session", "--output-format=json"
    )
    assert (
        json.loads(out)["session_id"] != result["session_id"] and b"could not" in mock_model.exchanges[-1].raw
    )


def test_stream_json_nests_a_sub_agent_under_its_call(minicoder, mock_model):
    mock_model.script(call("Agent", description="d", prompt="p"), "report", "done")
    _, out, _ = minicoder("-p", "go", "--output-format", "stream-json", "--verbose")
    init, asked, child, answered, _, result = map(json.loads, out.splitlines())
    assert (init["subtype"], init["permissionMode"], result["result"]) == ("init", "default", "done")
    call_id = asked["message"]["content"][-1]["id"]
    assert child["parent_tool_use_id"] == call_id == answered["message"]["content"][0]["tool_use_id"]


@pytest.mark.parametrize(
    ("limit", "subtype"),
    [("--max-turns=1", "error_max_turns"), ("--max-budget-usd=0.00001", "error_max_budget_usd")],
)
def test_a_limit_is_an_error_exit(minicoder, limit, subtype):
    code, out, _ = minicoder("-p", "List the files", limit, "--output-format", "json")
    assert code == 1 and json.loads(out)["subtype"] == subtype and json.loads(out)["errors"]


def test_broken_settings_stop_the_run_before_any_request(minicoder, mock_model, root):
    put(root, {".claude/settings.json": '{"permissions": {"deny": [\n\n"Bash",]}}'})
    code, _, err = minicoder("-p", "go")
    assert code == 1 and "settings.json, line 3" in err and not mock_model.exchanges


def test_the_mock_flag_ignores_the_configured_server_and_proxy(minicoder, mock_model, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:9")
    code, out, _ = minicoder("--mock", "-p", "Run `echo hello`")
    assert code == 0 and "hello" in out and not mock_model.exchanges


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_ends_the_command_and_the_conversation_resumes(launch, minicoder, mock_model, root, name):
    mock_model.script(call("Bash", command="echo $$ > p; mv p pid; exec sleep 600"), "fine")
    process = launch("-p", "go", "--allowedTools", "Bash")
    process.stdin.close()
    while not (root / "pid").exists() and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(signal.Signals[name])
    assert process.wait() == 128 + signal.Signals[name]
    with pytest.raises(ProcessLookupError):
        os.kill(int((root / "pid").read_text()), 0)
    assert minicoder("-p", "again", "--continue")[:2] == (0, "fine\n")


def test_a_prompt_with_piped_input_needs_no_flag_and_runs_none_of_it(minicoder, mock_model, root):
    put(root, {"a.txt": "mentioned"})
    mock_model.script("fine")
    assert minicoder("!touch typed @a.txt", typed="!touch piped\n")[:2] == (0, "fine\n")
    assert [path.name for path in root.iterdir()] == ["a.txt"] and b"mentioned" in mock_model.exchanges[0].raw


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe gives another error there")
def test_a_closed_output_ends_it_quietly(launch):
    process = launch("-p", "List the files", "--output-format", "stream-json")
    process.stdout.close()
    process.stdin.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)
