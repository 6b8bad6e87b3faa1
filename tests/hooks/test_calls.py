import asyncio
import json

import pytest

from minicoder.full.hooks.calls import deputy, hooked
from minicoder.full.tools.files import file_tools
from minicoder.tool import Result
from tests.support import call

SAVE = 'cat > "$CLAUDE_PROJECT_DIR/seen.json"'


def pre(decision=None, **more):
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": decision, **more}}


@pytest.fixture
def write(root):
    async def attempt(hooks, path="a.txt", content="new"):
        return await hooked(file_tools(root)[1], hooks).attempt(
            call("Write", file_path=path, content=content)
        )

    return attempt


async def test_a_hook_is_told_the_call_with_an_absolute_path(root, write, hooks_for):
    await write(hooks_for(PreToolUse=SAVE), "b/../a.txt", "café")
    seen = json.loads((root / "seen.json").read_bytes())
    assert seen.pop("tool_use_id") and seen == {
        "session_id": "s1",
        "cwd": str(root),
        "hook_event_name": "PreToolUse",
        "tool_name": "Write",
        "tool_input": {"file_path": str(root / "a.txt"), "content": "café"},
    }


@pytest.mark.parametrize(
    "hook",
    [
        "echo Mine >&2; exit 2",
        f"echo '{json.dumps(pre('allow'))}'; echo Mine >&2; exit 2",
        f"echo '{json.dumps(pre('deny', permissionDecisionReason='Mine'))}'; exit 1",
        {"decision": "block", "reason": "Mine"},
        [pre("allow"), pre("deny", permissionDecisionReason="Mine"), pre("ask")],
    ],
)
async def test_a_block_is_final(root, write, hooks_for, hook):
    result = await write(hooks_for(PreToolUse=hook, PostToolUseFailure=SAVE))
    assert result.is_error and result.text.endswith(": Mine") and not list(root.iterdir())


async def test_a_missing_script_is_named_with_its_complaint(write, hooks_for):
    result = await write(hooks_for(PreToolUse="python missing.py"))
    assert "`python missing.py`" in result.text and "can't open file" in result.text


@pytest.mark.parametrize(
    ("hook", "warning"),
    [
        ("echo Oops >&2; exit 1", "exited with code 1. Oops"),
        ("echo '{\"decision\": '", "not valid JSON"),
        (
            {"type": "command", "command": "sleep 60", "timeout": 0.05},
            "`sleep 60` failed: it took over 0.05 s",
        ),
        ({"type": "command", "command": "no-such-program", "args": []}, "no-such-program"),
        ({"systemMessage": "Hello"}, "Hello"),
    ],
)
async def test_other_endings_block_nothing_but_are_reported(write, hooks_for, warnings, hook, warning):
    assert (await write(hooks_for(PreToolUse=hook))).text == "Saved a.txt."
    assert warning in warnings[0]


async def test_a_hook_may_ignore_a_large_input(write, hooks_for, warnings):
    assert not (await write(hooks_for(PreToolUse="true"), content="x" * 1_000_000)).is_error and not warnings


async def test_bad_arguments_reach_no_hook(root, write, hooks_for):
    assert "Bad arguments" in (await write(hooks_for(PreToolUse=SAVE), 7)).text and not list(root.iterdir())


@pytest.mark.parametrize("updated", [{"file_path": "b.txt"}, {}, "b.txt"])
async def test_a_rewrite_is_validated_again(root, write, hooks_for, updated):
    assert (await write(hooks_for(PreToolUse=pre("allow", updatedInput=updated)))).is_error
    assert not list(root.iterdir())


async def test_the_rewritten_call_runs_and_is_what_the_post_hook_sees(root, write, hooks_for):
    rewrite = pre(updatedInput={"file_path": "b.txt", "content": "other"}, additionalContext="Moved.")
    result = await write(hooks_for(PreToolUse=rewrite, PostToolUse=f"{SAVE}; echo Lint >&2; exit 2"))
    seen = json.loads((root / "seen.json").read_text())
    assert (root / "b.txt").read_text() == seen["tool_input"]["content"] == "other"
    assert seen["tool_response"] == {"stdout": "Saved b.txt."}
    assert not result.is_error and "Moved." in result.text and "objects: Lint" in result.text


