"""What the model and the user are told agrees with what happens."""

import json
import subprocess

import pytest

from minicoder.events import ToolFinished, ToolStarted
from minicoder.full.app import git_state, shells
from minicoder.full.app.unknown_tools import BUILT_IN_TOOLS
from minicoder.full.permissions.previews import preview
from minicoder.full.terminal.completion import Suggestions
from minicoder.full.terminal.diff_rows import with_numbers
from minicoder.full.terminal.results import excerpt
from minicoder.full.tools import command, shell
from minicoder.options import options_from, parser
from minicoder.tool import Access, Call, Result, Tool
from mock_model.script import call
from tests.mcp.peers import RATES
from tests.support import collect, only, put, said

FREE = {"permission_mode": "bypassPermissions"}
CD = call("Bash", command="cd src")


@pytest.fixture
def run(mock_model):
    async def one_by_one(chat, *calls):
        mock_model.script(*calls, "done")
        return [each.result for each in only(ToolFinished, await collect(chat.send("go")))]

    return one_by_one


def options_for(*arguments):
    chosen = vars(options_from(parser().parse_args(arguments)))
    return {name: value for name, value in chosen.items() if name != "root"}


async def test_after_a_cd_a_path_with_two_meanings_is_refused(agent, run, root):
    put(root, {"a.txt": "top", "src/a.txt": "inner", "src/b.txt": "b"})
    calls = [
        call("Read", file_path="a.txt"),
        call("Edit", file_path="a.txt", old_string="top", new_string="x"),
        call("Write", file_path="a.txt", content="x"),
        call("Write", file_path="new.txt", content="x"),
        call("Read", file_path="b.txt"),
        call("Grep", pattern="b", path="."),
    ]
    _, _, *results = await run(await agent(**FREE), calls[0], CD, *calls)
    for result in results:
        assert result.is_error and f"could be {root / 'src'}" in result.text
    assert (root / "a.txt").read_text() == "top" and not list(root.rglob("new.txt"))


async def test_after_a_cd_a_path_with_one_meaning_works_and_says_where(agent, run, root):
    put(root, {"src/a.txt": "inner"})
    _, *relative, absolute = await run(
        await agent(**FREE),
        CD,
        call("Read", file_path="src/a.txt"),
        call("Write", file_path="src/new.txt", content="x"),
        call("Glob", pattern="*.txt"),
        call("Read", file_path=str(root / "src/new.txt")),
    )
    for result in relative:
        assert not result.is_error and "paths start at the project folder" in result.text
    assert absolute.text.strip() == "1\tx"


async def test_questions_are_in_words(agent, run, root):
    outside = root.parent / "notes.txt"
    outside.write_text("x")
    chat = await agent()
    await run(
        chat,
        call("Read", file_path="../notes.txt", offset=3, limit=5),
        call("Grep", pattern=r"a\.b", path="..", glob="*.py"),
        call("Glob", pattern="*.txt", path=".."),
        call("WebSearch", query="tea", allowed_domains=["a.example"]),
    )
    assert [question.detail for question in chat.asked] == [
        f"Read {outside}, 5 lines from line 3",
        f"Search {root.parent} for lines that match a\\.b\nglob: *.py",
        f"Search {root.parent} for file names that match *.txt",
        "query: tea\nallowed_domains:\n  - a.example",
    ]


def test_no_text_can_pass_for_another_argument():
    tool = Tool("mcp__mail__send", "", {}, run=None, access=lambda _: Access("external"))
    arguments = {"body": "hi\nto: boss", "cc": [], "more": {"draft": True}}
    shown = preview(tool, Call("1", tool.name, arguments))
    assert shown == "body:\n  hi\n  to: boss\ncc: []\nmore:\n  draft: true"


async def test_status_lists_each_name_of_no_tool(agent, root):
    rules = {"deny": ["Bsh(rm *)", "NotebookEdit", "read(x)"], "allow": ["mcp__gone", "Task(plan)"]}
    hooks = {"PreToolUse": [{"matcher": "Shell", "hooks": [{"type": "command", "command": "true"}]}]}
    files = {
        "settings.json": {"permissions": rules, "hooks": hooks},
        "agents/a.md": "---\nname: a\ndescription: d\ntools: Read, LS\n---\n",
        "skills/s/SKILL.md": "---\nallowed-tools: MultiEdit\n---\nGo.",
    }
    put(root / ".claude", files)
    chat = await agent(trust_project=True, tools=["Read,Gerp"], allowed_tools=["Fetch"])
    status = await said(chat, "/status")
    assert "the deny rule Bsh(rm *): there is no such tool; the nearest is Bash" in status
    for name in ("mcp__gone:", "hook for Shell:", "LS:", "MultiEdit:", "Gerp:", "Fetch:"):
        assert name in status
    assert status.count("such") == 7
    at_start = "\n".join(each.text for each in chat.shown)
    assert "Bsh" in at_start and "Gerp" in at_start and "mcp__gone" not in at_start


async def test_the_list_of_built_in_tools_is_whole(agent, root):
    put(root, {".claude/skills/s/SKILL.md": "Go."})
    assert {tool.name for tool in (await agent()).conversation.tools} == set(BUILT_IN_TOOLS)


