"""The prompt cache, as the usage figures show it."""

import pytest

MARK = {"type": "ephemeral"}
LONG = "x" * 4000  # 1,003 tokens as a block
SYSTEM = [{"type": "text", "text": LONG, "cache_control": MARK}]


def figures(response):
    usage = response.json()["usage"]
    return usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"], usage["input_tokens"]


def test_a_marked_prefix_is_written_and_then_read(post):
    assert figures(post("one", system=SYSTEM)) == (0, 1003, 4)
    assert figures(post("two", system=SYSTEM)) == (1003, 0, 4)


def test_nothing_is_cached_unmarked_or_below_the_minimum(post):
    for _ in range(2):
        assert figures(post(LONG)) == (0, 0, 1003)
        assert figures(post("hi", cache_control=MARK)) == (0, 0, 4)
        assert figures(post(LONG, cache_control=MARK, model="claude-haiku-4-5")) == (0, 0, 1003)


@pytest.mark.parametrize(("added", "read"), [(19, 1003), (20, 0)])
def test_a_breakpoint_looks_back_twenty_blocks(post, added, read):
    post(LONG, cache_control=MARK)
    messages = [{"role": "user", "content": words} for words in [LONG] + ["more"] * added]
    assert figures(post(messages, cache_control=MARK))[0] == read


def test_a_change_spoils_what_comes_after_it(post):
    ask = {"system": SYSTEM, "cache_control": MARK}
    post(LONG, **ask)
    assert figures(post(LONG, **ask))[0] == 2006
    assert figures(post(LONG, **ask, output_config={"effort": "low"}))[0] == 1003
    assert figures(post(LONG, **ask, tools=[{"name": "a", "input_schema": {"type": "object"}}]))[0] == 0


def test_openai_caches_without_being_asked(mock_model, gpt):
    mock_model.script("a", "b")
    first, second = (gpt.responses.create(model="m", instructions=LONG * 2, input=ask).usage for ask in "xy")
    assert (first.input_tokens_details.cached_tokens, second.input_tokens_details.cached_tokens) == (0, 2003)
    assert second.input_tokens == first.input_tokens == 2007
