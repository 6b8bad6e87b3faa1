"""Whatever people write for the agent reaches it: whole, once, and as it stands today."""

import subprocess
from datetime import date

import pytest

from tests.support import put, said, told

OPENINGS = [
    "Important: never push",
    "never push",
    "# never push",
    "- never push",
    "Important: [never push",
    "never push: true",
    "format: never push",
]
SAVED_AS = {
    "PowerShell": lambda words: words.replace("\n", "\r\n").encode("utf-16"),
    "Notepad": lambda words: words.replace("\n", "\r\n").encode("utf-8-sig"),
    "big-endian": lambda words: f"\ufeff{words}".encode("utf-16-be"),
}


def given(chat):
    return f"{chat.conversation.transcript.system}\n{told(chat)}"


async def reopen(agent, **options):
    await agent.close()
    chat = await agent(resume="", **options)
    await said(chat, "Hello")
    return chat


async def compact(chat):
    put(chat.project.root, {"long.txt": "some words\n" * 300})
    for _ in range(4):
        await said(chat, "Read long.txt")
    assert "Compacted" in await said(chat, "/compact")


@pytest.mark.parametrize("opening", OPENINGS)
async def test_a_rule_between_two_rulers_is_not_lost_as_a_header(agent, root, opening):
    content = f"---\n{opening}\n---\nThe kettle is blue.\n"
    files = ["CLAUDE.md", "imported.md", ".claude/rules/a.md", "src/AGENTS.md", ".minicoder/memory/kettle.md"]
    put(root, dict.fromkeys(files, content) | {"CLAUDE.local.md": "@imported.md", "src/a.txt": "x"})
    chat = await agent()
    await said(chat, "What colour is the kettle?")
    await said(chat, "Read src/a.txt")
    assert given(chat).count(opening) == len(files)


async def test_only_a_rule_with_sound_paths_waits(agent, root):
    files = {
        "CLAUDE.md": "---\npaths: always absolute\n---\n<always>",
        ".claude/rules/broken.md": "---\npaths: [src\n---\n<broken>",
        ".claude/rules/sound.md": "---\npaths: src/**\nImportant: <header>\n---\n<sound>",
    }
    put(root, files | {"src/a.txt": "x"})
    chat = await agent()
    assert "<always>" in given(chat) and "<broken>" in given(chat) and "<sound>" not in given(chat)
    assert "broken.md applies to every file" in str(chat.shown)
    await said(chat, "Read src/a.txt")
    assert "<header>" in told(chat) and "<sound>" in told(chat)


@pytest.mark.parametrize("editor", SAVED_AS)
async def test_files_saved_on_windows_read_like_any_other(agent, root, editor):
    files = {
        "CLAUDE.md": "Say déjà vu.\nTwice.\n",
        ".claude/rules/a.md": "---\npaths: src/**\n---\n<scoped>\n",
        ".claude/skills/ship/SKILL.md": "---\ndescription: ships it\n---\nSay <shipped>.\n",
        ".claude/agents/critic.md": "---\nname: critic\ndescription: finds fault\n---\nBe harsh.\n",
        ".minicoder/memory/kettle.md": "---\nformat: 1\n---\nThe kettle is blue.\n",
    }
    put(root, {name: SAVED_AS[editor](words) for name, words in files.items()} | {"src/a.txt": "x"})
    chat = await agent()
    assert "Say déjà vu.\nTwice." in given(chat) and "<scoped>" not in given(chat)
    assert "critic: finds fault" in await said(chat, "/agents")
    for line in ("What colour is the kettle?", "Read src/a.txt", "/ship"):
        await said(chat, line)
    for words in ("ship: ships it", "<shipped>", "<scoped>", ">The kettle is blue.<"):
        assert words in given(chat)


async def test_a_resume_appends_what_has_changed_and_only_once(agent, mock_model, root):
    put(
        root,
        {"CLAUDE.md": "<kept>\n<dropped>", "CLAUDE.local.md": "<same>", ".claude/rules/gone.md": "<gone>"},
    )
    await said(await agent(), "Hello")
    assert "## From" not in told(await reopen(agent))
    put(root, {"CLAUDE.md": "<kept>", ".claude/rules/new.md": "<new>"})
    (root / ".claude/rules/gone.md").unlink()
    await reopen(agent)
    news = told(await reopen(agent))
    assert (news.count("<kept>"), news.count("<new>"), news.count("<same>")) == (1, 1, 0)
    assert news.count("gone.md\nThis file's earlier rules no longer apply.") == 1
    first, last = mock_model.exchanges[0].body, mock_model.exchanges[-1].body
    assert first["system"] == last["system"] and first["messages"][0] == last["messages"][0]
    put(root, {"CLAUDE.md": "<kept>\n<dropped>"})  # as the system prompt has it, but not the last word
    assert "<dropped>" in told(await reopen(agent))


