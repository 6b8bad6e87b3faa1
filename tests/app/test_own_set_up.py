"""A set-up that was made for another agent either works, or is listed by /status."""

import json

import pytest

from minicoder.chat import open_chat
from minicoder.full.config.rule_text import parse_allowed
from minicoder.full.skills.template import fill
from minicoder.options import Options
from mock_model.script import call
from tests.support import put, said, told

SETTINGS = ".claude/settings.json"
ONE_LINE = "Some of your set-up is not used. /status lists what, and why."
SONNET = "claude-sonnet-5-6"


def hooks(event, command, **more):
    return {event: [{"hooks": [{"type": "command", "command": command, **more}]}]}


def markdown(body="Do it.", **fields):
    header = "".join(f"{name.replace('_', '-')}: {json.dumps(value)}\n" for name, value in fields.items())
    return f"---\n{header}---\n{body}\n"


def delegate(kind):
    return call("Agent", description="d", prompt="p", subagent_type=kind)


def models_asked(mock_model):
    return [each.body["model"] for each in mock_model.exchanges]


async def test_status_names_the_sources_and_a_clean_start_is_silent(agent, root, home):
    put(home, {SETTINGS: {"$schema": "x", "env": {"OPENAI_ORG_ID": "hush"}}})
    put(root, {SETTINGS: {"permissions": {"defaultMode": "plan", "disableAutoMode": "disable"}}})
    put(root, {".claude/skills/pdf/SKILL.md": markdown(name="pdf", license="MIT", model="inherit")})
    chat = await agent(trust_project=True)
    status = (await said(chat, "/status")).replace("\\", "/")
    assert not chat.shown and "All that was found is used." in status
    assert SONNET in status and "Mode:   plan" in status and "my project (trusted)" in status
    assert f"project      {SETTINGS}\n  user         ~/{SETTINGS}" in status
    assert "OPENAI_ORG_ID" in status and "hush" not in status


async def test_all_that_is_not_used_is_listed_after_one_line_at_the_start(agent, root):
    settings = {
        "statusLine": {"type": "command", "command": "x"},
        "enabledPlugins": {"lint@shop": True, "off@shop": False},
        "permissions": {"default_mode": "plan", "allow": ["mcp__*"]},
        "sandbox": {"excludedCommands": ["docker"]},
        "hooks": hooks("SubagentStart", "true") | hooks("Stop", "true", statusMessage="Checking"),
    }
    files = {
        "settings.json": settings,
        "commands/plan.md": "Plan.",
        "commands/ship.md": "Old.",
        "skills/ship/SKILL.md": markdown(name="deploy", paths="*.py", agent="explore"),
        "skills/flat.md": "Flat.",
        "agents/critic.md": markdown(name="critic", description="d", color="red", effort="high"),
        "agents/loner.md": markdown(name="loner", description="d", isolation="worktree"),
    }
    put(root / ".claude", files)
    chat = await agent(trust_project=True)
    assert [each.text for each in chat.shown] == [ONE_LINE]
    status = await said(chat, "/status")
    for words in (
        *("statusLine:", "the plugin lint@shop:", "permissions.default_mode:", "sandbox.excludedCommands:"),
        *("SubagentStart never run", "statusMessage, in a Stop hook", "/plan: hidden by the built-in"),
        *("/ship: hidden by", "paths:", "name: its path makes it /ship", "agent: it needs", "flat.md"),
        *("color, effort:", "`isolation` is not supported", "the allow rule mcp__*:"),
    ):
        assert words in status
    assert "off@shop" not in status


async def test_a_warning_about_instructions_is_listed_too(agent, root):
    put(root, {"CLAUDE.md": "x" * 2_000_001})
    chat = await agent()
    assert "CLAUDE.md: it is over" in chat.shown[0].text
    assert "CLAUDE.md: it is over" in await said(chat, "/status")


