"""What people type first."""

import pytest

from minicoder.full.app.commands import INIT
from mock_model.brain.small_talk import HINT


@pytest.mark.parametrize("request_", ["why does the test fail?", "find the bug", "Do the tests pass?"])
def test_a_question_about_a_failure_changes_nothing_until_it_is_told_to(agent, request_):
    clean = agent.read("cart.py")
    agent.write("cart.py", clean.replace(">=", ">"))
    answer = agent.ask(request_)
    assert "failure in test_free_shipping" in answer and "5 != 0" in answer
    assert [name for name, _ in agent.calls] == ["Bash"]
    assert "pass now" in agent.ask("fix it")
    assert agent.read("cart.py") == clean


@pytest.mark.parametrize("request_", ["what does this project do?", "explain the code", "read the readme"])
def test_the_readme_is_quoted(agent, request_):
    agent.write("README.md", "Adds up a basket.\n")
    assert "Adds up a basket." in agent.ask(request_)


@pytest.mark.parametrize("request_", ["hi there!", "Who wrote Hamlet?", "Dance. Sing."])
def test_it_says_once_what_it_can_do(agent, request_):
    assert agent.ask(request_).count(HINT) == 1
    assert "I don't know" in agent.ask("Which fixed rules?")  # its own hint is no source of answers


def test_an_at_sign_stays_in_an_address_and_in_a_quotation(agent):
    agent.ask('Append "see @a.py" to @n.txt. Append me@example.org to n.txt')
    assert agent.read("n.txt") == "see @a.py\nme@example.org\n"


def test_init_writes_what_it_has_seen_and_never_over_existing_instructions(agent):
    agent.ask(INIT)
    written = agent.read("AGENTS.md")
    assert "`python -B -m unittest`" in written and "- `logs/`" in written
    assert "already there" in agent.ask(INIT)
    assert agent.read("AGENTS.md") == written


def test_calls_in_one_reply_are_announced_in_one_sentence(agent):
    agent.ask("Read notes.txt, cart.py and logs/a.log")
    assert agent.replies[0][0]["text"] == "I'll read notes.txt, cart.py and logs/a.log."


@pytest.mark.parametrize(
    "request_",
    ["The tests fail, please fix them", "There is a bug in cart.py, can you fix it?", "Just fix the tests"],
)
def test_everyday_ways_to_ask_for_a_fix(agent, request_):
    agent.write("cart.py", agent.read("cart.py").replace(">=", ">"))
    assert "pass now" in agent.ask(request_)


def test_a_name_is_explained_from_the_code(agent):
    assert "cart.py:1: FREE_FROM = 50" in agent.ask("I need you to explain FREE_FROM")


@pytest.mark.parametrize(
    "limit", [" but do not touch cart.py", ". Never edit `cart.py`.", " without changing cart.py"]
)
def test_a_request_can_put_a_file_out_of_bounds(agent, limit):
    agent.write("cart.py", broken := agent.read("cart.py").replace(">=", ">"))
    assert "could not fix" in agent.ask(f"Fix the failing tests{limit}") and agent.read("cart.py") == broken
    assert "Added" in agent.ask('Append "# never edit cart.py" to cart.py')


def test_a_limit_that_it_cannot_keep_is_not_passed_over_in_silence(agent):
    assert "I cannot follow “don't be slow”" in agent.ask("Read notes.txt, but don't be slow")
