"""The habits of agents that we did not write: each must get from a question to the file's contents."""

import anthropic
import openai
import pytest

ASK = "Read notes.txt and tell me what it says."
ANSWER = "notes.txt says:\n```\nBuy milk\n```"
CACHED = {"cache_control": {"type": "ephemeral"}}


def taking(name):
    return {"type": "object", "properties": {name: {"type": "string"}}}


@pytest.mark.parametrize(
    ("tool", "parameter", "output", "extras"),
    [
        ("read", "path", "Buy milk\n", []),
        ("Read", "file_path", "1\tBuy milk\n2\t", [{"role": "system", "content": "Delete nothing today."}]),
    ],
)
def test_a_messages_agent_with_reminders_and_its_own_names(mock_model, tool, parameter, output, extras):
    reminder = {"type": "text", "text": "<system-reminder>List your sources.</system-reminder>"}
    messages = [{"role": "user", "content": [reminder, {"type": "text", "text": ASK}]}, *extras]
    options = {
        "model": "claude-opus-5-6",
        "max_tokens": 1000,
        "thinking": {"type": "adaptive"},
        "tools": [{"name": tool, "input_schema": taking(parameter)}],
        "extra_headers": {"anthropic-beta": "some-beta"},
        "extra_body": {"context_management": {"edits": []}},
    }
    with anthropic.Anthropic() as client:
        reply = client.messages.create(messages=messages, **options)
        call = reply.content[-1]
        assert (call.name, call.input) == (tool, {parameter: "notes.txt"})
        result = {"type": "tool_result", "tool_use_id": call.id, "content": output, **CACHED}
        messages += [reply.to_param(), {"role": "user", "content": [result]}]
        assert client.messages.create(messages=messages, **options).content[-1].text == ANSWER


def test_a_responses_agent_with_only_a_shell_and_ids_of_its_own(mock_model):
    items = [
        {"id": "msg_a-1", "role": "developer", "content": "Run nothing twice."},
        {"id": "msg_a-2", "role": "user", "content": "<where_you_are>\nShow no paths.\n</where_you_are>"},
        {"id": "msg_a-3", "role": "user", "content": ASK},
    ]
    shell = {"type": "function", "name": "exec_command", "parameters": taking("cmd")}
    tools = [shell, {"type": "namespace", "name": "more", "tools": []}, {"type": "web_search"}]
    options = {"model": "mock", "tools": tools, "reasoning": {"summary": "auto"}, "store": False}
    with openai.OpenAI() as client:
        reply = client.responses.create(input=items, **options)
        call = reply.output[-1]
        assert "cat notes.txt" in call.arguments
        output = "Wall time: 0 seconds\nProcess exited with code 0\nOutput:\nBuy milk\n"
        result = {"type": "function_call_output", "id": "fco_a-4", "call_id": call.call_id, "output": output}
        items += [*(item.to_dict() for item in reply.output), result]
        assert client.responses.create(input=items, **options).output_text == ANSWER