async def test_what_waits_for_trust_is_listed_without_its_values(agent, root):
    rules = {"allow": ["Edit"], "deny": ["WebFetch"], "disableAutoMode": "disable"}
    put(root, {SETTINGS: {"env": {"TOKEN": "hush"}, "permissions": rules}, ".mcp.json": {"mcpServers": {}}})
    put(root, {".claude/commands/go.md": markdown(allowed_tools="Bash")})
    status = await said(await agent("No"), "/status")
    for what in ("    env, permissions.allow", "its servers", "allowed-tools"):
        assert f"{what}: the project is not trusted" in status
    assert "hush" not in status


async def test_malformed_allow_rules_are_skipped_and_named_together(agent, home):
    put(home, {SETTINGS: {"permissions": {"allow": ["Bash:*", "Bash(make *)", "Edit(a", ""]}}})
    chat = await agent(allowed_tools=["Read:*", "WebSearch"])
    assert [str(rule) for rule in chat.project.settings.allow] == ["Bash(make *)", "WebSearch"]
    assert "skipped 'Bash:*', 'Edit(a', ''" in chat.shown[0].text and "'Read:*'" in chat.shown[1].text


@pytest.mark.parametrize("kind", ["deny", "ask"])
async def test_a_malformed_guard_still_stops_the_start(agent, home, kind):
    put(home, {SETTINGS: {"permissions": {"allow": ["Read:*"], kind: ["Bash:*"]}}})
    with pytest.raises(ValueError, match=rf"{kind}.0: 'Bash:\*' is not a rule"):
        await agent()


@pytest.mark.parametrize("written", ["Bash (git status)", "Bash(echo Edit", "Bash ls)"])
def test_a_piece_of_a_broken_rule_grants_nothing(written):
    assert parse_allowed(written) == ([], [written])


async def test_a_commands_model_lasts_for_one_prompt(agent, mock_model, root):
    put(root, {".claude/commands/deep.md": markdown(model="opus"), "a": "x"})
    chat = await agent()
    mock_model.script(call("Read", file_path="a"), "one", call("Skill", skill="deep"), "two", "three")
    for line in ("/deep", "use the skill", "again"):
        await said(chat, line)
    opus = "claude-opus-5-6"
    assert models_asked(mock_model) == [opus, opus, SONNET, opus, SONNET]


async def test_a_model_with_too_small_a_window_is_passed_over(agent, mock_model, root, monkeypatch):
    put(root, {".claude/commands/quick.md": markdown(model="claude-tiny")})
    chat = await agent()
    models = chat.project.models
    monkeypatch.setattr(models, "window_of", lambda name: 100 if name else models.window)
    mock_model.script("done")
    await said(chat, "/quick")
    assert models_asked(mock_model) == [SONNET] and "too long for claude-tiny" in chat.shown[-1].text


async def test_a_fork_inherits_its_model_and_runs_its_stop_hook(agent, mock_model, root, home):
    skill = markdown(context="fork", model="inherit", hooks=hooks("Stop", "touch stopped"))
    put(home, {".claude/commands/look.md": skill})
    mock_model.script("report")
    await said(await agent(), "/look")
    assert models_asked(mock_model) == [SONNET] and (root / "stopped").exists()


async def test_an_agents_hooks_guard_it_and_its_children_only(agent, mock_model, root):
    guard = hooks("PreToolUse", "exit 2", **{"if": "Edit(*.txt)"}) | hooks("Stop", "echo x >> stops")
    put(root, {".claude/agents/careful.md": markdown(name="careful", description="d", hooks=guard)})
    chat = await agent("Yes", permission_mode="acceptEdits")
    assert "exit 2" in chat.asked[0].detail
    child, grandchild, main = (call("Write", file_path=f"{name}.txt", content="x") for name in "abc")
    mock_model.script(delegate("careful"), child, delegate("general"), grandchild, "no", "no", main, "done")
    await said(chat, "go")
    assert [path.name for path in root.glob("*.txt")] == ["c.txt"]
    assert (root / "stops").read_text().split() == ["x"]


