"""Which edits of a history signed thinking survives."""

import pytest

THINK = {"type": "adaptive"}
BOUND = "bound to a different conversation"
MORE = {"role": "user", "content": "more"}


@pytest.fixture
def history(post):
    """Three replies, at positions 1, 3 and 5, each with a thinking block."""
    messages = [{"role": "user", "content": "hi"}]
    for _ in range(3):
        messages += [
            {"role": "assistant", "content": post(messages, thinking=THINK).json()["content"]},
            {**MORE},
        ]
    return messages


def without(messages, *positions):
    return [{**m, "content": m["content"][1:]} if i in positions else m for i, m in enumerate(messages)]


def test_thinking_is_empty_unless_summarized(post):
    assert post(thinking=THINK).json()["content"][0]["thinking"] == ""
    assert post(thinking={**THINK, "display": "summarized"}).json()["content"][0]["thinking"]


@pytest.mark.parametrize("dropped", [(), (1,), (1, 3), (5,), (3, 5), (1, 5), (1, 3, 5)])
def test_thinking_may_be_dropped_from_either_end(post, history, dropped):
    assert post(without(history, *dropped)).status_code == 200


def test_markers_and_other_parameters_may_change(post, history):
    history[0]["content"] = [{"type": "text", "text": "hi", "cache_control": {"type": "ephemeral"}}]
    assert post(history, max_tokens=5, output_config={"effort": "low"}).status_code == 200


def test_the_prefix_may_not_change(post, history):
    assert BOUND in post(without(history, 3)).text
    assert BOUND in post(history, system="new").text
    assert BOUND in post(history, tools=[{"name": "a", "input_schema": {"type": "object"}}]).text
    assert BOUND in post([{"role": "user", "content": "a summary"}, *history[5:]]).text


@pytest.mark.parametrize("dropped", [(1,), (5,), (1, 3, 5)])
def test_dropped_thinking_may_not_come_back(post, history, dropped):
    reply = post(without(history, *dropped), thinking=THINK).json()["content"]
    later = [{"role": "assistant", "content": reply}, MORE]
    assert post(without(history, *dropped) + later).status_code == 200
    assert BOUND in post(history + later).text


@pytest.mark.parametrize("change", [{"thinking": "edited"}, {"signature": ""}, {"signature": "a.b.c.1.d"}])
def test_a_changed_block_is_refused(post, history, change):
    history[1]["content"][0].update(change)
    assert "messages.1.content.0: Invalid `signature`" in post(history).text


def test_the_ways_out(post, history):
    assert post(history, system="new", model="claude-sonnet-5-6").status_code == 200
    thinking = {**THINK, "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    beta = {"anthropic-beta": "thinking-binding-controls-2026-08-01"}
    assert post(history, system="new", thinking=thinking, headers=beta).status_code == 200
    assert post(history, system="new", thinking=thinking).status_code == 400
