"""Rules, modes and hooks treat a server's tools like any other, also behind ToolCall."""

from pathlib import Path

import pytest

from minicoder.full.config.rule_text import parse_rules
from minicoder.full.config.settings import Settings
from minicoder.full.hooks.calls import hooked
from minicoder.full.hooks.command import command_runner
from minicoder.full.hooks.dispatch import Hooks
from minicoder.full.hooks.section import read_hooks
from minicoder.full.mcp.deferred import deferred
from minicoder.full.mcp.servers import connected
from minicoder.full.permissions.guard import Guard
from minicoder.full.permissions.policy import Policy
from minicoder.full.tools.shell import find_shell
from minicoder.question import nobody
from tests.mcp.peers import awkward, through_the_loop
from tests.support import call

BLOCK = {"matcher": "mcp__odd__say", "hooks": [{"type": "command", "command": "echo hush >&2; exit 2"}]}


@pytest.mark.parametrize("behind", [False, True])
async def test_rules_modes_and_hooks_see_the_real_name(root, behind):
    configured = read_hooks({"PreToolUse": [BLOCK]}, Path("settings.json"))
    hooks = Hooks(configured, {"command": command_runner(root, find_shell())}, dict, lambda *_: True, print)
    rules = {"allow": parse_rules("mcp__odd"), "deny": parse_rules("mcp__odd__admin_delete")}
    policy = Policy(root, Settings(trusted=True, **rules))

    def order(name):
        return call("ToolCall", name=f"mcp__odd__{name}") if behind else call(f"mcp__odd__{name}")

    async with connected([awkward()], root, nobody) as mcp:
        tools = [hooked(Guard(policy, nobody).wrap(tool), hooks) for tool in mcp.tools]
        tools = deferred(tools, limit=0) if behind else tools
        ran, denied, blocked = await through_the_loop(tools, *map(order, ("bare", "admin_delete", "say")))
        policy.mode = "plan"
        (planning,) = await through_the_loop(tools, order("bare"))  # which claims to be read-only
    assert ran.text == "ran bare" and "hush" in blocked.text
    assert "Permission denied" in denied.text and "Permission denied" in planning.text
