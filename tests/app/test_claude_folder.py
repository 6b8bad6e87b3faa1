"""Settings that were written for Claude Code."""

import pytest

from minicoder.chat import open_chat
from minicoder.options import Options, options_from, parser
from mock_model.script import call
from tests.support import put, said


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
