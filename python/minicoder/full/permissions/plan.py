"""The way out of plan mode: the agent shows its plan, and the user decides what happens next."""

from pydantic import Field

from minicoder.full.config.preferences import check_mode
from minicoder.full.permissions.policy import Policy
from minicoder.full.permissions.rules import ANY_EDIT
from minicoder.question import Ask, Question
from minicoder.settings import Mode
from minicoder.tool import Access, Arguments, Result, Tool, define

APPROVALS: dict[str, Mode] = {"Yes, ask before edits": "default", "Accept, and edit freely": "acceptEdits"}


class ExitPlanMode(Arguments):
    """In plan mode, ask the user to approve your plan."""

    plan: str = Field(min_length=1)


def switch(policy: Policy, mode: Mode) -> None:
    """A mode that the user chooses means what it says, whatever "always" they gave to an earlier edit."""
    check_mode(policy.settings, mode)
    policy.mode = mode
    policy.settings.allow[:] = [rule for rule in policy.settings.allow if rule is not ANY_EDIT]


def exit_plan_tool(policy: Policy, ask: Ask) -> Tool:
    async def run(args: ExitPlanMode) -> Result:
        if policy.parent:
            return Result.error("A sub-agent cannot leave plan mode. Give the plan as your report.")
        if policy.mode != "plan":
            return Result.error("You are not in plan mode. Carry on with the work.")
        question = Question("Go ahead with this plan?", args.plan, (*APPROVALS, "No"), prose=True)
        async with policy.prompting:
            answer = await ask(question)
        if answer.chosen and answer.chosen[0] in APPROVALS:
            switch(policy, APPROVALS[answer.chosen[0]])
            return Result(f"The user approved the plan. Carry it out. {policy.describe()}")
        if answer.text:
            return Result.error(f"Still in plan mode. The user said: {answer.text}")
        return Result.error("The plan was not approved. Give it as your answer, and stop there.")

    return define(ExitPlanMode, run, lambda _: Access("internal"), lambda args: args.plan)
