"""What only Windows, or Wine, can show."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

from course.chapters import PACKAGE
from minicoder.events import ToolFinished
from minicoder.full.common import atomic, process
from mock_model.script import call
from tests.support import collect, only

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")

# It leaves a child running, and prints that child's pid.
PARENT = """
import subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
print(child.pid, flush=True)
time.sleep(float(sys.argv[1]))
"""
AGENT = """
import asyncio, pathlib, sys
from minicoder.full.common import process

class Echo(process.Output):
    def add(self, data):
        print(data.decode(), end="", flush=True)

asyncio.run(process.run([sys.executable, "-c", sys.argv[1], "100"], pathlib.Path.cwd(), None, Echo(100)))
"""


def ends_soon(pid):
    import win32api
    import win32con
    import win32event

    try:
        handle = win32api.OpenProcess(win32con.SYNCHRONIZE, False, pid)
    except win32api.error:  # it has gone already
        return True
    return win32event.WaitForSingleObject(handle, 20_000) == win32event.WAIT_OBJECT_0


async def test_an_orphan_ends_with_its_command(root):
    output = process.Output(100)
    assert await process.run([sys.executable, "-c", PARENT, "0"], root, 60, output) == 0
    assert ends_soon(int(str(output)))


async def test_a_command_that_is_cut_short_takes_its_children_along(root):
    output = process.Output(100)
    async with process.started([sys.executable, "-c", PARENT, "100"], root, output):
        while "\n" not in str(output):
            await asyncio.sleep(0.05)
    assert ends_soon(int(str(output)))


def test_commands_end_when_the_agent_is_killed():
    argv = [sys.executable, "-c", AGENT, PARENT]
    with subprocess.Popen(argv, cwd=PACKAGE.parent, stdout=subprocess.PIPE) as agent:
        pid = int(agent.stdout.readline())
        agent.kill()
    assert ends_soon(pid)


def test_a_file_that_is_open_elsewhere_is_saved(root):
    path = root / "a.txt"
    path.write_bytes(b"the old, longer content")
    with path.open("rb"):
        atomic.save(path, b"new")
    assert [each.read_bytes() for each in root.iterdir()] == [b"new"]


async def test_a_cd_lasts_in_git_bash(agent, mock_model, root):
    (root / "src").mkdir()
    mock_model.script(call("Bash", command="cd src"), call("Bash", command="pwd -W"), "Done.")
    chat = await agent(permission_mode="bypassPermissions")
    moved, place = [each.result.text for each in only(ToolFinished, await collect(chat.send("Go.")))]
    assert "Bash is now in" in moved and Path(place.strip()) == root / "src"
