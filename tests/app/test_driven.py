"""stream-json in both directions, in the very shapes that claude-agent-sdk 0.2.205 sends and reads."""

import base64
import io
import json
import queue
from contextlib import redirect_stdout

import pytest
from PIL import Image

from minicoder.cli import clash_in
from minicoder.driven import serve
from minicoder.full.scripting.channel import Channel
from minicoder.options import parser
from minicoder.output import Output
from mock_model.script import call
from tests.support import put

SDK = ["--output-format", "stream-json", "--verbose", "--system-prompt=", "--input-format", "stream-json"]
APPROVING = "--permission-prompt-tool=stdio"
WRITE = call("Write", file_path="a", content="x")
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


def user(content, **more):
    return {"type": "user", "session_id": "", "message": {"role": "user", "content": content}, **more}


def control(subtype, **fields):
    return {"type": "control_request", "request_id": subtype, "request": {"subtype": subtype, **fields}}


def hooked(event, **more):
    return control("initialize", hooks={event: [{"matcher": "Write", "hookCallbackIds": ["hook_0"], **more}]})


class Program(io.TextIOBase):
    """Stands in for standard output. It answers our requests, and ends our input after the last result."""

    def __init__(self, messages, answer):
        self.answer = answer
        self.lines = []
        self.error = ""
        self.input = queue.SimpleQueue()
        self.unanswered = sum(isinstance(each, dict) and each["type"] == "user" for each in messages)
        for message in messages:
            self.send(message)
        if not answer:
            self.input.put(None)

    def send(self, message):
        self.input.put(message if isinstance(message, str) else json.dumps(message))

    def write(self, written):
        if not written.strip():
            return
        line = json.loads(written)
        self.lines.append(line)
        if line["type"] == "control_request" and self.answer:
            self.respond(line)
        if line["type"] == "result":
            self.unanswered -= 1
            if not self.unanswered:
                self.input.put(None)

    def respond(self, line):
        answer = self.answer(line["request"])
        if answer == "interrupt":
            self.send(control("interrupt"))
            return
        response = {"subtype": "success", "response": answer}
        if isinstance(answer, Exception):
            response = {"subtype": "error", "error": str(answer)}
        self.send({"type": "control_response", "response": {**response, "request_id": line["request_id"]}})

    def of(self, kind):
        return [line for line in self.lines if line["type"] == kind]

    def responses(self):
        return [line["response"] for line in self.of("control_response")]


@pytest.fixture
def drive(root, mock_model, monkeypatch):
    monkeypatch.chdir(root)

    async def drive(*messages, flags=(), answer=None):
        arguments = parser().parse_args([*SDK, *flags])
        program = Program(messages, answer)
        with redirect_stdout(program):
            try:
                await serve(
                    arguments, Output(arguments), Channel(iter(program.input.get, None)), lambda: None
                )
            except ValueError as error:
                program.error = str(error)
        program.input.put(None)
        return program

    return drive


async def test_each_prompt_gets_its_own_result_in_one_conversation(drive, mock_model, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SDK_READS_SESSION_STATE", "1")
    mock_model.script(WRITE, "one", "two")
    program = await drive(control("initialize", hooks=None), user("a"), user([{"type": "text", "text": "b"}]))
    first, second = program.of("result")
    assert (first["result"], first["num_turns"], len(first["permission_denials"])) == ("one", 2, 1)
    assert (second["result"], second["num_turns"], second["permission_denials"]) == ("two", 1, [])
    assert first["session_id"] == second["session_id"] and program.responses()[0]["subtype"] == "success"
    assert b"You are Minicoder" not in mock_model.exchanges[0].raw and b"one" in mock_model.exchanges[-1].raw
    assert next(line["state"] for line in program.lines if "state" in line) == "running"


async def test_the_pieces_of_a_reply_add_up_to_it(drive, mock_model):
    mock_model.script(["looking now", call("Glob", pattern="*")], "done")
    program = await drive(user("go"), flags=["--include-partial-messages"])
    events = [line["event"] for line in program.of("stream_event")]
    events = events[: events.index({"type": "message_stop"})]
    reply = program.of("assistant")[0]["message"]
    starts = [event["content_block"]["type"] for event in events if event["type"] == "content_block_start"]
    deltas = [event["delta"] for event in events if event["type"] == "content_block_delta"]
    assert events[0]["message"]["id"] == reply["id"] and starts[-2:] == ["text", "tool_use"]
    assert sum(event["type"] == "content_block_stop" for event in events) == len(starts)
    assert "".join(delta.get("text", "") for delta in deltas) == "looking now"
    assert json.loads(deltas[-1]["partial_json"]) == {"pattern": "*"}
    assert events[-1]["delta"]["stop_reason"] == "tool_use"


@pytest.mark.parametrize(
    ("answer", "saved"),
    [
        ({"behavior": "allow", "updatedInput": {"file_path": "a", "content": "changed"}}, "changed"),
        ({"behavior": "deny", "message": "no"}, None),
        ({"behavior": "allow", "updatedPermissions": [{"type": "setMode", "mode": "plan"}]}, None),
        ({}, None),
        (ValueError("it broke"), None),
    ],
)
async def test_only_a_plain_yes_approves_a_call(drive, mock_model, root, answer, saved):
    mock_model.script(WRITE, "done")
    program = await drive(user("go"), flags=[APPROVING], answer=lambda _: answer)
    [request] = [line["request"] for line in program.of("control_request")]
    assert (request["subtype"], request["tool_name"]) == ("can_use_tool", "Write")
    assert [path.read_text() for path in root.iterdir()] == ([saved] if saved else [])


DENY = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}}


