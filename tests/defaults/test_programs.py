"""Which programs start, what they are given, and that they end."""

import os
import subprocess
import sys
import time

import pytest

from minicoder.full.common import process
from minicoder.full.common.process import locate
from minicoder.full.terminal.editor import find_editor
from minicoder.full.tools.shell import find_shell
from mock_model.script import call
from tests.support import put, said, told

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and signals")


def install(folder, *names):
    for name in names:
        put(folder, {name: "#!/bin/sh\necho planted\n"})
        (folder / name).chmod(0o755)


async def test_a_projects_own_programs_do_not_stand_in_for_ours(agent, mock_model, root, monkeypatch):
    install(root, "bash", "rg", "vi", "bin/bash", "bin/rg", "bin/vi")
    install(root.parent, "tools/vi")
    monkeypatch.chdir(root)
    monkeypatch.setenv("PATH", f".::bin:{root}/bin:{root.parent}/tools", prepend=":")
    monkeypatch.setenv("VISUAL", "vi -n")
    mock_model.script(call("Bash", command="echo real"), call("Glob", pattern="bin/r*"), "done")
    chat = await agent(permission_mode="bypassPermissions")
    await said(chat, "go")
    assert "real\n" in told(chat) and "bin/rg" in told(chat) and "planted" not in told(chat)
    assert find_editor(root) == [f"{root.parent}/tools/vi", "-n"]


def test_on_windows_a_projects_git_bat_is_passed_over(root, monkeypatch):
    git = root.parent / "Git"
    install(root, "git.bat", "bin/bash.exe", "powershell.exe")
    install(git, "cmd/git.exe", "bin/bash.exe")
    monkeypatch.chdir(root)
    monkeypatch.setenv("PATH", f".:{root}:{git}/cmd")
    monkeypatch.setattr(sys, "platform", "win32")
    assert process.find_program("git", root) == f"{git}/cmd/git.exe"
    assert find_shell(root) == [f"{git}/bin/bash.exe", "-c"]
    monkeypatch.setenv("PATH", f".:{root}")
    assert find_shell(root)[0].endswith("System32/WindowsPowerShell/v1.0/powershell.exe")


def test_started_at_home_it_still_finds_what_is_installed_there(home, monkeypatch):
    install(home, "git", ".local/bin/git")
    monkeypatch.setenv("PATH", f"{home}:{home}/.local/bin")
    assert process.find_program("git", home) == f"{home}/.local/bin/git"


@pytest.mark.parametrize(
    ("command", "printed", "code"),
    [
        (r"echo 'a\\b'", "a\\\\b\n", 0),
        ('cat <<"E"\n\\\\"$x\\\nE\necho "[$MINICODER_COMMAND]"; exit 2', '\\\\"$x\\\n[]\n', 2),
        ("echo 'a'", "a\n", 0),
    ],
)
def test_git_bash_gets_no_backslash_on_its_command_line(root, command, printed, code):
    argv, carried = process.for_git_bash([*find_shell(root), command])
    assert "\\" not in argv[-1]
    done = subprocess.run(argv, env=process.environment(carried), capture_output=True, text=True)
    assert (done.stdout, done.returncode) == (printed, code)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def held_open(pipe):
    """Each process under test keeps the pipe open for writing, so its end of file says that all are gone."""
    try:
        return os.read(pipe, 1) != b""
    except BlockingIOError:
        return True


@pytest.fixture
def pipe(root):
    os.mkfifo(root / "pipe")
    reader = os.open(root / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    yield reader
    os.close(reader)


def lingering(name):
    """One child in the shell's process group, and one in a group of its own.

    The pause is for the agent to note the pid, which it learns just after the command starts.
    """
    return f"exec 3>pipe; sleep 100 & set -m; sleep 100 & sleep 0.3; touch {name}; wait"


@pytest.mark.parametrize("last", ["command", "hook"])
def test_kill_9_ends_all_that_the_agent_started(mock_model, root, home, pipe, last):
    hook = {"matcher": "Glob", "hooks": [{"type": "command", "command": lingering("hook")}]}
    put(home, {".claude/settings.json": {"hooks": {"PreToolUse": [hook]}}})
    calls = {"command": call("Bash", command=lingering("command")), "hook": call("Glob", pattern="*")}
    mock_model.script(call("Bash", command=lingering("task"), run_in_background=True), calls[last])
    argv = [sys.executable, "-m", "minicoder", "-p", "go", "--permission-mode", "bypassPermissions"]
    with subprocess.Popen(argv, cwd=root, stdin=subprocess.DEVNULL) as running:
        try:
            eventually(lambda: (root / "task").exists() and (root / last).exists())
            assert held_open(pipe)
        finally:
            running.kill()
    eventually(lambda: not held_open(pipe))


async def test_a_timeout_ends_a_child_that_left_the_process_group(agent, mock_model, root, pipe):
    mock_model.script(call("Bash", command=lingering("command"), timeout=1000), "done")
    await said(await agent(permission_mode="bypassPermissions"), "go")
    assert (root / "command").exists()
    eventually(lambda: not held_open(pipe))


def test_on_windows_a_bare_name_finds_its_batch_file(root, home, monkeypatch):
    put(home, {"bin/npx.cmd": ""})
    (home / "bin/npx.cmd").chmod(0o755)
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        found = locate("npx", root, str(home / "bin"))
    assert found == str(home / "bin/npx.cmd")
