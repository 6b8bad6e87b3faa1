"""What other servers refuse, and how they word things: the mock takes on each habit in turn."""

import asyncio
import io
import json
from contextlib import aclosing
from dataclasses import replace

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from minicoder import streaming
from minicoder.compaction.context import Context
from minicoder.events import Again, CallReady, Notice, Reply, Stopped, TextDelta, ThinkingDelta, Usage
from minicoder.full.common.oneshot import consult
from minicoder.full.providers.call_repair import repaired
from minicoder.full.providers.choose import resolve
from minicoder.full.providers.connect import connect
from minicoder.full.providers.schemas import portable
from minicoder.full.providers.think_tags import Splitter, parted
from minicoder.full.providers.windows import Measure, entry_in, is_flat
from minicoder.full.tools.files import file_tools
from minicoder.history import History
from minicoder.messages import text, text_of
from minicoder.model import ModelError, Request
from mock_model.dialects import LISTINGS, OVERFLOWS
from mock_model.gateway import gateway
from mock_model.mock import THOUGHT
from mock_model.script import call
from mock_model.server import serve
from tests.support import collect, only, put, scripted

PROTOCOLS = ["messages", "responses", "chat"]
HELLO = Request("", (), [{"role": "user", "content": [text("Hello")]}])
READ = call("Read", file_path="a.txt")


@pytest.fixture
def run(agent, mock_model, root):
    """One prompt to the full agent, on a server with these habits. It must finish."""
    put(root, {"a.txt": "apple"})

    async def run(*dialects, model="mock", protocol="chat", **options):
        mock_model.mock.dialects = dialects
        run.chat = await agent(model=model, protocol=protocol, **options)
        events = await collect(run.chat.send("Go"))
        assert events[-1] == Stopped("finished")
        return events

    return run


@pytest.fixture
def front(mock_model, monkeypatch):
    """A chapter's own model, with the gateway between it and the mock."""
    connection = connect(resolve("mock", None, "chat"))
    backend = gateway(connection, "mock", listing=connection.window("mock").listing)
    with serve(backend) as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        model = streaming.anthropic_model("mock")
        model.url = server.url
        yield model


def statuses(mock_model):
    return [exchange.status for exchange in mock_model.exchanges]


def joined(kind, events):
    return "".join(event.text for event in only(kind, events))


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_every_default_tool_fits_a_grammar(run, mock_model, protocol):
    mock_model.script("Done.")
    await run("grammar", protocol=protocol)
    assert statuses(mock_model) == [200]
    tools = {tool["name"]: tool["input_schema"] for tool in mock_model.exchanges[0].request["tools"]}
    assert "Agent" in tools and "pattern" in tools["Grep"]["properties"]


@pytest.mark.parametrize("rule", [{"pattern": r"\S"}, {"pattern": r"^\w+$"}, {"maxLength": 5000}])
async def test_a_chapter_gets_past_a_grammar_only_through_the_gateway(front, mock_model, root, rule):
    schema = {"type": "object", "properties": {"a": {"type": "array", "items": {"type": "string", **rule}}}}
    request = replace(HELLO, system="Be brief.", tools=[replace(file_tools(root)[0], schema=schema)])
    mock_model.mock.dialects = ["grammar"]
    mock_model.script("Done.")
    assert joined(TextDelta, await collect(front(request))) == "Done."
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ModelError, match=r"grammar|schema conv"):
        patch.setenv("ANTHROPIC_BASE_URL", mock_model.url)
        await collect(streaming.anthropic_model("mock")(request))


def test_a_pattern_moves_to_the_description_and_data_is_left_alone():
    schema = {"pattern": "^a$", "description": "An id.", "default": {"pattern": "x"}, "maxItems": 9}
    expected = {"description": "An id. Must match ^a$", "default": {"pattern": "x"}, "maxItems": 9}
    assert portable({"$defs": {"pattern": schema}}) == {"$defs": {"pattern": expected}}


async def test_an_unverified_organisation_is_refused_once(run, mock_model):
    mock_model.script(READ, "Done.")
    events = await run("unverified", model="gpt-6.2-sol", protocol="responses")
    assert statuses(mock_model) == [400, 200, 200]
    assert mock_model.exchanges[-1].body["reasoning"] == {"effort": "medium"}
    assert joined(Notice, events).count("no summaries") == 1


@pytest.mark.parametrize(("protocol", "refusals"), [("messages", 3), ("chat", 1)])
async def test_each_refused_option_is_dropped_for_good(run, mock_model, protocol, refusals):
    mock_model.script(READ, "Done.")
    await run("no-extras", model="claude-sonnet-5-6", protocol=protocol)
    assert statuses(mock_model) == [400] * refusals + [200, 200]


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_an_image_does_not_jam_a_text_only_model(run, mock_model, root, protocol):
    picture = io.BytesIO()
    Image.new("RGB", (2, 2)).save(picture, "PNG")
    put(root, {"a.png": picture.getvalue()})
    mock_model.script(call("Read", file_path="a.png"), READ, "Done.")
    events = await run("text-only", protocol=protocol)
    assert statuses(mock_model) == [200, 500, 200, 200]
    assert b"An image was left out" in mock_model.exchanges[-1].raw
    assert "cannot see images" in joined(Notice, events)
    assert '"image"' in json.dumps(run.chat.conversation.history.messages)  # for a later model that can


