"""No body, however malformed, gets a 500."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

TEXT = {"type": "text", "text": "a", "cache_control": {"type": "ephemeral", "ttl": "5m"}}
FUNCTION = {"name": "f", "description": "d", "parameters": {"type": "object"}}
CALL = {"name": "f", "arguments": "{}"}
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AA=="}}
VALID = {
    "/v1/messages": {
        "model": "m",
        "max_tokens": 99,
        "stream": True,
        "system": [TEXT],
        "stop_sequences": ["x"],
        "thinking": {"type": "adaptive", "display": "omitted"},
        "output_config": {"effort": "low"},
        "tool_choice": {"type": "auto"},
        "tools": [
            {"name": "f", "input_schema": {"type": "object"}},
            {"type": "bash_20250124", "name": "bash"},
        ],
        "messages": [
            {"role": "user", "content": "a"},
            {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "f", "input": {}}]},
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "a", "content": [TEXT, IMAGE]}],
            },
        ],
    },
    "/v1/chat/completions": {
        "model": "m",
        "max_tokens": 99,
        "stream": True,
        "stream_options": {"include_usage": True},
        "stop": ["x"],
        "tool_choice": {"type": "function", "function": {"name": "f"}},
        "tools": [{"type": "function", "function": FUNCTION}],
        "messages": [
            {
                "role": "user",
                "content": [TEXT, {"type": "image_url", "image_url": {"url": "data:a/b;base64,"}}],
            },
            {"role": "assistant", "tool_calls": [{"id": "a", "type": "function", "function": CALL}]},
            {"role": "tool", "tool_call_id": "a", "content": "a"},
        ],
    },
    "/v1/responses": {
        "model": "m",
        "stream": True,
        "instructions": "a",
        "reasoning": {"effort": "low", "summary": "auto"},
        "tool_choice": "auto",
        "tools": [{"type": "function", **FUNCTION}],
        "input": [
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "a"}]},
            {"type": "function_call", "id": "i", "call_id": "a", **CALL},
            {"type": "function_call_output", "call_id": "a", "output": [{"type": "input_text", "text": "a"}]},
        ],
    },
}
WORDS = st.sampled_from(
    ["type", "text", "content", "role", "tool_result", "thinking", "reasoning", "\ud800", ""]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)


def slots(value):
    """Every place in a JSON value, as its container and key."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


@pytest.mark.parametrize("path", VALID)
@settings(deadline=None, database=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_one_wrong_value_anywhere(post, http, path, data):
    body = json.loads(json.dumps(VALID[path]))
    places = list(slots(body))
    holder, key = places[data.draw(st.integers(0, len(places) - 1))]
    if data.draw(st.booleans()):
        holder[key] = data.draw(VALUES)
    else:
        del holder[key]
    assert http.post(path, content=json.dumps(body)).status_code in (200, 400, 404)


@pytest.mark.parametrize("path", VALID)
def test_the_starting_points_are_valid(post, http, path):
    assert http.post(path, json=VALID[path]).status_code == 200


@pytest.mark.parametrize("path", [*VALID, "/v1/messages/count_tokens", "/mock/faults"])
def test_what_is_not_a_json_object(http, path):
    for body in (b"", b"[]", b"null", b"{", b"{}", b"\xff", b"[" * 100_000, b'{"a": NaN}', b"9" * 5000):
        assert http.post(path, content=body).status_code == 400