@pytest.mark.parametrize(
    ("more", "answer", "runs"),
    [
        ({}, lambda _: {}, True),
        ({}, lambda _: DENY, False),
        ({}, lambda _: ValueError("it broke"), True),
        ({"onFailure": "block"}, lambda _: ValueError("it broke"), False),
        ({}, None, False),  # the input has ended
    ],
)
async def test_a_programs_hook_guards_a_call(drive, mock_model, root, more, answer, runs):
    mock_model.script(WRITE, "done")
    await drive(hooked("PreToolUse", **more), user("go"), flags=["--allowedTools=Read,Write"], answer=answer)
    assert (root / "a").exists() == runs


@pytest.mark.parametrize(
    ("greeting", "flags", "named"),
    [
        (hooked("SubagentStart"), [], "SubagentStart"),
        (hooked("PreToolUse"), ["--settings", '{"disableAllHooks": true}'], "disableAllHooks"),
        (control("initialize", skills=[]), [], "skills"),
        (control("initialize", agents={"a": {"description": "", "prompt": "", "skills": []}}), [], "skills"),
        (control("initialize"), ["--session-id=7"], "not a UUID"),
        (control("initialize"), ["--setting-sources=local"], "local"),
        (control("initialize"), ["--json-schema", '{"type": "thing"}'], "--json-schema"),
        (control("initialize"), ["--json-schema", '{"items": {"$ref": "#/$defs/gone"}}'], "gone"),
        (control("initialize"), ["--json-schema", '{"$ref": "other.json"}'], "other.json"),
    ],
)
async def test_what_cannot_be_honoured_is_refused_before_any_request(
    drive, mock_model, greeting, flags, named
):
    program = await drive(greeting, user("go"), flags=flags)
    assert named in program.error == program.responses()[0]["error"] and not mock_model.exchanges


async def test_an_interrupt_ends_one_prompt_and_the_next_is_answered(drive, mock_model, root):
    mock_model.script(WRITE, "next")
    program = await drive(user("a"), user("b"), flags=[APPROVING], answer=lambda _: "interrupt")
    assert [result["subtype"] for result in program.of("result")] == ["error_during_execution", "success"]
    assert program.of("control_cancel_request") and not (root / "a").exists()


async def test_control_requests_change_the_mode_and_the_model_or_are_refused(drive, mock_model, root):
    mock_model.script(WRITE, "done")
    program = await drive(
        control("set_permission_mode", mode="acceptEdits"),
        control("set_model", model="opus"),
        control("set_permission_mode", mode="bubble"),
        control("rewind_files", user_message_id="x"),
        user("go"),
    )
    assert [each["subtype"] for each in program.responses()] == ["success", "success", "error", "error"]
    assert (root / "a").exists() and mock_model.exchanges[0].body["model"] == "claude-opus-5-6"


@pytest.mark.parametrize("bad", ["hello", "[1]", '{"type": "user"}'])
async def test_a_bad_line_ends_the_input_once_the_earlier_ones_are_answered(drive, mock_model, bad):
    mock_model.script("one")
    program = await drive("\n", user("a"), bad, user("b"))
    assert [result["result"] for result in program.of("result")] == ["one"] and "Line 3" in program.error


async def test_pictures_go_with_a_prompt_and_composed_text_is_no_command(drive, mock_model, root):
    file = io.BytesIO()
    Image.new("RGB", (4, 4)).save(file, "png")
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(file.getvalue()).decode()}
    mock_model.script("seen", "read")
    program = await drive(
        user([{"type": "text", "text": "look"}, {"type": "image", "source": source}]),
        user([{"type": "image", "source": {**source, "data": "AAAA"}}]),
        user("/export made", client_composed=True),
    )
    assert [result.get("result") for result in program.of("result")] == ["seen", None, "read"]
    assert b'"image"' in mock_model.exchanges[0].raw and not (root / "made").exists()


