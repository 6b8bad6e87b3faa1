"""What the user is shown of the past: /diff, the list of conversations, and a resumed one."""

import subprocess
import sys

import pytest

from minicoder.events import ToolFinished, ToolStarted
from minicoder.full.terminal.styled_notices import EarlierPrompt
from minicoder.transcript import project_folder
from tests.support import put, said, told


def commit(folder):
    for arguments in ("init -q", "add .", "-c user.name=a -c user.email=a@b commit -qm a"):
        subprocess.run(["git", *arguments.split()], cwd=folder, check=True)


async def test_diff_in_a_repository(agent, root):
    put(root, {"a.py": "x = 1\n", "gone.txt": "bye\n", "same.txt": "s\n", ".gitignore": "*.log\n"})
    commit(root)
    chat = await agent()
    assert await said(chat, "/diff") == "No file has changed since the last commit."
    (root / "gone.txt").unlink()
    put(root, {"a.py": "x = 2\n", "new dir/é [1].txt": "hi\n".encode("utf-16"), "long": "row\n" * 200})
    put(root, {"b.log": "ignored", ".env": "hunter2", "pic": b"\x89PNG\r\n\0", "big": "x" * 1_000_001})
    shown = await said(chat, "/diff")
    for part in (
        "a.py (changed, +1 -1)\n@@ -1 +1 @@\n-x = 1\n+x = 2",
        "gone.txt (deleted, +0 -1)",
        "new dir/é [1].txt (new, +1 -0)",
        "121 more lines (/diff long)",
        ".env (new; may hold secrets",
        "pic (new; binary)",
        "big (new; too large",
        "7 files have changed",
    ):
        assert part in shown
    assert "hunter2" not in shown and not told(chat)
    whole = await said(chat, "/diff ./long")
    assert whole.count("+row") == 200 and "a.py" not in whole
    assert "no file or folder named lnog" in await said(chat, "/diff lnog")


async def test_diff_before_the_first_commit_and_in_a_subfolder(agent, root):
    subprocess.run(["git", "init", "-q"], cwd=root.parent, check=True)
    put(root.parent, {"outside.txt": "o\n", f"{root.name}/a.txt": "a\n"})
    chat = await agent()
    shown = await said(chat, "/diff")
    assert shown.startswith("a.txt (new, +1 -0)") and "outside.txt (new, +1 -0)" in shown
    assert "1 file has changed at ." in await said(chat, "/diff .")
    assert "1 file has changed at ../outside.txt" in await said(chat, "/diff ../outside.txt")


@pytest.mark.parametrize("why", ["in no git repository", "git ignores this folder", "not trusted"])
async def test_where_git_cannot_tell_diff_shows_what_the_agent_changed(agent, root, why):
    put(root, {"a.py": "x = 1\n", "b.py": "y = 1\n"})
    if why == "git ignores this folder":
        put(root.parent, {".gitignore": f"{root.name}/\n"})
        commit(root.parent)
    if why == "not trusted":
        commit(root)
        subprocess.run(["git", "config", "core.fsmonitor", "touch ran #"], cwd=root, check=True)
    chat = await agent(permission_mode="acceptEdits")
    for name, old, new in (("a.py", 1, 2), ("a.py", 2, 3), ("b.py", 1, 2), ("b.py", 2, 1)):
        await said(chat, f'Replace "{old}" with "{new}" in {name}')
    shown = await said(chat, "/diff")
    assert "-x = 1\n+x = 3" in shown and "1 file has changed in this conversation" in shown and why in shown
    assert not (root / "ran").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
async def test_diff_follows_no_link(agent, root, home):
    put(root, {"a": "a"})
    commit(root)
    put(home, {"diary": "private words"})
    (root / "link").symlink_to(home / "diary")
    shown = await said(await agent(), "/diff")
    assert "link (new" in shown and "private words" not in shown


async def test_an_old_conversation_is_found_and_its_calls_are_shown_again(agent, root, mock_model):
    put(root, {"a.py": "x = 1\n"})
    chat = await agent("Yes", "Replace")
    await said(chat, 'Replace "1" with "2" in a.py')
    await said(chat, "Read missing.txt")
    await said(chat, "/clear")
    put(project_folder(root), {f"same-start-{n}.jsonl": '{"type": "add"}\n[1]\n{"ty' for n in range(30)})
    requests = len(mock_model.exchanges)
    assert await said(chat, "/resume") == "Staying here."
    approval, question = chat.asked
    assert approval.diff and (len(question.options), len(question.searchable)) == (20, 31)
    label, text = list(question.searchable.items())[-1]
    assert "> Read missing.txt\n" in text and not text.splitlines()[-1].startswith(">")

    chat.shown.clear()
    assert "Resumed" in await said(chat, f"/resume {label[-9:-1]}")
    prompts = [event.text for event in chat.shown if isinstance(event, EarlierPrompt)]
    titles = [event.title for event in chat.shown if isinstance(event, ToolStarted)]
    results = [event.result for event in chat.shown if isinstance(event, ToolFinished)]
    assert prompts == ['> Replace "1" with "2" in a.py', "> Read missing.txt"]
    assert titles[:3] == ["Read(a.py)", "Edit(a.py)", "Read(missing.txt)"]
    assert results[1].diff == "@@ -1 +1 @@\n-1\n+2" and results[2].is_error
    assert len(mock_model.exchanges) == requests
