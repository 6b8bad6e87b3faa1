"""Streams as compatible servers really send them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minicoder.events import CallReady, TextDelta, Usage
from minicoder.full.common.call_arguments import MALFORMED
from minicoder.full.common.model_errors import is_overflow
from minicoder.full.providers.chat_calls import Calls
from minicoder.full.providers.openai_common import VALID_ID
from minicoder.full.turns.recovery import is_transient
from minicoder.messages import text
from minicoder.model import ModelError, Request
from minicoder.tool import Result
from tests.support import collect, only

USER = {"role": "user", "content": [text("Hello")]}
HELLO = Request("", (), [USER])
A, B = '{"p": "a"}', '{"p": "b"}'


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


def piece(arguments, name=None, **fields):
    return delta(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


def done(**item):
    return {"type": "response.output_item.done", "item": item}


STOP, COMPLETED = delta("stop"), {"type": "response.completed", "response": {}}


async def answer_and_ask_again(model):
    reply = (await collect(model(HELLO)))[-1]
    results = [Result("ok").block(block["id"]) for block in reply.content if block["type"] == "tool_use"]
    later = [
        {"role": "assistant", "content": reply.content},
        {"role": "user", "content": results or [text("On")]},
    ]
    return reply, (await collect(model(Request("", (), json.loads(json.dumps([USER, *later]))))))[-1]


TWO_CALLS = {
    "no index": [piece(A, "f", id="x"), piece(B[:3], "f", id="y"), piece(B[3:])],
    "one index": [piece(A, "f", id="x", index=0), piece("", "f", id="y", index=0), piece(B, index=0)],
    "no ids": [piece(A, "f", index=0), piece(B, "f", index=1)],
    "neither": [piece(A, "f"), piece("", "f"), piece(B)],
    "one id": [piece(A, "f", id="x", index=0), piece(B, "f", id="x", index=1)],
    "one id and index": [piece(A, "f", id="x", index=0), piece(B, "f", id="x", index=0)],
    "odd ids": [piece(A, "f", id="functions.f:0", index=0), piece(B, "f", id="y" * 99, index=1)],
    "interleaved": [piece(A[:3], "f", index=0), piece(B, "f", index=1), piece(A[3:], index=0)],
    "head repeated": [
        piece(part, "f", id=id, index=0) for id, p in (("x", A), ("y", B)) for part in (*p, "")
    ],
    "placeholder": [piece("{}", "f", id="x", index=0), piece(A, index=0), piece(B, "f", id="y", index=1)],
    "objects": [piece({"p": "a"}, "f", id="x"), piece({"p": "b"}, "f", id="y")],
}


@pytest.mark.parametrize("frames", TWO_CALLS.values(), ids=TWO_CALLS)
async def test_two_calls_stay_two_and_come_before_the_end(playback, reach, frames):
    playback.replies = [[*frames, delta(content="Bye"), STOP]]
    one, two, words, reply = await collect(reach(playback.url, "chat")(HELLO))
    assert (one.call.input, two.call.input, words) == ({"p": "a"}, {"p": "b"}, TextDelta("Bye"))
    assert [block["id"] for block in reply.content[1:]] == [one.call.id, two.call.id]
    assert one.call.id != two.call.id and VALID_ID.fullmatch(one.call.id) and VALID_ID.fullmatch(two.call.id)
    assert reply.stop_reason == "tool_use"


@given(st.text('{}"\\a\n'), st.integers(1, 4))
def test_a_call_is_announced_at_its_last_brace_and_no_sooner(value, size):
    raw, calls = json.dumps({"a": {"b": value}, "c": value}), Calls(set())
    for start in range(0, len(raw), size):
        assert not list(calls.ready())
        calls.add({"index": 0, "function": {"name": "f", "arguments": raw[start : start + size]}})
    assert [ready.call.input for ready in calls.ready()] == [json.loads(raw)]


async def test_calls_without_arguments_or_with_broken_ones(playback, reach):
    playback.replies = [
        [piece("", "f", index=0), piece("{}", "g", index=1), piece("{oops}", "h", index=2), STOP]
    ]
    events = await collect(reach(playback.url, "chat")(HELLO))
    assert [list(ready.call.input) for ready in only(CallReady, events)] == [[], [], [MALFORMED]]


@pytest.mark.parametrize(
    ("protocol", "frames"),
    [
        ("chat", [piece(A, "f", id="call_0"), STOP]),
        ("responses", [done(type="function_call", call_id="call_0", name="f", arguments=A), COMPLETED]),
    ],
)
async def test_an_id_is_not_used_twice_in_a_conversation(playback, reach, protocol, frames):
    playback.replies = [frames, frames]
    first, second = await answer_and_ask_again(reach(playback.url, protocol))
    assert first.content[0]["id"] == "call_0" != second.content[0]["id"]


async def test_comments_and_chunks_without_choices(playback, reach):
    usage = {
        "choices": [],
        "usage": {"prompt_tokens": 5, "completion_tokens": 2, "prompt_tokens_details": None},
    }
    frames = [{"choices": []}, delta(content="Hi \ud800"), STOP, usage]
    playback.replies = ["".join(f": waiting\n\ndata: {json.dumps(frame)}\n\n" for frame in frames)]
    reply = (await collect(reach(playback.url, "chat")(HELLO)))[-1]
    assert (reply.content, reply.usage) == ([text("Hi ?")], Usage(5, 2))


async def test_opaque_chat_fields_go_back(playback, reach):
    extra, sealed = {"google": {"thought_signature": "s"}}, {"type": "reasoning.encrypted", "data": "d"}
    part = {"type": "reasoning.text", "index": 0}
    frames = [
        delta(reasoning="Hm", reasoning_details=[{**part, "text": "Hm", "signature": ""}]),
        delta(reasoning="m.", reasoning_details=[{**part, "text": "m.", "signature": "z"}, sealed]),
        piece(A, "f", extra_content=extra),
    ]
    playback.replies = [[*frames, STOP], [STOP]]
    await answer_and_ask_again(reach(playback.url, "chat"))
    sent = playback.bodies[1]["messages"][1]
    assert sent["reasoning"] == "Hmm." and sent["tool_calls"][0]["extra_content"] == extra
    assert sent["reasoning_details"] == [{**part, "text": "Hmm.", "signature": "z"}, sealed]


def message(words, **fields):
    part = {"type": "output_text", "text": words, "annotations": []}
    return {"type": "message", "role": "assistant", "content": [part], **fields}


async def test_response_items_go_back_whole_and_in_order(playback, reach):
    items = [
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "one"},
        message("Looking.", id="msg_1", phase="commentary"),
        {"type": "reasoning", "id": "rs_2", "summary": [], "encrypted_content": "two"},
        {"type": "function_call", "id": "fc_1", "call_id": "c", "name": "f", "arguments": '{"p":1}'},
    ]
    dangling = done(type="reasoning", id="rs_3", summary=[], encrypted_content="three")
    playback.replies = [[*(done(**item) for item in items), dangling, COMPLETED], [COMPLETED]]
    await answer_and_ask_again(reach(playback.url, "responses"))
    assert playback.bodies[1]["input"][1:-1] == items and playback.bodies[1]["store"] is False


async def test_reasoning_that_cannot_go_back_takes_the_ids_with_it(playback, reach):
    output = [{"type": "reasoning", "id": "rs_1", "summary": []}, message("Hi", id="m", phase="final_answer")]
    playback.replies = [[{**COMPLETED, "response": {"output": output}}], [COMPLETED]]
    await answer_and_ask_again(reach(playback.url, "responses"))
    assert playback.bodies[1]["input"][1:-1] == [message("Hi", phase="final_answer")]


async def test_a_cap_that_does_not_fit_is_left_out_once(playback, reach):
    refusal = (
        400,
        {"message": "maximum context length is 8192 (9 in the messages, 16000 in the completion)"},
    )
    playback.replies = [refusal, refusal]
    with pytest.raises(ModelError) as caught:
        await collect(reach(playback.url, "chat")(HELLO))
    assert [body.get("max_tokens") for body in playback.bodies] == [16_000, None] and is_overflow(
        caught.value
    )


TOO_LONG = {"code": "context_length_exceeded", "message": "Too long."}
FAILURES = [  # protocol, reply, part of the message, worth retrying, an overflow
    ("chat", [{"error": {"code": 402, "message": "No credit."}}], "No credit.", False, False),
    ("chat", [{"error": {"code": 502, "message": "Upstream."}}], "Upstream.", True, False),
    ("chat", [delta("error", content="Hi")], "before it was complete", True, False),
    ("chat", [piece(A, "f"), piece("}"), STOP], "after their end", True, False),
    ("chat", (400, [{"error": {"code": 400, "message": "In a list."}}]), "In a list.", False, False),
    ("chat", (429, {"error": {"code": "insufficient_quota", "message": "Pay."}}), "Pay.", False, False),
    ("chat", (400, {"error": {"type": "exceed_context_size_error", "message": "Big."}}), "Big.", False, True),
    ("chat", "data: {broken\n\n", "makes no sense", False, False),
    ("responses", [{"type": "error", **TOO_LONG}], "Too long.", False, True),
    ("responses", [{"type": "response.failed", "response": {"error": TOO_LONG}}], "Too long.", False, True),
    ("responses", [{"type": "response.failed", "response": {}}], "failed", True, False),
    ("responses", [[1]], "makes no sense", False, False),
]


@pytest.mark.parametrize(("protocol", "reply", "words", "transient", "overflow"), FAILURES)
async def test_failures(playback, reach, protocol, reply, words, transient, overflow):
    playback.replies = [reply]
    with pytest.raises(ModelError, match=words) as caught:
        await collect(reach(playback.url, protocol)(HELLO))
    assert (is_transient(caught.value), is_overflow(caught.value)) == (transient, overflow)