@pytest.mark.parametrize(("dialects", "protocol"), [((), "messages"), *[((d,), "chat") for d in LISTINGS]])
async def test_the_server_is_asked_for_its_window(run, mock_model, dialects, protocol):
    mock_model.mock.window = 54_321
    mock_model.script(READ, "Done.")
    await run(*dialects, protocol=protocol)
    assert run.chat.status().window == 54_321


@pytest.mark.parametrize("options", [{"model": "claude-sonnet-5-6"}, {"context_window": 50_000}])
async def test_a_window_that_is_known_is_not_asked_for(run, mock_model, options):
    mock_model.script("Done.")
    await run(protocol="messages", **options)
    models = run.chat.project.models
    assert models.connection.window(models.name).asks == 0
    assert models.window == options.get("context_window", 1_000_000)


def test_another_models_window_is_not_taken():
    assert entry_in({"data": [{"id": "other", "context_length": 9}]}, "mine") == {}


async def test_the_gateway_gives_its_providers_window(front, mock_model, reach):
    mock_model.mock.window = 54_321
    mock_model.mock.dialects = ["llama.cpp-window"]
    assert await reach(front.url, "messages", "smol").window("smol").ask() == 54_321


def long_reads(root, count):
    put(root, {f"{n}.txt": f"word {n} and more\n" * 150 for n in range(count)})
    return [call("Read", file_path=f"{n}.txt") for n in range(count)]


def reading(calls):
    """A model that makes these calls in turn, and writes a summary whenever it has no tools."""

    def think(request):
        if request["tools"] and calls:
            return [calls.pop(0)]
        return [text("Done.")]

    return think


async def test_a_silent_cut_becomes_the_window(run, mock_model, root):
    mock_model.mock.window = 6000
    mock_model.mock.think = reading(long_reads(root, 9))
    notices = joined(Notice, await run("silent-cut"))
    assert notices.count("cuts prompts to about 6,000 tokens") == 1 and "Compacted" in notices
    assert run.chat.status().window == 6000
    assert sum(mock_model.exchanges[-1].usage.values()) < 6000


async def test_a_chapter_is_told_of_a_silent_cut(front, mock_model, root, capsys):
    mock_model.mock.window = 1000
    mock_model.mock.dialects = ["silent-cut"]
    mock_model.script("One.", "Two.")
    history = History()
    request = Request("Be brief.", file_tools(root), history.messages)
    with pytest.raises(ModelError, match="prompt is too long: the server would cut it to 1,000"):
        for _ in range(3):
            history.add("user", [text("word " * 1000)])
            history.add("assistant", (await collect(front(request)))[-1].content)
    assert "cuts prompts to about 1,000 tokens" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("size", "tokens", "flat"),
    [
        (17_000, 4000, True),
        (30_000, 3700, True),  # whole messages were dropped
        (17_000, 4200, False),
        (17_000, 3700, False),  # old thinking was dropped
        (30_000, 1200, False),  # only what missed the cache was counted
        (16_000, 4000, False),  # the same request again
    ],
)
def test_what_counts_as_flat(size, tokens, flat):
    assert is_flat(Measure(16_000, 4000, 4000), Measure(size, tokens, max(tokens, 4000))) == flat


@pytest.mark.parametrize("dialect", OVERFLOWS)
async def test_any_wording_of_overflow_compacts(run, mock_model, root, dialect):
    mock_model.mock.window = 6000
    mock_model.mock.think = reading(long_reads(root, 6))
    events = await run(dialect, context_window=100_000)
    assert {"collapsed", "summarised"} & {event.reason for event in only(Again, events)}


@pytest.mark.parametrize("dialect", [*OVERFLOWS, "vllm-window"])
async def test_a_chapter_compacts_on_any_wording_too(front, mock_model, dialect):
    mock_model.mock.window = 500
    mock_model.mock.dialects = [dialect]
    mock_model.script("Done.")
    history = History()
    for role, words in [
        ("user", "Go"),
        ("assistant", "word " * 1000),
        ("user", "On"),
        ("assistant", "Yes"),
        ("user", "On"),
    ]:
        history.add(role, [text(words)])
    model = Context(history, 100_000, scripted("A summary."), lambda: "").wrap(front)
    events = await collect(model(Request("Be brief.", (), history.messages)))
    assert only(Again, events) and joined(TextDelta, events) == "Done."


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_think_tags_are_thinking_and_go_back_as_they_came(run, mock_model, protocol):
    mock_model.script(["Looking.", READ], READ, "Done.")
    events = await run("think-tags", protocol=protocol)
    assert joined(TextDelta, events) == "Looking.Done." and joined(ThinkingDelta, events).count(THOUGHT) == 3
    assert text_of(only(Reply, events)[-1].content) == "Done."
    first, second, third = mock_model.exchanges
    sent_back = [text_of(m["content"]) for m in third.request["messages"] if m["role"] == "assistant"]
    assert sent_back == [text_of(first.content), text_of(second.content)]


