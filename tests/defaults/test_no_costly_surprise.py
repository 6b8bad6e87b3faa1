"""A misplaced prompt grants nothing, a long prompt is billed in full, and a resume sheds no sandbox."""

import pytest

from minicoder.cli import clash_in
from minicoder.events import Usage
from minicoder.options import parser
from mock_model.script import call
from tests.support import put, said

HAIKU = "claude-haiku-5-5"


def clash(*words):
    return clash_in(parser().parse_args(["-p", *words]))


@pytest.mark.parametrize("option", ["--allowedTools", "--disallowedTools", "--tools"])
@pytest.mark.parametrize("prompt", ["Write a summary", "Edit main() now", "Write 总结", "fix\nit"])
def test_a_prompt_after_a_list_is_refused(option, prompt):
    assert clash(option, "Read", prompt) == f"{option} takes all that follows it, so put the prompt first"
    assert clash(prompt, option, "Read") == ""


@pytest.mark.parametrize(
    "rules", ["Bash(git log *) Edit", "Grep, Glob", "Edit mcp__db", "Bash(echo (a) b)", "my_tool"]
)
def test_rules_with_spaces_are_not_taken_for_a_prompt(rules):
    assert clash("--allowedTools", "Read", rules) == ""


@pytest.mark.parametrize("tokens, dollars", [(100_000, 0.01), (200_000, 0.1)])
async def test_a_long_prompt_costs_its_higher_tier(agent, tokens, dollars):
    budget = (await agent()).project.budget
    budget.charge(HAIKU, Usage(input=tokens), tokens)
    assert budget.cost(HAIKU) == pytest.approx(dollars)


async def test_a_price_in_the_settings_has_no_tiers(agent, home):
    put(home, {".claude/settings.json": {"prices": {HAIKU: {"input": 1, "output": 1}}}})
    budget = (await agent()).project.budget
    budget.charge(HAIKU, Usage(input=200_000), 200_000)
    assert budget.cost(HAIKU) == pytest.approx(0.2)


@pytest.fixture
def stand_in_sandbox(monkeypatch):
    async def launcher(*_):
        return ["env"]

    monkeypatch.setattr("minicoder.full.app.project.sandbox", launcher)


@pytest.mark.usefixtures("stand_in_sandbox")
@pytest.mark.parametrize("by_child", [False, True])
async def test_no_command_leaves_the_sandbox_unasked_after_a_resume(agent, mock_model, root, by_child):
    await said(await agent(sandbox=True), "Hello")
    await agent.close()
    touch = [call("Bash", command="touch ran"), "Done."]
    if by_child:
        touch = [call("Agent", description="touch", prompt="Go"), *touch, "Done."]

    for sandbox in (False, False, True):  # one resume without it does not make the next forget
        mock_model.script(*touch)
        chat = await agent(resume="", sandbox=sandbox, permission_mode="bypassPermissions")
        await said(chat, "Go")
        assert (root / "ran").exists() == sandbox
        assert ("had --sandbox" in str(chat.shown)) != sandbox
        await agent.close()
