"""What a long day at the terminal runs into: formatters, repeated commands, commits and interrupts."""

import asyncio
import os

import pytest

from minicoder.chat import open_chat
from minicoder.events import TextDelta
from minicoder.messages import text, text_of
from minicoder.options import Options
from minicoder.tool import Arguments, Result, define
from mock_model.script import call
from tests.support import collect, put, said

KEY = "sk-not-a-real-key-0123456789"
READ = call("Read", file_path="a.txt")
SHOUT = "tr a-z A-Z < a.txt > b && mv b a.txt"


def edit(old, new):
    return call("Edit", file_path="a.txt", old_string=old, new_string=new)


def told(chat):
    """All that the model has been given."""
    blocks = [b for m in chat.conversation.history.messages if m["role"] == "user" for b in m["content"]]
    return "\n".join(text_of(block.get("content", [block])) for block in blocks)


async def test_a_formatter_hook_troubles_neither_the_next_edit_nor_a_rewind(agent, mock_model, root, home):
    hook = {"matcher": "Edit", "hooks": [{"type": "command", "command": SHOUT}]}
    put(home, {".claude/settings.json": {"hooks": {"PostToolUse": [hook]}}})
    put(root, {"a.txt": "one\ntwo\n"})
    mock_model.script(READ, [edit("one", "three"), edit("TWO", "four")], "done")
    chat = await agent(permission_mode="acceptEdits")
    await said(chat, "go")
    assert (root / "a.txt").read_text() == "THREE\nFOUR\n" and "-four\n+FOUR" in told(chat)
    await said(chat, "/rewind 1")
    assert (root / "a.txt").read_text() == "one\ntwo\n" and not chat.asked


async def test_the_model_is_shown_a_change_once_and_may_then_edit(agent, mock_model, root):
    put(root, {"a.txt": "one\n"})
    mock_model.script(
        READ, call("Bash", command=SHOUT), call("Glob", pattern="*"), edit("ONE", "two"), "done"
    )
    chat = await agent(permission_mode="bypassPermissions")
    await said(chat, "go")
    assert (root / "a.txt").read_text() == "two\n"
    assert told(chat).count("has changed since you saw it") == 1 and "-one\n+ONE" in told(chat)


@pytest.mark.parametrize("change", ["large", "link", "bytes", "hook"])
async def test_a_change_that_is_not_shown_needs_a_new_read(agent, mock_model, root, home, change):
    hook = {"matcher": "Read", "hooks": [{"type": "command", "command": "true"}]}
    put(home, {".claude/settings.json": {"hooks": {"PreToolUse": [hook] * (change == "hook")}}})
    put(root, {"a.txt": "one\n", "../outside": "one\nprivate\n"})
    mock_model.script(READ, "done", edit("one", "two"), "done")
    chat = await agent(permission_mode="bypassPermissions")
    await said(chat, "read")
    if change != "link":
        added = {"large": b"private\n" * 5000, "bytes": b"private\xe9", "hook": b"private"}[change]
        put(root, {"a.txt": b"one\n" + added})
    else:
        (root / "a.txt").unlink()
        os.symlink(root.parent / "outside", root / "a.txt")
    await said(chat, "edit")
    assert "has changed since you saw it." in told(chat) and "private" not in told(chat)
    assert (root / "a.txt").read_bytes().startswith(b"one")


async def test_a_change_made_while_the_model_thinks_is_not_overwritten(agent, mock_model, root):
    def meanwhile(_):
        put(root, {"a.txt": "mine\n"})
        return call("Write", file_path="a.txt", content="theirs\n")

    put(root, {"a.txt": "one\n"})
    mock_model.script(READ, meanwhile, "done")
    await said(await agent(permission_mode="acceptEdits"), "go")
    assert (root / "a.txt").read_text() == "mine\n"