@given(st.lists(st.sampled_from(["<think>", "</think>", "<", "</th", "a", "\n"])), st.integers(1, 9))
def test_the_pieces_agree_with_the_whole_wherever_they_split(parts, size):
    words = "".join(parts)
    splitter = Splitter()
    deltas = []
    for start in range(0, len(words), size):
        deltas += splitter.add(words[start : start + size])
    deltas += splitter.flush()
    blocks = parted([text(words)])
    assert joined(TextDelta, deltas) == text_of(blocks)
    assert joined(ThinkingDelta, deltas) == blocks[0].get("thinking", "")


async def test_content_as_typed_parts(run, mock_model):
    mock_model.script("Done.")
    events = await run("typed-parts")
    assert (joined(ThinkingDelta, events), joined(TextDelta, events)) == (THOUGHT, "Done.")


async def test_unsigned_thinking_goes_back(run, mock_model):
    mock_model.script(READ, "Done.")
    await run("unsigned-thinking", protocol="messages")
    back = mock_model.exchanges[1].body["messages"][1]["content"][0]
    assert back == {"type": "thinking", "thinking": THOUGHT, "signature": ""}


async def test_a_call_is_put_right_before_it_is_judged(run, mock_model, root):
    todos = [{"content": "Eat", "status": "pending"}]
    mock_model.script(
        [call("Read", file_path="a.txt", offset=None, limit="5"), call("TodoWrite", todos=json.dumps(todos))],
        call("Edit", file_path="a.txt", old_string="apple", new_string="[1]", replace_all=None),
        "Done.",
    )
    events = await run(permission_mode="acceptEdits")
    ready = [event.call.input for event in only(CallReady, events)]
    assert ready[:2] == [{"file_path": "a.txt", "limit": 5}, {"todos": todos}]
    assert (root / "a.txt").read_text() == "[1]" and "Eat" in run.chat.conversation.todos.text
    assert [block["input"] for block in only(Reply, events)[0].content] == ready[:2]


SCHEMA = {
    "required": ["must"],
    "properties": {
        "must": {"type": "integer"},
        "nullable": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        "either": {"type": ["string", "array"]},
        "anything": {},
        "loop": {"$ref": "#/properties/loop"},
        "rows": {"type": "array", "items": {"$ref": "#/$defs/Row"}},
    },
    "$defs": {"Row": {"type": "object", "properties": {"on": {"type": "boolean"}}}},
}


@pytest.mark.parametrize(
    "written",
    [
        {"must": None, "nullable": None, "anything": None, "loop": None, "unknown": None},
        {"must": "true", "either": "[1]", "anything": "[1]", "rows": '[{"on": tr'},
    ],
)
def test_what_is_allowed_or_would_take_a_guess_is_left(written):
    assert repaired(written, SCHEMA, SCHEMA) == written


def test_slips_inside_slips():
    written = {"rows": json.dumps([{"on": None}, '{"on": "false"}'])}
    assert repaired(written, SCHEMA, SCHEMA) == {"rows": [{}, {"on": False}]}


async def test_claude_is_cached_behind_a_router(run, mock_model):
    mock_model.script(READ, "Done.")
    await run(model="anthropic/claude-sonnet-5.6")
    first, second = (exchange.usage for exchange in mock_model.exchanges)
    assert second["cache_read_input_tokens"] == first["cache_creation_input_tokens"] > 1000
    assert mock_model.exchanges[1].raw.count(b"cache_control") == 2


async def test_a_large_write_is_not_held_back(run, mock_model):
    mock_model.script("Done.")
    await run(model="claude-sonnet-5-6", protocol="messages")
    body = mock_model.exchanges[0].body
    mock_model.mock.dialects = ["buffered-calls"]
    mock_model.script([call("Write", content="x" * 999), call("Read", file_path="x" * 999)])
    pieces = [event["index"] async for event in mock_model.mock(body) if "partial_json" in str(event)]
    assert pieces.count(1) > 10 and pieces.count(2) == 1


async def test_the_gateway_is_not_silent_while_a_call_is_written(monkeypatch):
    async def slow(request):
        await asyncio.Event().wait()
        yield Reply([], "end_turn", Usage())

    monkeypatch.setattr("mock_model.answer.KEEP_ALIVE_SECONDS", 0.01)
    body = {"model": "m", "messages": [{"role": "user", "content": "Go"}], "stream": True}
    with serve(gateway(slow, "m")) as server:
        async with (
            httpx2.AsyncClient(trust_env=False, headers={"x-api-key": "any"}, timeout=60) as client,
            client.stream("POST", f"{server.url}/v1/chat/completions", json=body) as response,
            aclosing(response.aiter_lines()) as lines,
        ):
            assert await anext(lines) == ": waiting"


async def test_a_side_job_has_room_to_think(mock_model, reach):
    mock_model.mock.dialects = ["long-thinking"]
    mock_model.script('{"safe": true}')
    assert await consult(reach(None, "messages"), "Judge.", {}, 60) == {"safe": True}
