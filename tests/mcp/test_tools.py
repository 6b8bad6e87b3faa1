import base64
import io
import json
import random
import re
from dataclasses import replace

import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minicoder.full.mcp.content import MAX_IMAGES, MAX_TEXT_BYTES, as_result
from minicoder.full.mcp.deferred import deferred
from minicoder.full.mcp.entry import Server
from minicoder.full.mcp.tools import acceptable, public_names
from minicoder.messages import text
from minicoder.tool import Access, Result, Tool
from tests.mcp.peers import picture, through_the_loop
from tests.support import call, use

NAMES = st.text("a._ é", max_size=4) | st.text("ab_", min_size=60, max_size=80)
PNG = base64.b64decode(picture()["data"])
BAD_CHECKSUM = PNG[:33] + b"\0\0\0\3tEXta\0b\0\0\0\0" + PNG[33:]
PIL.Image.frombytes("RGB", (600, 600), random.Random(0).randbytes(3 * 600**2)).save(
    noise := io.BytesIO(), "PNG"
)


def encoded(data):
    return {**picture(), "data": base64.b64encode(data).decode()}


@given(NAMES, st.sets(NAMES))
def test_names_are_valid_and_unique_and_keep_their_server(name, own):
    server = Server(name=name)
    names = public_names(server, list(own))
    assert set(names.values()) == own
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", each) for each in names)
    assert all(each.split("__")[1] == server.label for each in names)


def test_a_clean_name_is_not_taken_by_a_cleaned_one():
    assert public_names(Server(name="s"), ["a.b", "a_b"])["mcp__s__a_b"] == "a_b"


def test_a_plain_schema_is_left_alone():
    schema = {"type": "object", "properties": {"a": {"anyOf": [{"type": "string"}]}}, "required": ["a"]}
    assert acceptable(schema) == schema


def test_what_an_api_would_refuse_is_said_in_words():
    options = [{"properties": {"tags": {"type": "array"}}, "required": ["tags"]}]
    for refused in ({"oneOf": options}, {"properties": {"$top": {}, "n": {}}, "required": ["$top"]}):
        schema = acceptable(refused)
        assert schema.pop("description").endswith(json.dumps(refused))
        assert schema == {"type": "object", "properties": {}, "additionalProperties": True}
    assert acceptable(options[0])["properties"] == {"tags": {"type": "array", "items": {}}}


@pytest.mark.parametrize(
    ("item", "kind", "size"),
    [
        (picture(format="JPEG", claimed="image/gif"), "image/jpeg", (4, 4)),
        (picture((100, 10_000)), "image/png", (20, 2000)),
        (encoded(noise.getvalue()), "image/webp", (600, 600)),
        (encoded(BAD_CHECKSUM), "image/png", (4, 4)),
        ({"resource": {"mimeType": "image/png", "blob": picture()["data"]}}, "image/png", (4, 4)),
    ],
)
def test_images_are_made_to_fit(item, kind, size):
    (image,) = as_result({"content": [item]}).images
    assert image["source"]["media_type"] == kind
    assert PIL.Image.open(io.BytesIO(base64.b64decode(image["source"]["data"]))).size == size


def test_forgiving_a_checksum_does_not_let_a_cut_picture_through():
    result = as_result({"content": [encoded(BAD_CHECKSUM), encoded(noise.getvalue()[:2000])]})
    assert len(result.images) == 1 and "truncated" in result.text


def test_other_content_becomes_text():
    content = [
        {**picture(), "data": picture()["data"][:20]},
        {"type": "audio", "mimeType": "audio/wav", "data": "AAAA"},
        {"type": "resource_link", "uri": "note://a"},
        {"type": "resource", "resource": {"uri": "note://b", "text": "inside"}},
    ]
    result = as_result({"content": content})
    assert not result.images
    assert re.fullmatch(
        r"\[Not shown: image/png.*\n\[Not shown: audio/wav.*\n.*note://a.*\ninside", result.text
    )
    assert as_result({"content": [], "structuredContent": {"n": 1}}).text == '{"n": 1}'


def test_output_is_bounded():
    result = as_result({"content": [text("x" * 3 * MAX_TEXT_BYTES), *[picture()] * 20]})
    assert len(result.text) < MAX_TEXT_BYTES + 100 and "left out" in result.text
    assert len(result.images) == MAX_IMAGES and "Not shown" in result.text


def tool(name, description="Does a thing. " * 10):
    async def run(call):
        return Result(f"{call.name} got {call.input}")

    schema = {"type": "object", "properties": {}}
    return Tool(name, description, schema, run, lambda _: Access("external"))


MANY = [
    tool("Read"),
    tool("mcp__hub__createIssue", "Report a bug"),
    *(tool(f"mcp__s__t{n}") for n in range(99)),
]


def test_small_schemas_are_sent_up_front():
    assert deferred(MANY[:5]) == MANY[:5]


async def test_large_schemas_are_found_and_then_called():
    tools = deferred(MANY)
    assert [each.name for each in tools] == ["Read", "ToolSearch", "ToolCall"]
    assert "hub: createIssue" in tools[1].description
    by_word, by_name, nothing, ran, native = await through_the_loop(
        tools,
        call("ToolSearch", query="create issues"),
        call("ToolSearch", query="mcp__s__t1, mcp__s__t2"),
        call("ToolSearch", query="zebra"),
        call("ToolCall", name="mcp__hub__createIssue", arguments={"n": 1}),
        call("ToolCall", name="Read"),
    )
    assert json.loads(by_word.text) == MANY[1].spec()
    assert [json.loads(line)["name"] for line in by_name.text.splitlines()] == ["mcp__s__t1", "mcp__s__t2"]
    assert nothing.text.startswith("No tool matches") and native.is_error
    assert ran.text == "mcp__hub__createIssue got {'n': 1}"


async def test_the_dispatcher_goes_through_the_guard_and_brings_no_approval_along():
    async def guard(call):
        return Result(f"refused {call.name} {call.verdict!r}", is_error=True, stop="enough")

    caller = deferred([replace(each, run=guard) for each in MANY])[-1]
    approved = replace(call("ToolCall", name="mcp__s__t1"), verdict="allow")
    assert await caller.attempt(approved) == Result("refused mcp__s__t1 ''", is_error=True, stop="enough")
    assert not caller.access(approved).read_only


async def test_the_index_stays_short_with_thousands_of_tools():
    tools = deferred([tool(f"mcp__s{n % 20}__tool{n}") for n in range(5000)])
    assert len(json.dumps([each.spec() for each in tools])) < 1500
    assert "mcp__s1__tool4321" in (await use(tools, "ToolSearch", query="tool4321")).text
