"""What the Messages protocol refuses, and what it must not."""

import pytest

from mock_model.answer import MAX_BODY

MARK = {"type": "ephemeral"}
TOOL = {"name": "Read", "input_schema": {"type": "object"}}


def user(*content):
    return {"role": "user", "content": list(content)}


def assistant(*content):
    return {"role": "assistant", "content": list(content)}


def text(words="hi", **more):
    return {"type": "text", "text": words, **more}


def use(id="a"):
    return {"type": "tool_use", "id": id, "name": "Read", "input": {}}


def result(id="a", **more):
    return {"type": "tool_result", "tool_use_id": id, **more}


HI = user(text())
SYSTEM = {"role": "system", "content": "Be brief."}
BAD_HISTORIES = [
    ([], "at least one message"),
    ([HI, assistant(use()), HI], "without `tool_result`"),
    ([HI, assistant(use(), use("b")), user(result())], "immediately after: b."),
    ([HI, assistant(use()), user(text(), result())], "without `tool_result`"),
    ([HI, assistant(use()), user(result(), result())], "single result"),
    ([user(result())], "unexpected `tool_use_id`"),
    ([HI, assistant(use()), user(result()), assistant(use()), user(result())], "must be unique"),
    ([HI, assistant(use("a.b")), user(result("a.b"))], "should match pattern"),
    ([HI, assistant(use()), user(result(is_error=True, content=""))], "cannot be empty"),
    ([HI, assistant(text())], "prefill"),
    ([user(text(""))], "must be non-empty"),
    ([user(text(" \n"))], "non-whitespace"),
    ([HI, assistant(), HI], "non-empty content"),
    ([user(text(parsed_output=None))], "messages.0.content.0.parsed_output: Extra inputs"),
    ([user(use())], "messages.0.content.0.type"),
    ([SYSTEM, HI], "must follow a user turn"),
    ([user(*[text(cache_control=MARK)] * 5)], "maximum of 4"),
    ([user(text(cache_control=MARK), text(cache_control={**MARK, "ttl": "1h"}))], "must not come after"),
]
BAD_OPTIONS = [
    ({"tools": [{**TOOL, "name": "a.b"}]}, "tools.0.name"),
    ({"tools": [{**TOOL, "name": "a" * 129}]}, "tools.0.name"),
    ({"tools": [TOOL, TOOL]}, "must be unique"),
    ({"tools": [{**TOOL, "input_schema": {"type": "object", "anyOf": []}}]}, "top level"),
    ({"tools": [{"type": "function", "function": {}}]}, "tools.0.type"),
    ({"tools": [TOOL], "tool_choice": {"type": "any"}}, "not supported"),
    ({"system": [text(cache_control=MARK)] * 4, "cache_control": MARK}, "Found 5"),
    ({"temperature": 0}, "temperature"),
    ({"colour": "red"}, "colour: Extra inputs"),
    ({"max_tokens": 0}, "max_tokens"),
    ({"max_tokens": True}, "max_tokens"),
    ({"max_tokens": 128_001}, "maximum allowed"),
    ({"thinking": {"type": "disabled"}}, "not supported"),
    ({"thinking": {"type": "enabled", "budget_tokens": 1024}, "model": "claude-opus-4-7"}, "not supported"),
    ({"thinking": {"type": "adaptive"}, "model": "claude-haiku-4-5-20251001"}, "not supported"),
]
GOOD = [
    {"thinking": {"type": "enabled", "budget_tokens": 1024}},
    {"messages": [HI, HI, assistant(use(), use("b")), user(result("b")), user(result(), text())]},
    {"messages": [HI, assistant(use()), user(result(content="")), SYSTEM]},
    {
        "system": [text(cache_control={**MARK, "ttl": "1h"})],
        "metadata": {"user_id": "u"},
        "cache_control": MARK,
    },
    {"tools": [TOOL, {"type": "web_search_20250305", "name": "web_search"}]},
    {"temperature": 1, "headers": {"anthropic-version": "2023-06-01"}},
    {"context_management": {"edits": []}, "headers": {"anthropic-beta": "context-management-2025-06-27"}},
    {"model": "claude-haiku-4-5", "thinking": {"type": "enabled", "budget_tokens": 1024}},
    {"model": "claude-haiku-4-5", "messages": [HI, assistant(text())]},
]


@pytest.mark.parametrize(
    ("more", "cause"), [({"messages": m}, cause) for m, cause in BAD_HISTORIES] + BAD_OPTIONS
)
def test_refused(post, more, cause):
    response = post(**more)
    assert (response.status_code, response.json()["error"]["type"]) == (400, "invalid_request_error")
    assert cause in response.json()["error"]["message"]


@pytest.mark.parametrize("more", GOOD)
def test_accepted(post, more):
    assert post(**more).json().get("content", [{}])[-1] == text("ok")


def test_either_key_header_will_do_but_one_is_needed(post):
    assert post(headers={"authorization": ""}).json()["error"]["type"] == "authentication_error"
    assert post(headers={"authorization": "", "x-api-key": "any"}).status_code == 200


@pytest.mark.parametrize("name", [rb"caf\udce9", rb"\ud83d", rb"\ud83d x"])
def test_a_lone_surrogate_is_named(http, name):
    response = http.post("/v1/messages?beta=true", content=b'{"model": "%s"}' % name)
    assert response.status_code == 400
    assert "surrogate" in response.text


def test_an_oversized_body_is_refused(http):
    response = http.post("/v1/messages", content=b" " * (MAX_BODY + 1))
    assert (response.status_code, response.json()["error"]["type"]) == (413, "request_too_large")
