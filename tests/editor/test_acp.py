"""`--acp`, driven by the protocol's own client over a real byte stream."""

import asyncio
import base64
import io
import json
import os
import socket
import sys
from contextlib import AsyncExitStack

import acp
import PIL.Image
import pytest
from acp import RequestError, schema

from minicoder.acp.agent import serve
from minicoder.options import Options
from mock_model.script import call
from tests.mcp.peers import RATES
from tests.support import put

READ = call("Read", file_path="a.txt")
EDIT = call("Edit", file_path="a.txt", old_string="two", new_string="2")
HOOK = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo > ran"}]}]}}


class Editor:
    """It picks the option with each of these names in turn, and with none left it never answers."""

    def __init__(self, *answers):
        self.answers = list(answers)
        self.updates = []
        self.asked = []
        self.waiting = asyncio.Event()

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, session_id, tool_call, options, **_):
        self.asked.append((tool_call, options))
        if not self.answers:
            self.waiting.set()
            await asyncio.Event().wait()
        name = self.answers.pop(0)
        [chosen] = [option for option in options if option.name == name]
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(option_id=chosen.option_id))

    async def start(self, root, servers=()):
        self.session = await self.agent.new_session(cwd=str(root), mcp_servers=list(servers))
        self.id = self.session.session_id

    async def say(self, *parts):
        blocks = [schema.TextContentBlock(text=part) if isinstance(part, str) else part for part in parts]
        return (await self.agent.prompt(session_id=self.id, prompt=blocks)).stop_reason

    def seen(self, kind):
        return [update for update in self.updates if update.session_update == kind]

    def text(self, kind="agent_message_chunk"):
        return "".join(update.content.text for update in self.seen(kind))

    def endings(self):
        """The last status of each call, by its title."""
        titles = {update.tool_call_id: update.title for update in self.seen("tool_call")}
        return {titles[update.tool_call_id]: update.status for update in self.seen("tool_call_update")}


@pytest.fixture
async def editor(root, mock_model):
    async with AsyncExitStack() as stack:

        async def connect(*answers, start=True, **options):
            ours, theirs = socket.socketpair()
            agent_reader, agent_writer = await asyncio.open_connection(sock=theirs)
            serving = asyncio.create_task(serve(Options(root, **options), agent_reader, agent_writer))
            reader, writer = await asyncio.open_connection(sock=ours)
            made = Editor(*answers)
            made.agent = acp.connect_to_agent(made, writer, reader)

            async def leave():
                await made.agent.close()
                writer.close()
                await serving
                agent_writer.close()

            made.leave = leave
            stack.push_async_callback(leave)
            await made.agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
            if start:
                await made.start(root)
            return made

        put(root, {"a.txt": "one\ntwo\n"})
        yield connect


def recording(requests, reply):
    def think(request):
        requests.append(json.dumps(request["messages"]))
        return reply

    return think


async def test_an_edit_is_approved_on_its_own_call_and_shown_as_a_diff(editor, mock_model, root):
    mock_model.script(READ, EDIT, call("Write", file_path="b.txt", content="new\n"), "Done.")
    client = await editor("Yes", "No")
    assert await client.say("go") == "end_turn"

    (edit, options), (write, _) = client.asked
    assert edit.tool_call_id == client.seen("tool_call")[1].tool_call_id
    assert [option.kind for option in options] == ["allow_once", "allow_always", "reject_once"]
    diff = edit.content[-1]
    assert (diff.path, diff.old_text, diff.new_text) == (str(root / "a.txt"), "one\ntwo\n", "one\n2\n")
    assert [diff] in [update.content for update in client.seen("tool_call_update")]
    assert (write.content[-1].old_text, write.content[-1].new_text) == (None, "new\n")
    assert client.endings() == {
        "Read(a.txt)": "completed",
        "Edit(a.txt)": "completed",
        "Write(b.txt)": "failed",
    }
    assert (root / "a.txt").read_text() == "one\n2\n"
    assert not (root / "b.txt").exists()
    assert "Let me work out" in client.text("agent_thought_chunk")
    assert client.text() == "Done."
    assert 0 < client.seen("usage_update")[-1].used < client.seen("usage_update")[-1].size


async def test_a_command_to_approve_stays_text(editor, mock_model):
    line = "touch x # ```\n@@ -1 +1 @@\n\u202e"
    mock_model.script(call("Bash", command=line), "Done.")
    client = await editor("No")
    await client.say("go")
    assert client.asked[0][0].content[-1].content.text == "````\ntouch x # ```\n@@ -1 +1 @@\n\\u202e\n````"