async def test_a_failure_has_its_own_event(root, write, hooks_for):
    (root / "a.txt").write_text("unread")
    await write(hooks_for(PostToolUse="touch wrong", PostToolUseFailure=SAVE))
    assert "before you change it" in json.loads((root / "seen.json").read_text())["error"]
    assert not (root / "wrong").exists()


@pytest.mark.parametrize(("event", "ran"), [("PreToolUse", False), ("PostToolUse", True)])
async def test_continue_false_ends_the_run(root, write, hooks_for, event, ran):
    result = await write(hooks_for(**{event: {"continue": False, "stopReason": "Enough"}}))
    assert result.stop == "Enough" and (root / "a.txt").exists() == ran


async def test_hooks_run_side_by_side_and_twins_once(root, write, hooks_for):
    meet = "touch {}; until [ -e {} ]; do sleep 0.01; done; echo ran >> log"
    await write(hooks_for(PreToolUse=[meet.format("a", "b"), meet.format("b", "a"), meet.format("a", "b")]))
    assert (root / "log").read_text() == "ran\nran\n"


async def test_an_async_hook_neither_delays_nor_decides(root, write, hooks_for):
    command = "until [ -e a.txt ]; do sleep 0.01; done; touch done; exit 2"
    hooks = hooks_for(PreToolUse={"type": "command", "command": command, "async": True})
    assert not (await write(hooks)).is_error
    await asyncio.gather(*hooks.background)
    assert (root / "done").exists()


async def test_closing_ends_async_hooks(write, hooks_for, warnings):
    hooks = hooks_for(PreToolUse={"type": "command", "command": "sleep 600", "async": True})
    await write(hooks)
    [task] = hooks.background
    await hooks.aclose()
    assert task.cancelled() and not warnings


async def test_args_pass_through_no_shell(root, write, hooks_for):
    await write(
        hooks_for(PreToolUse={"type": "command", "command": "touch", "args": ["${CLAUDE_PROJECT_DIR}/$x; y"]})
    )
    assert (root / "$x; y").exists()


def test_only_a_call_that_a_hook_covers_stops_being_read_only(root, hooks_for):
    read = file_tools(root)[0]
    assert hooked(read, hooks_for("Write", PreToolUse="true", Stop="true")) is read
    tool = hooked(read, hooks_for(PreToolUse={"type": "command", "command": "true", "if": ".env"}))
    assert tool.access(call("Read", file_path="a.txt")).read_only
    assert not tool.access(call("Read", file_path=".env")).read_only


async def test_the_deputy_approves_rewrites_refuses_or_passes(root, hooks_for):
    made, other = call("Read", file_path="a"), {"file_path": "b"}

    def answer(hook):
        hook = hook if isinstance(hook, str) else {"hookSpecificOutput": {"decision": hook}}
        return deputy(file_tools(root)[0], hooks_for(PermissionRequest=hook))(made)

    assert await answer({"behavior": "allow"}) == made
    assert (await answer({"behavior": "allow", "updatedInput": other})).input == other
    refused = await answer({"behavior": "deny", "message": "No.", "interrupt": True})
    assert (
        isinstance(refused, Result) and refused.is_error and refused.text.endswith(": No.") and refused.stop
    )
    assert await answer("true") is None and await answer("exit 2") is None


@pytest.mark.parametrize(
    "hook", [{"command": "sleep 60", "timeout": 0.05}, {"command": "absent", "args": []}]
)
async def test_a_guard_that_gives_no_answer_makes_the_call_a_question(hooks_for, hook):
    hooks = hooks_for(PreToolUse={"type": "command", **hook})
    assert (await hooks.fire("PreToolUse", {"tool_name": "Write"})).verdict == "ask"