@pytest.mark.parametrize("hooks_off", [False, True])
async def test_an_agent_never_runs_without_its_guard(agent, mock_model, root, home, hooks_off):
    put(home, {SETTINGS: {"disableAllHooks": hooks_off}})
    guarded = markdown(name="guarded", description="d", hooks=hooks("PreToolUse", "exit 2"))
    watched = markdown(name="watched", description="d", hooks=hooks("Stop", "touch ran", **{"async": True}))
    put(root / ".claude/agents", {"guarded.md": guarded, "watched.md": watched})
    chat = await agent(trust_project=hooks_off)
    mock_model.script(delegate("guarded"), delegate("watched"), "report", "done")
    await said(chat, "go")
    assert "no agent type guarded" in told(chat) and "report" in told(chat)
    assert not chat.project.agent_hooks["watched"] and not (root / "ran").exists()
    assert "hooks guard it" in await said(chat, "/status")


async def test_a_block_of_commands_and_the_projects_folder(agent, mock_model, root, home):
    body = 'In ${CLAUDE_PROJECT_DIR}:\n```!\ncat "${CLAUDE_PROJECT_DIR}/a"\necho $0\n```\n```\nls\n```'
    put(home, {".claude/skills/go/SKILL.md": markdown(body).replace("\n", "\r\n")})
    put(root, {"a": "zebra\n"})
    mock_model.script("done")
    await said(chat := await agent(), '/go "b; touch made"')
    assert f"In {root.as_posix()}:\nzebra\nb; touch made\n```\nls\n```" in told(chat)


@pytest.mark.parametrize("lines", ["ls\n$0", "echo `echo $0`", "# don't\necho $0", "cat <<E\n$0\nE"])
def test_an_argument_cannot_become_code_in_a_block(lines):
    with pytest.raises(ValueError, match=r"\$0"):
        fill(f"```!\n{lines}\n```", "'a;b'", [], {})


@pytest.fixture
def repository(root):
    skill = markdown(
        "Top is ${CLAUDE_PROJECT_DIR}",
        allowed_tools="Edit(app/open/**)",
        disallowed_tools="Read(app/hush.txt)",
        hooks=hooks("UserPromptSubmit", "touch ran"),
    )
    files = {
        ".git/HEAD": "",
        SETTINGS: {"model": "opus"},
        ".claude/skills/ship/SKILL.md": skill,
        ".claude/skills/ship/steps.md": "zebra",
        ".claude/commands/test.md": "Far.",
        ".claude/agents/critic.md": markdown(name="critic", description="d"),
        "app/.claude/commands/test.md": "Near.",
        "app/hush.txt": "hidden",
    }
    put(root, files)
    put(root.parent, {".claude/commands/outside.md": "Not the repository's."})
    return root


async def test_a_subfolder_has_the_repositorys_skills_and_agents(mock_model, repository):
    steps = call("Read", file_path=str(repository / ".claude/skills/ship/steps.md"))
    write = call("Write", file_path="open/a", content="x")
    mock_model.script(steps, call("Read", file_path="hush.txt"), write, "done")
    async with open_chat(Options(repository / "app", trust_project=True)) as chat:
        assert chat.commands()["test"] == "Near." and "outside" not in chat.commands()
        assert "critic" in await said(chat, "/agents")
        await said(chat, "/ship")
        assert f"Top is {repository.as_posix()}\n" in told(chat)
        assert "zebra" in told(chat) and "deny rule" in told(chat)
        assert f"model: only for a start in {repository}" in await said(chat, "/status")
    assert (repository / "ran").exists() and (repository / "app/open/a").exists()


async def test_a_subfolder_needs_the_same_trust_and_bare_takes_nothing(mock_model, repository):
    async with open_chat(Options(repository / "app")) as chat:
        assert "untrusted project" in await said(chat, "/ship")
    async with open_chat(Options(repository / "app", bare=True)) as chat:
        assert not chat.project.skills and "All that was found is used." in await said(chat, "/status")