async def test_a_resume_on_a_later_day_gives_the_date_once(agent):
    chat = await agent()
    await said(chat, "Hello")
    path, today = chat.conversation.path, f"Date: {date.today()}"
    path.write_bytes(path.read_bytes().replace(today.encode(), b"Date: 2020-02-02"))
    await reopen(agent)
    assert told(await reopen(agent)).count(today) == 1


async def test_late_and_changed_rules_outlast_a_resume_and_a_compaction(agent, root):
    files = {"CLAUDE.md": "<old>", "src/CLAUDE.md": "<folder> @more.md", "src/more.md": "<import>"}
    put(root, files | {".claude/rules/a.md": "---\npaths: src/*.txt\n---\n<scoped>", "src/a.txt": "x"})
    await said(await agent(), "Read src/a.txt")
    put(root, {"CLAUDE.md": "<new>"})
    chat = await reopen(agent)
    await said(chat, "Read src/a.txt")
    rules = ["<new>", "<folder>", "<import>", "<scoped>"]
    assert [told(chat).count(rule) for rule in rules] == [1, 1, 1, 1]
    await compact(chat)
    assert all(rule in told(chat).partition("All of this still holds")[2] for rule in rules)
    before = told(chat).count("## From")
    assert told(await reopen(agent)).count("## From") == before


async def test_a_folders_rules_are_brought_up_to_date_too(agent, root):
    put(root, {"src/CLAUDE.md": "<old>", "src/a.txt": "x"})
    await said(await agent(), "Read src/a.txt")
    put(root, {"src/CLAUDE.md": "<new>"})
    assert told(await reopen(agent)).count("<new>") == 1


async def test_a_rewind_does_not_take_todays_rules_back(agent, root):
    put(root, {"CLAUDE.md": "<old>"})
    await said(await agent(), "Hello")
    put(root, {"CLAUDE.md": "<new>"})
    chat = await reopen(agent)
    await said(chat, "/rewind 1")
    await said(chat, "Hello")
    assert told(chat).count("<new>") == 1


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def add_worktree(repository, worktree):
    git(repository, "init")
    git(repository, "commit", "--allow-empty", "-m", "Start")
    git(repository, "worktree", "add", "-b", "side", str(worktree))


async def test_a_worktree_inside_its_repository_has_its_own_branchs_rules(agent, root):
    add_worktree(root.parent, root)
    put(root.parent, {"CLAUDE.md": "<main>", "CLAUDE.local.md": "<personal>"})
    assert "<main>" in given(await agent())  # the only rules that there are
    put(root, {"AGENTS.md": "<side>"})
    rules = given(await agent())
    assert "<side>" in rules and "<personal>" in rules and "<main>" not in rules


async def test_reading_in_a_worktree_brings_no_second_set_of_rules(agent, root):
    add_worktree(root, root / "side")
    put(root, {"CLAUDE.md": "<main>", "side/CLAUDE.md": "<side>", "side/a.txt": "<read>"})
    chat = await agent()
    await said(chat, "Read side/a.txt")
    assert "<read>" in told(chat) and "<side>" not in given(chat)


async def test_a_repository_inside_another_has_the_rules_of_both(agent, root):
    for folder, rule in ((root.parent, "<outer>"), (root, "<inner>")):
        put(folder, {"CLAUDE.md": rule})
        git(folder, "init")
        git(folder, "add", "CLAUDE.md")
    rules = given(await agent())
    assert "<outer>" in rules and "<inner>" in rules


async def test_a_bare_start_has_only_the_users_own_rules(agent, root, home):
    put(home, {".claude/CLAUDE.md": "<mine>"})
    put(root, dict.fromkeys(["CLAUDE.md", ".claude/rules/a.md", "src/AGENTS.md"], "<theirs>"))
    put(root, {"src/a.txt": "<read>"})
    chat = await agent(bare=True)
    await said(chat, "Read src/a.txt")
    assert "<mine>" in given(chat) and "<read>" in given(chat) and "<theirs>" not in given(chat)
