"""Fixing failing tests, with the real tools and real test runs."""

import shutil

import pytest

from course.demo import SAMPLE
from minicoder.tool import Result
from mock_model.brain.repairs import repairs

FIX = "Fix the failing tests."


def plant(agent, old, new):
    clean = agent.read("cart.py")
    assert old in clean
    agent.write("cart.py", clean.replace(old, new))
    return clean


def runs(agent):
    return [arguments["command"] for name, arguments in agent.calls if name == "Bash"]


@pytest.mark.parametrize(
    ("old", "new", "tries"),
    [(">=", ">", 1), ("price * count", "price + count", 2), ("else 5", "else 8", 6), ("= 50", "= 51", 8)],
)
def test_a_planted_bug_falls_within_a_few_tries(agent, old, new, tries):
    clean = plant(agent, old, new)
    answer = agent.ask(FIX)
    assert agent.read("cart.py") == clean
    assert "The tests pass now (Ran 3 tests, OK)" in answer
    assert len(runs(agent)) <= 1 + tries


def test_a_sum_is_tried_only_where_it_cannot_grow_without_end():
    source = "for a in b:\n    c = a\n    d = d + a\n    while e:\n        f = a\ng = 2\n"
    assert [each.line for each in repairs("a.py", source, ()) if each.new == "+="] == [2]


def test_two_separate_bugs_are_both_fixed(agent):
    clean = plant(agent, ">=", ">")
    plant(agent, "price * count", "price / count")
    assert agent.ask(FIX).count("I changed") == 2
    assert agent.read("cart.py") == clean


def test_passing_tests_are_left_alone(agent):
    assert "already pass" in agent.ask(FIX)
    assert len(agent.calls) == 1


def test_it_gives_up_truthfully_and_leaves_no_trace(agent):
    plant(agent, "price * count", "count * count")
    before = agent.read("cart.py"), agent.read("test_cart.py")
    answer = agent.ask(FIX)
    assert "I could not fix the tests" in answer and "34 != 17" in answer
    assert (agent.read("cart.py"), agent.read("test_cart.py")) == before


def test_a_pytest_project_is_found_and_fixed(agent):
    clean = plant(agent, ">=", ">")
    agent.write("test_cart.py", "import cart\n\ndef test_free():\n    assert cart.shipping(50) == 0\n")
    assert "1 passed" in agent.ask(FIX)
    assert agent.read("cart.py") == clean


def test_a_named_command_is_used_as_given_and_stale_bytecode_does_not_hide_the_fix(agent):
    clean = plant(agent, ">=", "<=")
    agent.system = "Run the tests with `python -m unittest -q`."
    assert "pass now" in agent.ask(FIX)
    assert set(runs(agent)) == {"python -m unittest -q"}
    assert agent.read("cart.py") == clean


def test_the_source_is_found_among_more_files_than_a_listing_shows(agent):
    for number in range(210):
        agent.write(f"a/{number}.py", "")
    plant(agent, ">=", ">")
    assert "pass now" in agent.ask(FIX)


def test_a_project_without_tests_is_no_success(agent):
    (agent.root / "test_cart.py").unlink()
    assert "I found no tests" in agent.ask(FIX)


@pytest.mark.parametrize("tool", ["Bash", "Edit", "Read"])
def test_a_denial_is_reported(agent, tool):
    plant(agent, ">=", ">")
    agent.stand_ins[tool] = lambda **_: Result.error("The user declined this call.")
    answer = agent.ask(FIX)
    assert "The user declined this call." in answer
    assert "pass now" not in answer


def test_a_try_is_undone_when_its_test_run_is_denied(agent):
    plant(agent, ">=", ">")
    buggy = agent.read("cart.py")
    agent.stand_ins["Bash"] = lambda **_: Result.error("Denied.") if len(runs(agent)) > 1 else None
    assert "Denied." in agent.ask(FIX)
    assert agent.read("cart.py") == buggy


def test_a_protected_file_is_not_repaired(agent):
    plant(agent, ">=", ">")
    agent.system = "Never edit `cart.py`."
    assert "could not fix" in agent.ask(FIX)
    assert "Edit" not in dict(agent.calls)


def test_the_changelog_gets_the_change_that_was_kept(agent):
    plant(agent, "price * count", "price + count")
    agent.write("CHANGELOG.md", "# Changes\n")
    agent.system = "After you change code, add a line to CHANGELOG.md."
    agent.ask(FIX)
    _, line = agent.read("CHANGELOG.md").splitlines()
    code = "return sum(price {} count for price, count in lines)"
    assert line == f"- Change `{code.format('+')}` to `{code.format('*')}` in cart.py."


def test_a_resumed_agent_reads_again_and_finishes(agent):
    clean = plant(agent, "price * count", "price + count")
    assert agent.ask(FIX, turns=5) is None
    agent.restart()
    before = len(agent.calls)
    assert "pass now" in agent.ask("Continue")
    assert [name for name, _ in agent.calls[before:]] == ["Read", "Edit", "Edit", "Bash"]
    assert agent.read("cart.py") == clean


def test_no_try_divides_a_list_or_a_string():
    source = "a = [b[0]] * n\nc = '%s' % n\nd = e[f] * n\n"
    tried = {(each.line, each.new) for each in repairs("x.py", source, ()) if each.old in "*%"}
    assert tried == {(1, "+"), (3, "/"), (3, "+"), (3, "//"), (3, "**")}


def test_compaction_in_mid_search_leaves_no_wrong_edit_behind(agent):
    plant(agent, "price * count", "price + count")
    buggy = agent.read("cart.py")
    agent.ask(FIX, turns=5)
    agent.messages[2]["content"][0]["content"] = "[Old result cleared.]"
    assert "compaction" in agent.ask("Continue")
    assert agent.read("cart.py") == buggy


def test_stop_hook_feedback_is_a_new_request(agent):
    agent.ask("Replace `>=` with `>` in cart.py")
    assert "pass now" in agent.ask("Stop hook feedback:\nThe tests fail.\nFAIL: test_free_shipping")


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("money.py", "* 100", "* 10"),
        ("money.py", "/ 100", "/ 1000"),
        ("split.py", "+=", "="),
        ("split.py", "range(left_over)", "range(left_over + 1)"),
    ],
)
def test_what_learners_plant_in_the_sample_is_put_back_exactly(new_agent, tmp_path, path, old, new):
    agent, path = new_agent(shutil.copytree(SAMPLE, tmp_path / "sample")), f"tally/{path}"
    agent.write("tally/split.py", agent.read("tally/split.py").replace("-=", "+="))
    agent.write(path, (clean := agent.read(path)).replace(old, new))
    assert "pass now" in agent.ask(FIX) and agent.read(path) == clean
