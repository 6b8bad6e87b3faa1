"""What is asked, and what an answer leads to."""

import asyncio

import pytest

from mock_model.script import call
from tests.support import put, said, told

READ = call("Read", file_path="a.txt")


@pytest.mark.parametrize(
    ("line", "rules"),
    [
        ("pytest -q tests/a.py 2>&1 | tail -5", ["pytest *"]),
        (
            ".venv/bin/python -m mypy . && uv run ruff check",
            [".venv/bin/python -m mypy *", "uv run ruff check *"],
        ),
        ("npm run test:unit -- -x", ["npm run test:unit *"]),
        ("git add -A && git commit -m \"$(cat <<'EOF'\nDon't\nEOF\n)\"", ["git add *", "git commit *"]),
        *[
            (line, [])
            for line in ("python a.py", "pytest && git push", "pytest > out", "pytest $x", "pytester")
        ],
    ],
)
async def test_always_covers_a_routine_command_but_nothing_else(agent, mock_model, line, rules):
    mock_model.script(call("Bash", command=line), "done")
    chat = await agent("No")
    await said(chat, "go")
    expected = [f"Always would allow Bash({rule}) from now on." for rule in rules] or [
        "Always would allow exactly this from now on."
    ]
    assert chat.asked[0].title.splitlines()[1:] == expected


async def test_after_always_other_arguments_do_not_ask(agent, mock_model):
    mock_model.script(*(call("Bash", command=f"git add {name}") for name in "ab"), "done")
    chat = await agent("Always")
    await said(chat, "go")
    assert len(chat.asked) == 1 and "Permission denied" not in told(chat)


async def test_an_untrusted_project_can_still_rule_out_bypassing(agent, root):
    put(root, {".claude/settings.json": {"permissions": {"disableBypassPermissionsMode": "disable"}}})
    with pytest.raises(ValueError, match="rule out"):
        await agent("No", permission_mode="bypassPermissions")


async def test_trust_is_offered_for_the_rules_in_a_command(agent, mock_model, root):
    put(root, {".claude/commands/mark.md": "---\nallowed-tools: Bash(touch *)\n---\nSee !`touch made`"})
    mock_model.script("done")
    chat = await agent("Yes")
    await said(chat, "/mark")
    [question] = chat.asked
    assert question.detail.strip() == "From /mark:\n  Allow these without asking:\n    Bash(touch *)"
    assert (root / "made").exists()


async def test_after_a_no_the_rest_of_the_reply_changes_nothing(agent, mock_model, root):
    put(root, {"a.txt": "my notes"})
    backup, remove = (call("Bash", command=line) for line in ("tar cf a.tar a.txt", "rm a.txt"))
    mock_model.script([backup, remove, READ], call("Bash", command="touch later"), "done")
    chat = await agent("No", permission_mode="acceptEdits")
    await said(chat, "go")
    assert "Not run" in told(chat) and "my notes" in told(chat) and (root / "later").exists()


async def test_a_question_rings_the_notification_hook_without_waiting(agent, mock_model, root, home):
    hook = {
        "matcher": "permission_prompt",
        "hooks": [{"type": "command", "command": "cat >a; mv a b; sleep 600"}],
    }
    put(home, {".claude/settings.json": {"hooks": {"Notification": [hook]}}})
    mock_model.script(call("Bash", command="make"), "done")
    await said(await agent("No"), "go")
    while not (root / "b").exists():
        await asyncio.sleep(0.02)
    assert "Allow Bash?" in (root / "b").read_text()