async def test_a_resumed_edit_has_its_line_numbers(agent, run, root):
    put(root, {"a.txt": "a\r\nb\r\nc\r\nd\r\nx\r\nx\r\n"})
    await run(
        await agent(**FREE),
        call("Read", file_path="a.txt"),
        call("Edit", file_path="a.txt", old_string="c\nd", new_string="c\nD\nE"),
        call("Edit", file_path="a.txt", old_string="x", new_string="y", replace_all=True),
    )
    await agent.close()
    _, once, twice = only(ToolFinished, (await agent(resume="")).shown)
    assert with_numbers(once.result.diff.split("\n")) == [("3", " c"), ("4", "-d"), ("4", "+D"), ("5", "+E")]
    assert twice.result.diff == "@@ -6 +6 @@\n-x\n+y\n(the first of 2 places)"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_system_prompt_file_replaces_the_role(agent, mock_model, home, encoding):
    (home / "role.md").write_text("You review crème brûlée.\n", encoding=encoding)
    await said(await agent(**options_for("--system-prompt-file", str(home / "role.md"))), "Hello")
    system = mock_model.exchanges[0].body["system"][0]["text"]
    assert system.startswith("You review crème brûlée.\n\n# Approval") and "You are Minicoder" not in system


def test_a_missing_system_prompt_file_is_named(capsys):
    with pytest.raises(SystemExit):
        options_for("--system-prompt-file", "nowhere.md")
    assert "cannot read 'nowhere.md'" in capsys.readouterr().err


async def test_strict_mcp_config_starts_only_the_servers_given(agent, root, home):
    def listing(name):
        return {"mcpServers": {name: {"command": RATES.command, "args": RATES.args}}}

    async def servers_with(*flags):
        chat = await agent(
            **options_for("--trust-project", "--mcp-config", json.dumps(listing("given")), *flags)
        )
        return {tool.name.split("__")[1] for tool in chat.conversation.tools if "__" in tool.name}

    put(root, {".mcp.json": listing("project")})
    put(home, {".claude.json": listing("user")})
    assert await servers_with() == {"given", "project", "user"}
    assert await servers_with("--strict-mcp-config") == {"given"}


@pytest.mark.parametrize("letter", ["x", "語"])
async def test_the_first_request_stays_small_whatever_git_says(agent, mock_model, root, monkeypatch, letter):
    def git(*arguments):
        who = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
        subprocess.run(["git", *who, *arguments], cwd=root, check=True, capture_output=True)

    monkeypatch.setattr(git_state, "MAX_GIT_SECONDS", 60)
    git("init", "-b", letter * 70)
    for _ in range(3):
        git("commit", "--allow-empty", "-m", f'"<{letter}' * 200)
    put(root, {f"{letter * 70}{number}": "" for number in range(300)})
    await said(await agent(), "Hello")
    request = mock_model.exchanges[0].raw
    assert b" more)" in request and b"Commit: " in request and len(request) < 8_300


async def test_as_on_windows_cd_lasts_and_an_ampersand_is_explained(agent, run, root, monkeypatch):
    monkeypatch.setattr(command, "new_trail", command.FileTrail)
    monkeypatch.setattr(shell, "SEES_LEFTOVERS", False)
    monkeypatch.setattr(shells, "SEES_LEFTOVERS", False)
    put(root, {"it's é/a.txt": "inner"})
    chat = await agent(**FREE)
    lines = ['cd "it\'s é"; exit 3', "cat a.txt", "true &"]
    moved, read, detached = await run(chat, *[call("Bash", command=line) for line in lines])
    assert moved.text.startswith("Exit code 3\n[Bash is now in") and read.text.strip() == "inner"
    assert "makes no task" in detached.text
    assert any("Leave nothing running" in tool.description for tool in chat.conversation.tools)


async def test_changes_that_count_on_a_cd_out_of_the_project_are_not_run(agent, run, root):
    put(root, {"a.txt": "top"})
    after = [call("Write", file_path="new.txt", content="x"), call("Bash", command="rm -f a.txt")]
    moved, *skipped = await run(await agent(**FREE), [call("Bash", command="cd .."), *after])
    assert not moved.is_error and all(result.text.startswith("Not run") for result in skipped)
    assert [path.name for path in root.iterdir()] == ["a.txt"]


async def test_both_sides_are_told_what_the_background_means(agent, run, root):
    put(root, {"src/a.txt": ""})
    chat = await agent("Yes", "Yes")
    [started] = await run(chat, call("Bash", command="cd src && sh a.txt", run_in_background=True))
    assert chat.asked[0].title.startswith("Allow Bash in the background?")
    assert f"Bash is still in {root}." in started.text
    [detached] = await run(chat, call("Bash", command="cd src && true &"))
    assert f"Bash is still in {root}." in detached.text


async def test_a_resumed_call_keeps_its_title_when_its_tool_is_gone(agent, run):
    await run(await agent(), call("Glob", pattern="*.py"))
    await agent.close()
    [started] = only(ToolStarted, (await agent(resume="", tools=["Read"])).shown)
    assert started.title == "Glob(*.py)"


def test_the_end_of_a_long_error_is_shown():
    rows = excerpt(Result.error("word " * 20 + "Do this."), 40, report=False)
    assert rows[-1].plain.endswith("Do this.") and len(rows) == 4


async def test_a_tracked_file_is_completed_though_gitignore_matches_it(root):
    put(root, {".gitignore": "*.log\n", "kept.log": "", "other.log": ""})
    for arguments in (["init"], ["add", "--force", "kept.log"]):
        subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)
    paths = await Suggestions(root, dict).files()
    assert "kept.log" in paths and "other.log" not in paths
