"""The book's `Hooks` and `hooked`, and the full agent's, do the same to a call for the same settings."""

import json
from pathlib import Path

import pytest

from minicoder.full.hooks import calls, dispatch
from minicoder.full.hooks.command import command_runner
from minicoder.full.hooks.section import read_hooks
from minicoder.hooks import points, runner
from minicoder.tool import Access, Call, Result, Tool
from minicoder.tools.programs import BASH


def taught(tool, root, section):
    return points.hooked(tool, runner.Hooks(root, [section]))


def full(tool, root, section):
    runners = {"command": command_runner(root, [BASH, "-c"])}
    hooks = dispatch.Hooks(read_hooks(section, Path("settings.json")), runners, dict, lambda *_: True, print)
    return calls.hooked(tool, hooks)


def answering(decision, **more):
    return f"echo '{json.dumps({'hookSpecificOutput': {'permissionDecision': decision, **more}})}'"


def moving_to(path):
    return answering("allow", updatedInput={"file_path": path})


@pytest.mark.parametrize("hooked", [taught, full])
@pytest.mark.parametrize(
    ("matcher", "commands", "ending"),
    [
        ("", ["true"], "ran b/../a []"),
        ("*", ["echo Oops >&2; exit 1"], "ran b/../a []"),
        ("Read|Bash", ["exit 2"], "ran b/../a []"),
        ("Edit|Write", ["echo Mine >&2; exit 2"], ": Mine"),
        ("Wr.*", ["""grep -qF "$CLAUDE_PROJECT_DIR/a" && { echo Absolute >&2; exit 2; }"""], ": Absolute"),
        ("", [answering("allow"), answering("deny", permissionDecisionReason="Mine")], ": Mine"),
        ("", ["echo \"{'decision': 'block'}\""], "ran b/../a []"),
        ("", [answering("ask"), answering("allow")], "ran b/../a [ask]"),
        ("", [moving_to("first"), moving_to("second")], "ran second [allow]"),
    ],
)
async def test_a_call_meets_the_same_fate(root, hooked, matcher, commands, ending):
    async def run(call):
        return Result(f"ran {call.input['file_path']} [{call.verdict}]")

    tool = Tool("Write", "", {}, run, lambda call: Access("write", str(root / call.input["file_path"])))
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": each} for each in commands]}
    tool = hooked(tool, root, {"PreToolUse": [group]})
    result = await tool.attempt(Call("1", "Write", {"file_path": "b/../a"}))
    assert result.text.endswith(ending)
    assert result.refused == (not ending.startswith("ran"))