async def test_a_programs_own_server_and_agent_are_used(drive, mock_model):
    results = {
        "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}},
        "tools/list": {"tools": [{"name": "add", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "forty-two"}]},
    }
    mock_model.script(
        call("Agent", description="d", prompt="p", subagent_type="adder"),
        call("mcp__calc__add"),
        "42",
        "done",
    )
    adder = {"description": "adds", "prompt": "You only add.", "tools": ["mcp__calc__add"]}
    servers = json.dumps({"mcpServers": {"calc": {"type": "sdk", "name": "calc"}}})
    await drive(
        control("initialize", agents={"adder": adder}),
        user("go"),
        flags=["--mcp-config", servers, "--allowedTools=mcp__calc__add"],
        answer=lambda request: {"mcp_response": {"result": results.get(request["message"]["method"], {})}},
    )
    child = mock_model.exchanges[2]
    assert b"forty-two" in child.raw and b"You only add." in child.raw
    assert [tool["name"] for tool in child.body["tools"]] == ["mcp__calc__add"]


@pytest.mark.parametrize("sources", ["", "user", "project", "project,local", "user,project,local"])
async def test_setting_sources_leave_out_all_of_the_others(drive, mock_model, root, home, sources):
    tools = {"user": "Glob", "project": "Grep", "local": "WebFetch"}
    denying = {source: json.dumps({"permissions": {"deny": [tool]}}) for source, tool in tools.items()}
    put(home, {".claude/settings.json": denying["user"], ".claude/CLAUDE.md": "user-rule"})
    put(home, {".claude/commands/user.md": "x"})
    put(root, {".claude/settings.json": denying["project"], "CLAUDE.md": "project-rule"})
    put(root, {".claude/settings.local.json": denying["local"], "CLAUDE.local.md": "local-rule"})
    mock_model.script("done")
    program = await drive(user("go"), flags=[f"--setting-sources={sources}"])
    [init] = program.of("system")
    for source, tool in tools.items():
        assert (tool not in init["tools"]) == (source in sources)
        assert (f"{source}-rule".encode() in mock_model.exchanges[0].raw) == (source in sources)
    assert ("user" in init["slash_commands"]) == ("user" in sources)


async def test_an_answer_of_the_wrong_shape_is_sent_back_a_few_times(drive, mock_model):
    mock_model.script("It is 7.", '{"n": "7"}', '```json\n{"n": 7}\n```', *['{"n": NaN}'] * 4)
    program = await drive(user("a"), user("b"), user("/cost"), flags=[f"--json-schema={json.dumps(SCHEMA)}"])
    good, bad, command = program.of("result")
    assert good["structured_output"] == {"n": 7} and b"not of type 'integer'" in mock_model.exchanges[2].raw
    assert bad["subtype"] == command["subtype"] == "error_max_structured_output_retries"
    assert "structured_output" not in bad and len(mock_model.exchanges) == 7


async def test_the_turn_limit_counts_those_tries(drive, mock_model):
    mock_model.script("no", "no", "no")
    program = await drive(user("a"), flags=["--json-schema", json.dumps(SCHEMA), "--max-turns=2"])
    assert program.of("result")[0]["subtype"] == "error_max_turns" and len(mock_model.exchanges) == 2


async def test_a_chosen_id_and_role_last_and_are_never_reused(drive, mock_model, root, capsys):
    chosen = "0b9f6a52-6c1d-4f6e-9a55-3f1f6d1c2e77"
    put(root, {"CLAUDE.md": "project-rule"})
    mock_model.script("one", "two")
    program = await drive(user("a"), flags=[f"--session-id={chosen}", "--system-prompt=Be a pirate."])
    system = mock_model.exchanges[0].body["system"][0]["text"]
    assert program.of("result")[0]["session_id"] == chosen
    assert system.startswith("Be a pirate.") and "project-rule" in system
    assert "exists already" in (await drive(user("b"), flags=[f"--session-id={chosen}"])).error
    assert "--fork-session" in (await drive(user("b"), flags=["-c", f"--session-id={chosen}"])).error
    await drive(user("b"), flags=[f"--resume={chosen}", "--system-prompt=Be a poet."])
    assert "keeps its system prompt" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "field", "value"),
    [
        ([], "output_config", {"effort": "xhigh"}),
        (["--model=gpt-6.2-sol"], "reasoning", {"effort": "xhigh", "summary": "auto"}),
        (["--model=qwen", "--protocol=responses"], "reasoning", {"effort": "xhigh"}),
        (["--model=qwen", "--protocol=chat"], "reasoning_effort", "xhigh"),
    ],
)
async def test_effort_is_sent_as_each_protocol_has_it(drive, mock_model, flags, field, value):
    mock_model.script("done")
    program = await drive(user("go"), flags=["--effort=xhigh", *flags])
    assert program.of("result")[0]["result"] == "done" and mock_model.exchanges[-1].body[field] == value


async def test_effort_is_refused_where_tools_rule_it_out(drive):
    program = await drive(user("go"), flags=["--effort=low", "--model=gpt-6-sol", "--protocol=chat"])
    assert "--protocol responses" in program.error


@pytest.mark.parametrize("flags", [["--input-format=stream-json"], ["go", *SDK], [APPROVING]])
def test_options_that_would_have_no_effect_clash(flags):
    assert "stream-json" in clash_in(parser().parse_args(["-p", *flags]))
