"""Settings that were written for Claude Code."""

import pytest

from minicoder.chat import open_chat
from minicoder.options import Options, options_from, parser
from mock_model.script import call
from tests.support import collect, put, said


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("opus", "claude-opus-5-6"),
        ("opusplan", "claude-opus-5-6"),
        ("sonnet[1m]", "claude-sonnet-5-6"),
        ("claude-opus-5-6[1m]", "claude-opus-5-6"),
        ("default", "claude-sonnet-5-6"),
    ],
)
async def test_each_way_to_name_a_model(agent, mock_model, home, written, meant):
    unknown = {"statusLine": {"type": "command"}, "hooks": {"Notification": [{"hooks": []}]}}
    put(home, {".claude/settings.json": {"model": written, **unknown}})
    await said(await agent(), "Hello")
    assert mock_model.exchanges[0].body["model"] == meant


async def test_claude_models_give_way_when_the_only_key_is_another_makers(
    agent, mock_model, home, monkeypatch
):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    critic = "---\nname: critic\ndescription: d\nmodel: claude-opus-5-6\n---\n"
    put(home, {".claude/settings.json": {"model": "opus"}, ".claude/agents/critic.md": critic})
    mock_model.script(call("Agent", description="d", prompt="p", subagent_type="critic"), "report", "done")
    await said(chat := await agent(), "go")
    assert [each.body["model"] for each in mock_model.exchanges] == ["gpt-6.2-sol"] * 3
    assert "Passed over opus" in chat.shown[0].text


def test_manual_is_the_default_mode():
    assert options_from(parser().parse_args(["--permission-mode", "manual"])).permission_mode == "default"


@pytest.mark.parametrize("rule", ["./app/hush.txt", "/app/hush.txt", "app/*.txt", "hush.txt", "./app/**"])
async def test_a_subfolder_keeps_the_repositorys_deny_rules(mock_model, root, rule):
    rules = {"deny": [f"Read({rule})", "Bash(touch *)"]}
    put(root, {".git/HEAD": "", "app/hush.txt": "hidden", ".claude/settings.json": {"permissions": rules}})
    async with open_chat(Options(root / "app", permission_mode="bypassPermissions")) as chat:
        assert "deny rule" in (await chat.conversation.use("Read", file_path="hush.txt")).text
        assert "deny rule" in (await chat.conversation.use("Bash", command="touch x")).text


async def test_a_missing_extra_folder_stops_the_start(agent, root):
    with pytest.raises(ValueError, match="nowhere is not a folder"):
        await agent(add_dir=[root / "nowhere"])


async def test_the_mock_sends_nothing_to_an_embeddings_server(agent, root, home, site):
    put(home, {".claude/settings.json": {"embeddings": {"url": site.url, "model": "m"}}})
    put(root, {".minicoder/memory/kettle.md": "The kettle is blue."})
    assert "blue" in await said(await agent(mock=True), "What colour is the kettle?") and not site.seen


@pytest.mark.parametrize("ruled", ["general", "general-purpose"])
@pytest.mark.parametrize("asked", ["general", "general-purpose"])
async def test_the_general_agent_is_denied_by_either_name(agent, ruled, asked):
    chat = await agent(disallowed_tools=[f"Task({ruled})"])
    result = await chat.conversation.use("Agent", description="d", prompt="p", subagent_type=asked)
    assert "deny rule" in result.text


async def test_a_hook_matches_a_built_in_agent_by_its_usual_name(agent, root, home):
    hook = {"matcher": "Explore", "hooks": [{"type": "command", "command": "touch ran"}]}
    put(home, {".claude/settings.json": {"hooks": {"SubagentStop": [hook]}}})
    await (await agent()).conversation.use("Agent", description="d", prompt="p", subagent_type="Explore")
    assert (root / "ran").exists()


async def test_settings_can_rule_out_bypassing(agent, home):
    put(home, {".claude/settings.json": {"permissions": {"disableBypassPermissionsMode": "disable"}}})
    with pytest.raises(ValueError, match="rule out"):
        await agent(permission_mode="bypassPermissions")
    assert "rule out" in await said(chat := await agent(), "/permissions bypassPermissions")
    assert chat.project.policy.mode == "default"


async def test_settings_that_insist_on_a_sandbox_get_one_or_no_start(agent, home, monkeypatch):
    put(home, {".claude/settings.json": {"sandbox": {"enabled": True, "failIfUnavailable": True}}})
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ValueError, match="needs bubblewrap"):
        await agent()


async def test_a_server_that_any_settings_file_disables_is_not_started(agent, root, home):
    put(home, {".claude/settings.json": {"disabledMcpjsonServers": ["a"]}})
    put(root, {".claude/settings.local.json": {"disabledMcpjsonServers": ["b"]}})
    put(root, {".mcp.json": {"mcpServers": {name: {"command": "true"} for name in "ab"}}})
    assert not (await agent(trust_project=True)).project.servers.links


async def test_flags_as_scripts_write_them(agent):
    words = ["--tools", "Task,Bash", "--settings", '{"model": "opus"}', "--dangerously-skip-permissions"]
    options = options_from(parser().parse_args([*words, "--mcp-config", '{"mcpServers": {}}']))
    chat = await agent(**{name: value for name, value in vars(options).items() if name != "root"})
    assert {tool.name for tool in chat.conversation.tools} == {"Agent", "Bash"}
    assert (chat.status().model, chat.status().mode) == ("claude-opus-5-6", "bypassPermissions")


async def test_a_command_may_have_a_dot_and_attach_a_file_and_a_clash_is_named(agent, mock_model, root):
    put(root, {".claude/commands/kit.plan.md": "Sum up @$0", ".claude/commands/plan.md": "x", "a": "zebra"})
    await said(chat := await agent(), "/kit.plan a")
    assert b"zebra" in mock_model.exchanges[0].raw
    assert (await said(chat, "/skills")).count("is built in") == 1


async def test_piped_text_and_a_commands_output_attach_nothing(agent, mock_model, root):
    files = {"a": "aardvark", "b": "baboon", "c": "cheetah", "list": "@b"}
    put(root, {".claude/commands/sum.md": "Sum up @a and !`cat list`", **files})
    await collect((await agent()).send("/sum", piped="@c"))
    sent = mock_model.exchanges[0].raw
    assert b"aardvark" in sent and b"@b" in sent and b"baboon" not in sent and b"cheetah" not in sent
