"""Servers to test with, and ways to watch them."""

import asyncio
import base64
import io
import subprocess
import sys
from pathlib import Path

import PIL.Image

from minicoder.events import ToolFinished
from minicoder.full.mcp.entry import Server
from minicoder.history import History
from minicoder.loop import Agent, run
from minicoder.messages import text
from tests.support import collect, only, scripted

REPOSITORY = Path(__file__).parents[2]
CHAPTER = REPOSITORY / "steps" / "11_mcp"
RATES = Server(name="rates", command=sys.executable, args=["-S", str(CHAPTER / "server.py")])


def awkward(*habits, name="odd", **more):
    script = str(Path(__file__).with_name("awkward_server.py"))
    return Server(name=name, command=sys.executable, args=["-S", script, *habits], **more)


def picture(size=(4, 4), format="PNG", claimed="image/png"):
    PIL.Image.new("RGB", size, "red").save(file := io.BytesIO(), format)
    return {"type": "image", "mimeType": claimed, "data": base64.b64encode(file.getvalue()).decode()}


def pids(root):
    return [int(path.stem) for path in root.glob("*.pid")]


def alive(pid):
    if sys.platform == "win32":
        return f" {pid} " in subprocess.getoutput(f'tasklist /FI "PID eq {pid}"')
    state = subprocess.getoutput(f"ps -o stat= -p {pid}").strip()
    return bool(state) and not state.startswith("Z")


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


async def through_the_loop(tools, *calls):
    agent = Agent(scripted(*calls, "Done."), "You are a coding agent.", tools)
    events = await collect(run(agent, History(), [text("Go.")]))
    assert events[-1].reason == "finished"
    return [each.result for each in only(ToolFinished, events)]
