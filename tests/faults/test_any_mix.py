"""Whatever goes wrong, in whatever order, the conversation goes on and nothing is left running.

FAULT_SEEDS=200 tries more mixes.
"""

import asyncio
import os
import random
import subprocess
from contextlib import aclosing

import pytest

from minicoder.events import Stopped
from minicoder.full.common.process import LIFELINE
from minicoder.full.turns import recovery
from mock_model.mock import FAULTS
from mock_model.script import blocks, call
from tests.support import collect, only, put

SEEDS = int(os.environ.get("FAULT_SEEDS", 4))
PROMPTS = 6
WINDOW = 12_000
MODELS = {"messages": "claude-sonnet-5-6", "responses": "gpt-5", "chat": "gpt-5"}
HOOKS = {
    "UserPromptSubmit": ("", "case $(cat) in *VETO*) exit 2;; esac"),
    "PreToolUse": ("Bash", """case $(cat) in *VETO*) exit 2;; *HALT*) echo '{"continue": false}';; esac"""),
    "PostToolUse": ("Write", "echo 'look again' >&2; exit 2"),
    "Stop": ("", "case $(cat) in *UNSURE*) exit 2;; esac"),
    "PreCompact": ("", "exit 1"),
}


def any_call(rng):
    name = f"file{rng.randrange(3)}.txt"
    commands = ["echo VETO", "echo HALT", "rm -r x", "false", "seq 1500", f"touch {name}"]
    return rng.choice(
        [
            call("Read", file_path=name),
            call("Read", path="the wrong name"),
            call("Grep", pattern="word", output_mode="content"),
            call("Write", file_path=f"new{rng.random()}", content="word " * rng.choice([1, 1500])),
            call("Edit", file_path=name, old_string="word", new_string="Word", replace_all=True),
            call("Bash", command=rng.choice(commands)),
            call("Bash", command=rng.choice(commands)),
            call("Bash", command="exec sleep 600", timeout=20),
            call("Agent", description="child", prompt="look around"),
            call("Nonesuch"),
        ]
    )


def erratic(rng):
    def think(request):
        if not request["tools"] or rng.random() < 0.35:  # with no tools, it is asked for a summary
            return blocks(rng.choice(["Done.", "UNSURE", "long " * 1200, " ", []]), request)
        return blocks([*["Let me see."] * rng.randrange(2), *(any_call(rng) for _ in range(3))], request)

    return think


async def disturb(chat, prompt, rng):
    """Read some events. Then close the stream, or cancel the reader now or soon, or let it finish."""
    how, after = rng.choice(["close", "cancel", "finish"]), rng.randrange(40)
    delay = rng.choice([0, rng.random() / 50])

    async def read():
        async with aclosing(chat.send(prompt)) as events:
            seen = []
            async for event in events:
                if len(seen) == after and how == "close":
                    return
                if len(seen) == after and how == "cancel":
                    asyncio.get_running_loop().call_later(delay, task.cancel)
                seen.append(event)
        assert prompt == "/compact" or only(Stopped, seen) == [seen[-1]]

    await asyncio.wait([task := asyncio.create_task(read())])
    assert task.cancelled() or task.result() is None


@pytest.fixture
def children(monkeypatch):
    started, plain = [], subprocess.Popen.__init__

    def recording(self, *arguments, **options):
        plain(self, *arguments, **options)
        started.append(self)

    monkeypatch.setattr(subprocess.Popen, "__init__", recording)
    return started


def our_tasks():
    """The SDKs leave closing a dropped stream to the event loop, which is no fault of ours."""
    others = asyncio.all_tasks() - {asyncio.current_task()}
    return [task for task in others if "async_generator_athrow" not in repr(task)]


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("protocol", MODELS)
async def test_any_mix(agent, mock_model, root, home, children, monkeypatch, protocol, seed):
    monkeypatch.setattr(recovery, "FIRST_WAIT_SECONDS", 0)
    rng, mock = random.Random(f"{protocol} {seed}"), mock_model.mock
    hooks = {
        event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]
        for event, (matcher, command) in HOOKS.items()
    }
    put(home, {".claude/settings.json": {"hooks": hooks, "permissions": {"deny": ["Bash(rm *)"]}}})
    put(root, {f"file{n}.txt": "a word or two\n" * 150 * n for n in range(3)})
    options = {"model": MODELS[protocol], "protocol": protocol, "context_window": WINDOW, "max_turns": 5}
    chat = await agent(*rng.choices(["Yes", "Yes", "Always", "No", None], k=200), **options)
    mock.think, mock.reasoning_content = erratic(random.Random(rng.random())), seed % 2 == 1
    for _ in range(PROMPTS):
        mock.faults = rng.choices([*FAULTS, *[None] * 14], k=12)
        await disturb(chat, rng.choice(["go", "go", "go on", "go on", "VETO", "/compact"]), rng)
        assert not our_tasks()
        for child in children:
            if child is not LIFELINE.watcher:  # the first command of all starts it, and it stays
                child.wait(60)

    mock.faults, mock.think = [], lambda request: blocks("Done.", request)
    assert (await collect(chat.send("Are you there?")))[-1] == Stopped("finished")
    refused = [each.error for each in mock_model.exchanges if each.status == 400]
    # A server that wants reasoning on every message can say so only by refusing one request.
    assert not refused or (len(refused) == 1 and "reasoning_content" in refused[0])
    assert {each.protocol for each in mock_model.exchanges} == {protocol}
    await agent.close()
    resumed = await agent(resume="", **options)
    assert resumed.conversation.history.messages == chat.conversation.history.messages
