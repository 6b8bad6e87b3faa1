"""Each change is made once, and in its place, whatever the agent does to the calls that it sends back."""

import pytest

from mock_model.brain.replay import MAX_ATTEMPTS


def rewriting(agent, name, change):
    """What to do between requests: change the arguments of this tool's latest calls, as some agents do."""

    def rewrite():
        for reply in agent.replies[-1:]:
            for block in reply[1:]:
                if block["name"] == name:
                    block["input"] = change(block["input"])

    return rewrite


@pytest.mark.parametrize("default", [False, None])
def test_a_default_that_the_agent_filled_in_changes_nothing(agent, default):
    between = rewriting(agent, "Edit", lambda given: {"replace_all": default, **given})
    assert agent.ask("Append `Bye` to notes.txt", 5, between) == "Added `Bye` to notes.txt."
    assert agent.read("notes.txt").count("Bye") == 1


def test_an_edit_that_failed_is_not_made_again(agent):
    between = rewriting(agent, "Edit", lambda given: {"replace_all": False, **given})
    assert "I could not replace" in agent.ask("Replace `absent` with `x` in notes.txt", 5, between)
    assert [name for name, _ in agent.calls] == ["Read", "Edit"]


@pytest.mark.parametrize(("name", "times"), [("Edit", 1), ("Read", MAX_ATTEMPTS)])
def test_it_stops_when_a_call_comes_back_as_another(agent, name, times):
    between = rewriting(agent, name, lambda given: {**given, "file_path": str(agent.root / "notes.txt")})
    answer = agent.ask("Append `Bye` to notes.txt", 10, between)
    assert answer.startswith(f"I stopped: my last {name} call came back with other arguments")
    assert [called for called, _ in agent.calls].count(name) == times


def test_a_line_goes_at_the_end_of_lines_that_are_all_alike(agent):
    agent.write("tally.txt", "one\none\none\n")
    agent.ask("Append `two` to tally.txt")
    assert agent.read("tally.txt") == "one\none\none\ntwo\n"
