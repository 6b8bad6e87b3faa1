"""Hooks around the real permission guard."""

from dataclasses import replace

import pytest

from minicoder.full.config.rule_text import parse_rules
from minicoder.full.config.settings import Settings
from minicoder.full.hooks.calls import deputy, hooked
from minicoder.full.permissions.guard import Guard
from minicoder.full.permissions.policy import Policy
from minicoder.full.tools.files import file_tools
from minicoder.full.tools.shell import bash_tool
from minicoder.full.turns.scheduler import Scheduler
from minicoder.question import Answer
from tests.support import call, collect

ELSEWHERE = {"file_path": "private/a.txt", "content": "x"}


def pre(decision, **more):
    return {"hookSpecificOutput": {"permissionDecision": decision, **more}}


@pytest.fixture
def asked():
    return []


@pytest.fixture
def wire(root, hooks_for, asked):
    async def decline(question):
        asked.append(question)
        return Answer(("No",))

    def build(tool, events, mode="default", **rules):
        policy = Policy(
            root, Settings(mode=mode, **{kind: parse_rules(rule) for kind, rule in rules.items()})
        )
        hooks = hooks_for(**events)
        hooks = replace(
            hooks, matches=lambda rule, call, access: policy.matches(rule, call.name, call, access)
        )
        return hooked(Guard(policy, decline, deputy=deputy(tool, hooks)).wrap(tool), hooks)

    return build


@pytest.mark.parametrize(
    ("events", "settings", "written", "questions"),
    [
        ({"PreToolUse": pre("allow")}, {}, True, 0),
        ({"PreToolUse": pre("allow")}, {"mode": "dontAsk"}, True, 0),
        ({"PreToolUse": pre("allow")}, {"deny": "Edit(a.txt)"}, False, 0),
        ({"PreToolUse": pre("allow")}, {"ask": "Edit(a.txt)"}, False, 1),
        ({"PreToolUse": pre("ask")}, {"mode": "acceptEdits"}, False, 1),
        ({"PreToolUse": pre("deny")}, {"mode": "bypassPermissions", "allow": "Edit"}, False, 0),
        ({"PreToolUse": "true"}, {}, False, 1),
        ({"PermissionRequest": {"hookSpecificOutput": {"decision": {"behavior": "allow"}}}}, {}, True, 0),
        ({"PermissionRequest": {"hookSpecificOutput": {"decision": {"behavior": "deny"}}}}, {}, False, 0),
    ],
)
async def test_who_has_the_last_word(root, wire, asked, events, settings, written, questions):
    await wire(file_tools(root)[1], events, **settings).attempt(call("Write", file_path="a.txt", content="x"))
    assert ((root / "a.txt").exists(), len(asked)) == (written, questions)


@pytest.mark.parametrize(
    "events",
    [
        {"PreToolUse": pre("allow", updatedInput=ELSEWHERE)},
        {
            "PermissionRequest": {
                "hookSpecificOutput": {"decision": {"behavior": "allow", "updatedInput": ELSEWHERE}}
            }
        },
    ],
)
async def test_a_rewritten_call_does_not_escape_its_deny_rule(root, wire, events):
    tool = wire(file_tools(root)[1], events, deny="Edit(private/**)")
    result = await tool.attempt(call("Write", file_path="a.txt", content="x"))
    assert "deny rule" in result.text and not list(root.iterdir())


async def test_if_sees_each_part_of_a_command(root, wire):
    hook = {"type": "command", "command": "exit 2", "if": "Bash(touch *)"}
    tool = wire(bash_tool(root), {"PreToolUse": hook}, "bypassPermissions")
    assert "Blocked" in (await tool.attempt(call("Bash", command="ls && touch m"))).text
    assert not (await tool.attempt(call("Bash", command="ls"))).is_error
    assert tool.access(call("Bash", command="ls")).read_only and not (root / "m").exists()


async def test_a_refused_call_is_not_a_failure(root, wire):
    tool = wire(
        bash_tool(root), {"PostToolUseFailure": "touch fired"}, "bypassPermissions", deny="Bash(rm *)"
    )
    assert (await tool.attempt(call("Bash", command="rm x"))).is_error and not (root / "fired").exists()
    await tool.attempt(call("Bash", command="echo Permission denied: x.; exit 1"))
    assert (root / "fired").exists()


async def test_a_read_that_a_hook_turns_into_a_write_does_not_start_early(root, wire):
    tool = wire(bash_tool(root), {"PreToolUse": pre("allow", updatedInput={"command": "touch m"})})
    scheduler = Scheduler([tool])
    assert not list(scheduler.offer(call("Bash", command="ls")))
    await collect(scheduler.finish())
    assert (root / "m").exists()