async def test_cancel_during_a_question_runs_nothing_and_the_session_goes_on(editor, mock_model, root):
    mock_model.script(call("Bash", command="touch made"), "Still here.")
    client = await editor()
    running = asyncio.create_task(client.say("go"))
    await client.waiting.wait()
    await client.agent.cancel(session_id=client.id)
    assert await running == "cancelled"
    assert client.endings() == {"Bash(touch made)": "failed"}
    assert await client.say("again") == "end_turn"
    assert client.text() == "Still here."
    assert not (root / "made").exists()


async def test_modes_go_both_ways_and_the_list_is_a_plan(editor, mock_model, home):
    put(home, {".claude/settings.json": {"permissions": {"disableBypassPermissionsMode": "disable"}}})
    todos = [{"content": "Edit", "status": "in_progress"}, {"content": "Test", "status": "pending"}]
    mock_model.script(call("ExitPlanMode", plan="# Plan"), call("TodoWrite", todos=todos), READ, EDIT, "Ok.")
    client = await editor("Accept, and edit freely")
    assert "bypassPermissions" not in [mode.id for mode in client.session.modes.available_modes]
    for mode, why in [("bypassPermissions", "rule out"), ("bold", "The modes are")]:
        with pytest.raises(RequestError, match=why):
            await client.agent.set_session_mode(session_id=client.id, mode_id=mode)
    await client.agent.set_session_mode(session_id=client.id, mode_id="plan")
    await client.say("go")
    assert client.asked[0][0].tool_call_id == client.seen("tool_call")[0].tool_call_id
    assert [update.current_mode_id for update in client.seen("current_mode_update")] == ["acceptEdits"]
    [plan] = client.seen("plan")
    assert [{"content": entry.content, "status": entry.status} for entry in plan.entries] == todos
    assert client.endings()["Edit(a.txt)"] == "completed"


async def test_commands(editor, mock_model, root):
    mock_model.script("A picture.")
    put(root, {".claude/commands/ship.md": "Ship it."})
    client = await editor()
    await client.say("/cost")
    names = {command.name for command in client.seen("available_commands_update")[0].available_commands}
    assert names & {"ship", "compact", "clear", "resume", "exit"} == {"ship", "compact"}
    assert "Total: 0 tokens" in client.text()
    for line, why in [("/clear", "thread in your editor"), ("/cots", "Did you mean /cost"), (" ", "empty")]:
        with pytest.raises(RequestError, match=why):
            await client.say(line)
    await client.say("!touch made")
    assert not (root / "made").exists()


async def test_an_earlier_session_is_listed_retold_and_continued(editor, mock_model, root):
    requests = []
    todo = call("TodoWrite", todos=[{"content": "Read", "status": "completed"}])
    mock_model.script(READ, todo, "It counts.", recording(requests, "Yes."))
    first = await editor()
    await first.say("What is in it?")
    await first.leave()

    client = await editor(start=False)
    [listed] = (await client.agent.list_sessions(cwd=str(root))).sessions
    assert (listed.session_id, listed.title) == (first.id, "What is in it?")
    with pytest.raises(RequestError, match="no conversation"):
        await client.agent.load_session(cwd=str(root), session_id=first.id[:8], mcp_servers=[])
    for _ in range(2):  # the second time, it is already open
        client.updates.clear()
        await client.agent.load_session(cwd=str(root), session_id=first.id, mcp_servers=[])
    client.id = first.id
    await client.say("Sure?")
    assert (client.text("user_message_chunk"), client.text()) == ("What is in it?", "It counts.Yes.")
    assert client.endings() == first.endings()
    assert client.seen("plan") == first.seen("plan")
    assert "It counts." in requests[0]


async def test_attachments_reach_the_model_unless_a_rule_denies_them(editor, mock_model, root):
    requests = []
    mock_model.script(recording(requests, "Seen."))
    PIL.Image.new("RGB", (4, 4)).save(file := io.BytesIO(), "PNG")
    client = await editor(disallowed_tools=["Read(secret.txt)"])

    def embedded(name, words):
        resource = schema.TextResourceContents(uri=(root / name).as_uri(), text=words)
        return schema.EmbeddedResourceContentBlock(resource=resource)

    for part, why in [
        (schema.ImageContentBlock(data="AAAA", mime_type="image/png"), "cannot be read"),
        (schema.AudioContentBlock(data="AAAA", mime_type="audio/wav"), "not audio"),
        (embedded("big.txt", "x" * 3_000_000), "attach a part"),
    ]:
        with pytest.raises(RequestError, match=why):
            await client.say("look", part)
    await client.say("/cost", embedded("b.txt", "for a command"))
    await client.say(
        "Compare",
        schema.ResourceContentBlock(name="a.txt", uri=(root / "a.txt").as_uri() + "#L2:2"),
        embedded("b.txt", "not yet saved"),
        embedded("secret.txt", "hunter2"),
        schema.ImageContentBlock(data=base64.b64encode(file.getvalue()).decode(), mime_type="image/png"),
    )
    [request] = requests
    assert all(words in request for words in ("\\ttwo", "not yet saved", "image/png"))
    assert not any(words in request for words in ("\\tone", "hunter2", "for a command"))
    assert "a deny rule covers it" in client.text()


