import asyncio
import sys

import pytest

from minicoder.full.common import process
from minicoder.full.tools import shell
from tests.support import use

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX process groups")


@pytest.fixture
def bash(root):
    return lambda command, **more: use([shell.bash_tool(root)], "Bash", command=command, **more)


async def is_gone(pid_file):
    """Dying takes a moment, and a killed orphan may linger as a zombie, which runs nothing."""
    for _ in range(500):
        output = process.Output(100)
        await process.run(
            ["ps", "-o", "stat=", "-p", pid_file.read_text().strip()], pid_file.parent, 30, output
        )
        if str(output).strip()[:1] in ("", "Z"):
            return True
        await asyncio.sleep(0.02)
    return False


async def test_output_and_exit_code(bash):
    result = await bash("echo out; echo err >&2; exit 3")
    assert result.is_error and result.text == "out\nerr\nExit code 3"


async def test_nothing_waits_for_input_a_pager_or_an_editor(bash):
    assert (await bash("read x; echo $? $PAGER $GIT_EDITOR")).text == "1 cat true\n"


async def test_a_timeout_kills_the_group_and_keeps_partial_output(root, bash):
    result = await bash("echo partial; sleep 60 & echo $! > pid; wait", timeout=1500)
    assert result.text.startswith("partial\nTimed out") and await is_gone(root / "pid")


async def test_a_background_child_neither_holds_the_call_nor_outlives_it(root, bash):
    assert not (await bash("sleep 600 & echo $! > pid")).is_error
    assert await is_gone(root / "pid")


async def test_cancelling_kills_the_group(root, bash):
    task = asyncio.create_task(bash("sleep 600 & echo $! > p; mv p pid; wait"))
    while not (root / "pid").exists():
        await asyncio.sleep(0.01)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert await is_gone(root / "pid")


async def test_endless_output_keeps_its_head_and_tail(bash):
    result = await bash("echo first; head -c 100000000 /dev/zero | tr '\\0' x; echo last")
    assert result.text.startswith("first") and result.text.endswith("last\n")
    assert "bytes left out" in result.text and len(result.text) < shell.MAX_OUTPUT_BYTES + 100


async def test_bytes_that_are_not_utf8_are_replaced(bash):
    assert (await bash(r"printf 'ok \377'")).text == "ok \ufffd"


async def test_provider_keys_do_not_reach_the_command(bash, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "secret-1")
    monkeypatch.setenv("OPENAI_API_KEY", "secret-2")
    monkeypatch.setenv("MINE", "kept")
    assert (await bash("echo $ANTHROPIC_API_KEY$OPENAI_API_KEY$MINE")).text == "kept\n"


async def test_input_that_the_program_ignores_is_no_error(root):
    assert await process.run(["true"], root, 30, process.Output(10), stdin=b"x" * 1_000_000) == 0


async def test_on_windows_a_redirect_to_nul_is_caught(root, bash, monkeypatch):
    tool = shell.bash_tool(root)
    monkeypatch.setattr(sys, "platform", "win32")
    assert (await use([tool], "Bash", command="echo x > nul")).is_error
    assert not list(root.iterdir()) and "The shell is" in tool.description
