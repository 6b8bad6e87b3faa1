"""A reply that does nothing is never a success."""

import json
import subprocess
import sys

import pytest

from mock_model.script import call
from tests.support import collect, put, told

BARE = '{"name": "Read", "arguments": {"file_path": "a.txt"}}'
WRITTEN = f"<tool_call>\n{BARE}\n</tool_call>"
MODELS = {"messages": "claude-sonnet-5-6", "responses": "gpt-6.2-sol", "chat": "gpt-6-sol"}


@pytest.mark.parametrize("protocol", MODELS)
async def test_a_reply_with_no_words_is_asked_for_again(agent, mock_model, protocol):
    """The mock adds reasoning to it, except over Chat Completions."""
    mock_model.script([], "Here it is.")
    chat = await agent(model=MODELS[protocol], protocol=protocol)
    assert (await collect(chat.send("Hello")))[-1].reason == "finished"
    assert [each.status for each in mock_model.exchanges] == [200, 200]
    assert [each["role"] for each in mock_model.exchanges[1].request["messages"]] == ["user"]
    assert "neither an answer nor a tool call" in told(chat)


@pytest.mark.parametrize(
    "reply",
    [
        [],
        "<think>I should read it.</think>\n",
        WRITTEN,
        BARE,
        f"I will read `a.txt`. {WRITTEN}",
        f"```py\nx = 1\n```\n{WRITTEN}",
        "<tool_call>\n<function=Read>\n<parameter=file_path>a.txt</parameter>\n</function>",
        '[TOOL_CALLS]Read[ARGS]{"file_path": "a.txt"}',
    ],
)
async def test_four_in_a_row_are_an_error_and_the_chat_goes_on(agent, mock_model, reply):
    mock_model.script(*[reply] * 4, "Hello.")
    chat = await agent()
    stopped = (await collect(chat.send("Read a.txt")))[-1]
    assert stopped.reason == "error" and "after 4 tries" in stopped.detail
    assert (await collect(chat.send("Hello")))[-1].reason == "finished"


@pytest.mark.parametrize(
    "answer",
    [
        f"It looks like this:\n\n```xml\n{WRITTEN}\n```",
        f"~~~\n{WRITTEN}\n~~~",
        f"Like so:\n\n    <tool_call>{BARE}</tool_call>",
        f"It writes `<tool_call>{BARE}</tool_call>`.",
        "The <tool_call> tag opens a call.",
        '{"name": "Ada", "arguments": 3}',
    ],
)
async def test_an_answer_may_quote_a_call(agent, mock_model, answer):
    mock_model.script(answer)
    assert (await collect((await agent()).send("Explain")))[-1].reason == "finished"


async def test_slips_between_real_calls_do_not_add_up(agent, mock_model, root):
    put(root, {"a.txt": "tea"})
    mock_model.script(*[WRITTEN, [], call("Read", file_path="a.txt")] * 3, "It says tea.")
    assert (await collect((await agent()).send("Read a.txt")))[-1].reason == "finished"


async def test_a_sub_agent_fails_aloud_too(agent, mock_model):
    mock_model.script(call("Agent", description="Look", prompt="Read a.txt"), *[WRITTEN] * 4, "It failed.")
    chat = await agent()
    await collect(chat.send("Delegate"))
    assert "The sub-agent stopped early (error). Gave up after 4 tries." in told(chat)


def test_the_command_line_reports_the_failure(mock_model, root):
    mock_model.script([], WRITTEN, [], WRITTEN)
    argv = [sys.executable, "-m", "minicoder", "-p", "Read a.txt", "--output-format", "json"]
    done = subprocess.run(argv, cwd=root, input=b"", capture_output=True)
    result = json.loads(done.stdout)
    assert done.returncode == 1 and result["subtype"] == "error_during_execution"
    assert "written out as text" in result["errors"][0]