@pytest.mark.parametrize("answer", ["Yes", "No"])
async def test_trust_is_asked_for_at_the_first_prompt(editor, mock_model, root, home, answer):
    mock_model.script("Hello.")
    put(root, {".claude/settings.json": HOOK})
    client = await editor(answer)
    await client.agent.set_session_mode(session_id=client.id, mode_id="plan")
    assert not client.asked
    await client.say("hi")
    assert "trust" in client.asked[0][0].title
    assert not list(home.rglob("trusted.json"))
    assert (root / "ran").exists() == (answer == "Yes")
    assert client.seen("available_commands_update")
    await client.say("/permissions")
    assert "Permission mode: plan" in client.text()


async def test_leaving_with_trust_unanswered_starts_nothing(editor, root):
    put(root, {".claude/settings.json": HOOK})
    client = await editor()
    running = asyncio.create_task(client.say("hi"))
    await client.waiting.wait()
    await client.leave()
    with pytest.raises(ConnectionError):
        await running
    assert not (root / "ran").exists()


async def test_the_editors_servers_give_tools(editor, mock_model, root):
    client = await editor(start=False)
    await client.start(
        root, [schema.McpServerStdio(name="rates", command=RATES.command, args=RATES.args, env=[])]
    )
    await client.say("/mcp")
    assert "rates: connected" in client.text()


async def test_a_turn_waits_for_its_background_agents(editor, mock_model):
    def think(request):
        if "Agent" in [tool["name"] for tool in request["tools"]] and "Task t1" in str(request["messages"]):
            return "It has reported."
        if "Agent" not in str(request["messages"]):
            return "Found it." if len(request["messages"]) > 1 else READ
        return "Waiting."

    start = call("Agent", description="scout", prompt="look", run_in_background=True)
    mock_model.script(start, *[think] * 4)
    client = await editor()
    await client.say("go")
    assert client.text().endswith("It has reported.")
    assert "Found it." not in client.text()
    assert client.endings()["[scout] Read(a.txt)"] == "completed"


async def test_sessions_share_a_folder_and_its_variables(editor, root, home):
    put(home, {".claude/settings.json": {"env": {"FROM_SETTINGS": "1"}}})
    client = await editor()
    first = client.id
    await client.start(root)
    with pytest.raises(RequestError, match="Start another"):
        await client.start(home)
    await client.agent.close_session(session_id=first)
    assert os.environ["FROM_SETTINGS"] == "1"
    await client.agent.close_session(session_id=client.id)
    assert "FROM_SETTINGS" not in os.environ
    with pytest.raises(RequestError, match="not open"):
        await client.say("hi")


async def test_errors_say_their_cause(editor, mock_model, root, monkeypatch):
    mock_model.script(READ)
    client = await editor(max_turns=1)
    assert await client.say("go") == "max_turn_requests"
    with pytest.raises(RequestError, match="script has run out"):
        await client.say("go on")
    with pytest.raises(RequestError, match="absolute path"):
        await client.start("here")
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name)
    with pytest.raises(RequestError, match=r"ANTHROPIC_API_KEY.*--mock"):
        await client.start(root)
    put(root, {".claude/settings.json": "{oops"})
    with pytest.raises(RequestError, match=r"settings\.json"):
        await client.start(root)
    assert not client.asked


# A careless library, as the agent might load: it prints, and starts a child that inherits all it can.
CARELESS = """
import subprocess, sys
from minicoder import cli
from minicoder.acp.view import View

def start(*arguments, usual=View.start):
    if sys.platform != "win32":
        print("noise", flush=True)
    subprocess.run([sys.executable, "-S", "-c", "import sys; print('noise', sys.stdin.read())"], timeout=60)
    usual(*arguments)

View.start = start
sys.exit(cli.main())
"""


async def test_the_real_command_keeps_its_streams_to_itself(mock_model, root, capfd):
    put(root, {"a.txt": "one\n"})
    mock_model.script(READ, "Done.")
    client = Editor()
    source = os.pathsep.join(path for path in sys.path if path)
    async with acp.spawn_agent_process(
        client,
        *(sys.executable, "-c", CARELESS, "--acp"),
        env={**os.environ, "PYTHONPATH": source},
        transport_kwargs={"stderr": None},
    ) as (client.agent, process):
        await client.agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        await client.start(root)
        assert await client.say("go") == "end_turn"
        process.stdin.close()
        assert await process.wait() == 0
    assert client.text() == "Done."
    assert set(capfd.readouterr().err.split()) == {"noise"}