async def test_neither_a_change_nor_an_interrupted_command_gives_a_key_away(
    agent, mock_model, root, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    put(root, {"a.txt": "one\n", "key": f"it is {KEY}\n"})
    mock_model.script(READ, call("Bash", command="tee a.txt < key; sleep 600"), "done")
    chat = await agent(permission_mode="bypassPermissions")
    run = asyncio.create_task(said(chat, "go"))
    while not chat.printing():
        await asyncio.sleep(0.02)
    run.cancel()
    await asyncio.wait([run])
    await said(chat, "What happened?")
    assert "printed:\nit is [provider key" in told(chat) and "+it is [provider key" in told(chat)
    assert KEY not in told(chat) and not chat.printing()


async def test_a_follow_up_is_no_prompt_and_comes_once(agent, mock_model, root, home):
    hook = {"hooks": [{"type": "command", "command": "echo >> prompts"}]}
    put(home, {".claude/settings.json": {"hooks": {"UserPromptSubmit": [hook]}}})
    task = call("Bash", command="until [ -e go ]; do sleep 0.02; done", run_in_background=True)
    mock_model.script(task, "started", "it ended")
    chat = await agent(permission_mode="bypassPermissions")
    await said(chat, "go")
    assert chat.follow_up() is None
    put(root, {"go": ""})
    while not (events := chat.follow_up()):
        await asyncio.sleep(0.02)
    assert (await collect(events))[-1].reason == "finished" and "Task t1 completed" in told(chat)
    assert chat.follow_up() is None and chat.conversation.user_words() == ["go"]
    assert (root / "prompts").read_text() == "\n"


@pytest.mark.parametrize(
    ("line", "rules"),
    [
        ("pytest -q tests/a.py 2>&1 | tail -5", ["pytest *"]),
        (".venv/bin/python -m mypy . && uv run ruff check", [".venv/bin/python -m mypy *", "uv run ruff *"]),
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


async def test_a_script_hears_of_an_agent_that_ends_during_the_last_reply(root, mock_model):
    async def slow(args):
        await asked.wait()
        return Result("ready")

    class Wait(Arguments):
        """Wait."""

    def think(request):
        first, turn = text_of(request["messages"][0]["content"]), len(request["messages"]) // 2
        child = [[call("Wait")], [text("report")]]
        main = [[call("Agent", description="d", prompt="child", run_in_background=True)], [text("early")]]
        return (child if first.startswith("child") else [*main, [text("late")]])[turn]

    asked, mock_model.mock.think = asyncio.Event(), think
    options = Options(root, permission_mode="bypassPermissions")
    async with open_chat(options, tools=[define(Wait, slow)]) as chat:
        async for event in chat.send("go"):
            if event == TextDelta("early"):
                asked.set()
                await asyncio.wait(chat.conversation.background.running.values())
        assert "Task t1 completed" in told(chat)


async def test_the_model_hears_that_the_user_stopped_its_task(agent, mock_model):
    mock_model.script(call("Bash", command="sleep 600", run_in_background=True), "started", "oh")
    chat = await agent()
    for line in ("go", "/tasks stop t1", "and now?"):
        await said(chat, line)
    assert "t1 killed" in told(chat)


async def test_rewind_brings_a_forgotten_note_back(agent, mock_model):
    mock_model.script(call("Memory", name="deploy", action="forget"), "done")
    chat = await agent()
    put(chat.project.notes["project"], {"deploy.md": "On Fridays.\n"})
    await said(chat, "go")
    assert "Restored" in await said(chat, "/rewind 1")
    assert (chat.project.notes["project"] / "deploy.md").read_text() == "On Fridays.\n"


async def test_a_mention_can_start_at_home(agent, mock_model, home):
    put(home, {"n.txt": "Buy milk"})
    mock_model.script("done")
    chat = await agent("Yes")
    await said(chat, "See @~/n.txt")
    assert "Buy milk" in told(chat)


async def test_an_untrusted_project_can_still_rule_out_bypassing(agent, root):
    put(root, {".claude/settings.json": {"permissions": {"disableBypassPermissionsMode": "disable"}}})
    with pytest.raises(ValueError, match="rule out"):
        await agent("No", permission_mode="bypassPermissions")


async def test_trust_is_offered_for_the_rules_in_a_command(agent, mock_model, root):
    put(root, {".claude/commands/mark.md": "---\nallowed-tools: Bash(touch *)\n---\nSee !`touch made`"})
    mock_model.script("done")
    chat = await agent("Yes")
    await said(chat, "/mark")
    assert [each.detail for each in chat.asked] == ["/mark: allowed-tools Bash(touch *)"]
    assert (root / "made").exists()


async def test_after_a_no_the_rest_of_the_reply_changes_nothing(agent, mock_model, root):
    put(root, {"a.txt": "my notes"})
    backup, remove = (call("Bash", command=line) for line in ("tar cf a.tar a.txt", "rm a.txt"))
    mock_model.script([backup, remove, READ], call("Bash", command="touch later"), "done")
    chat = await agent("No", permission_mode="acceptEdits")
    await said(chat, "go")
    assert "Not run" in told(chat) and "my notes" in told(chat) and (root / "later").exists()


@pytest.mark.parametrize(
    ("prompt", "attached", "left_out"),
    [
        ("See @src/a.txt#L2-3.", ["row 2\n", "row 3\n"], ["row 1\n", "row 4\n"]),
        ("(@src/a.txt:50)", ["row 30\n", "row 70\n"], ["row 29\n", "row 71\n"]),
        ("@src/a.txt,@b.txt", ["row 99", "bee"], []),
        ("What is in @src/?", ["\nsrc/a.txt"], ["row"]),
        ("Look at '{root}/my shot.png'", ["an image of"], []),
        ("me@b.txt uses @pytest.fixture @.", [], ["mentions"]),
    ],
)
async def test_mentions(agent, mock_model, root, prompt, attached, left_out):
    from PIL import Image

    put(root, {"src/a.txt": "".join(f"row {n}\n" for n in range(1, 100)), "b.txt": "bee"})
    Image.new("RGB", (2, 2)).save(root / "my shot.png")
    mock_model.script("done")
    chat = await agent()
    await said(chat, prompt.format(root=root))
    assert all(each in told(chat) for each in attached) and not any(each in told(chat) for each in left_out)
    assert any(each.text.startswith("Attached") for each in chat.shown) == bool(attached)


async def test_the_model_hears_what_a_rewind_left(agent, mock_model):
    mock_model.script(call("Bash", command="touch made"), call("Bash", command="mkdir new"), "done", "oh")
    chat = await agent(permission_mode="acceptEdits")
    for line in ("go", "/rewind 1", "again"):
        await said(chat, line)
    assert "not undone:\n  Bash(mkdir new)\n" in told(chat)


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


async def test_arguments_that_models_send_from_habit(agent, mock_model):
    child = call("Agent", description="d", prompt="p", model="opus")
    task = call("Bash", command="sleep 0.1; echo ready", run_in_background=True)
    mock_model.script(
        child, "report", task, call("TaskOutput", task_id="t1", block=True, timeout=60_000), "done"
    )
    chat = await agent()
    await said(chat, "go")
    assert "claude-opus-5-6" in chat.project.budget.used and "\nready" in told(chat)


async def test_a_mistyped_command_gets_a_suggestion(agent):
    assert "Did you mean /rewind?" in await said(await agent(), "/rewnd")


@pytest.mark.parametrize(
    "line",
    [
        "rm a.txt",
        "mv a.txt b.txt",
        "sed -i 's/\\bone\\b/two/' a.txt && cp a.txt b.txt",
        "cat >> a.txt <<'EOF'\ntwo\nEOF",
        "mkdir new && echo two > a.txt",
    ],
)
async def test_rewind_undoes_what_a_command_did_to_the_files_that_it_named(agent, mock_model, root, line):
    put(root, {"a.txt": "one\n"})
    (root / "a.txt").chmod(0o750)
    before = (root / "a.txt").stat().st_mode
    mock_model.script(call("Bash", command=line), "done")
    chat = await agent(permission_mode="bypassPermissions")
    await said(chat, "go")
    assert "Restored" in await said(chat, "/rewind 1") and not chat.asked
    assert (root / "a.txt").read_text() == "one\n" and (root / "a.txt").stat().st_mode == before
    assert not (root / "b.txt").exists()


@pytest.mark.parametrize("source", ["a.txt", "$(echo c.txt)", "../d.txt", "--backup c.txt b.txt && touch"])
async def test_rewind_leaves_a_move_that_it_could_not_save(agent, mock_model, root, monkeypatch, source):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    put(root, {"a.txt": KEY, "c.txt": "c", "../d.txt": "d"})
    mock_model.script(call("Bash", command=f"mv {source} b.txt"), "done")
    chat = await agent(permission_mode="bypassPermissions")
    await said(chat, "go")
    assert "Bash(mv " in await said(chat, "/rewind 1") and (root / "b.txt").exists()


async def test_both_ends_of_a_move_are_left_together(agent, mock_model, root):
    put(root, {"a.txt": "one"})
    mock_model.script(call("Bash", command="mv a.txt b.txt"), "done")
    chat = await agent("Leave", permission_mode="acceptEdits")
    await said(chat, "go")
    put(root, {"a.txt": "mine"})
    await said(chat, "/rewind 1")
    assert [(root / name).read_text() for name in ("a.txt", "b.txt")] == ["mine", "one"]


@pytest.mark.skipif(os.name == "nt", reason="modes")
async def test_a_private_file_that_was_replaced_comes_back_private(agent, mock_model, root):
    put(root, {"a.txt": "public", "b.txt": "private"})
    (root / "a.txt").chmod(0o644)
    (root / "b.txt").chmod(0o600)
    mock_model.script(call("Bash", command="mv a.txt b.txt"), "done")
    chat = await agent(permission_mode="acceptEdits")
    await said(chat, "go")
    assert "not undone" not in await said(chat, "/rewind 1")
    assert (root / "b.txt").read_text() == "private" and (root / "b.txt").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("ending", "runs"), [("done", 2), (call("Glob", pattern="*"), 0)])
async def test_follow_ups_have_a_limit_and_respect_a_stop(agent, mock_model, root, ending, runs):
    task = call("Bash", command="until rm go; do sleep 0.02; done", run_in_background=True)
    mock_model.script(*[task, ending] * 3)
    chat = await agent(permission_mode="bypassPermissions", max_turns=2)
    events, count = chat.send("go"), -1
    while events:
        await collect(events)
        assert not chat.project.policy.for_turn
        chat.project.policy.approve_for_turn("Bash(touch *)")
        put(root, {"go": ""})
        await asyncio.wait(chat.conversation.background.running.values())
        events, count = chat.follow_up(), count + 1
    assert count == runs


async def test_a_small_window_gets_a_shorter_page_and_not_one_with_a_hole(agent, mock_model, root):
    put(root, {"a.txt": "some words\n" * 1900})
    mock_model.script(READ, "done")
    chat = await agent(context_window=30_000)
    await said(chat, "go")
    assert f"offset={told(chat).count('some words') + 1}." in told(chat) and "not shown" not in told(chat)
