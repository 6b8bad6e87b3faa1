"""Chapter 6's exercise and stretch task, with their checks. It holds the stretch task's answer."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from course.exercises.task import Dice, Task, expect, expect_in
from minicoder.permissions.policy import Confirm, Decision, Policy
from minicoder.question import Answer, Ask, Question
from minicoder.settings import Mode, Settings, parse_rules
from minicoder.tool import Access, Arguments, Call, Result, Tool, define

EXERCISE = Task(
    "Put the policy in order",
    "minicoder/permissions/policy.py",
    ("Policy.judge",),
    "Write `Policy.judge`, which answers one need with `Allow`, `Confirm` or `Deny`, and a reason. The first "
    "step that applies decides. The rules are in `self.settings`, and `self.forbidding(rules, tool, need, "
    "call)` finds one that covers the need. To *insist* is to return `Confirm(reason, delicate=True)`.",
    (
        "It is a row of early returns, one or two for each step, with no `else`.",
        "`if rule := self.forbidding(self.settings.deny, tool, need, call): return Deny(...)` is the first.",
        'A need of the kind "unknown" is what `git $x` leaves. No rule covers it, yet it might be `git '
        "push`. "
        "That is why it is looked at before bypassPermissions is.",
    ),
)

STRETCH = Task(
    "Trust less after reading strangers",
    "stretch.py",
    ("wary",),
    "A web page can tell the model to misuse rights that you gave it earlier. Write `wary(tools, ask)`, "
    "which returns the same tools, sharing one memory: whether words from outside have come in.",
    (
        "One variable in `wary`, and a wrapper for each tool that reads and sets it with `nonlocal`.",
        "Make each wrapper in a function of its own, or they will all close over the last tool of the loop.",
        "Ask before `tool.run`, and set the variable after it. No answer at all is not a yes.",
    ),
)


def wary(tools: Sequence[Tool], ask: Ask) -> list[Tool]:
    exposed = False

    def wrap(tool: Tool) -> Tool:
        async def run(call: Call) -> Result:
            nonlocal exposed
            access = tool.access(call)
            if exposed and not access.read_only:
                title = f"Allow {tool.name}? The model has read text from outside."
                if "Yes" not in (await ask(Question(title, tool.preview(call), ("Yes", "No")))).chosen:
                    return Result.error("The user declined this call.")
            try:
                return await tool.run(call)
            finally:  # an error's text comes from outside too
                exposed = exposed or access.kind == "external"

        return replace(tool, run=run)

    return [wrap(tool) for tool in tools]


BYPASS: Mode = "bypassPermissions"
KINDS: dict[str, Literal["read", "write", "run"]] = {"Read": "read", "Write": "write", "Bash": "run"}


def expect_answer(
    expected: str,
    attempt: str,
    mode: Mode = "default",
    verdict: Literal["", "allow"] = "",
    child: bool = False,
    **rules: str,
) -> Decision:
    """`attempt` is a tool's name and its target, such as "Write notes.txt"."""
    tool, target = attempt.split(" ", 1)
    settings = Settings(mode=mode)
    for kind, written in rules.items():
        getattr(settings, kind).extend(parse_rules(written))
    policy = Policy(Path.cwd(), settings)
    access = Access(
        KINDS.get(tool, "external"), str(Path.cwd() / target) if tool in ("Read", "Write") else target
    )
    decision = (policy.child() if child else policy).decide(tool, access, Call("id", tool, {}, verdict))
    seen = "insist" if isinstance(decision, Confirm) and decision.delicate else type(decision).__name__
    given = {"mode": mode, "verdict": verdict, "sub-agent": child, **rules}
    setting = ", ".join(f"{name}={value}" for name, value in given.items() if value)
    expect(f"The answer to `{attempt}`, with {setting}", seen, expected)
    return decision


@EXERCISE.rule
def deny_rules(dice: Dice) -> None:
    """First, a deny rule denies, whatever else is true. The reason names the rule."""
    name = dice.word()
    rule = f"Bash({name} *)"
    decision = expect_answer("Deny", f"Bash {name} now", deny=rule, allow=rule, ask=rule)
    expect_in("The reason", decision.reason, rule)
    expect_answer("Deny", f"Bash ls && {name} now", BYPASS, "allow", deny=rule)


@EXERCISE.rule
def plan_mode(dice: Dice) -> None:
    """Plan mode denies a "write", and an "external" need that is not `understood`, unless `call.verdict` is
    "allow". For a sub-agent, which has a `self.parent`, it also denies a "run" or "unknown" that is not."""
    name = dice.word()
    expect_answer("Deny", f"Write {name}", "plan", allow="Edit", ask="Edit")
    expect_answer("Deny", f"Deploy {name}", "plan", allow="Deploy")
    expect_answer("Allow", f"Write {name}", "plan", "allow")
    expect_answer("Deny", f"Bash {name}", "plan", child=True, allow="Bash")
    expect_answer("Allow", "Bash pwd", "plan", child=True)


@EXERCISE.rule
def ask_rules(dice: Dice) -> None:
    """An ask rule insists. So does an "unknown" need if `evadable(rules, tool, need)` finds a deny or ask
    rule that it might break."""
    name = dice.word()
    rule = f"Bash({name} push *)"
    expect_answer("insist", f"Bash {name} push now", BYPASS, "allow", ask=rule, allow=rule)
    expect_answer("insist", f"Bash {name} $x", BYPASS, deny=rule)
    expect_answer("insist", f"Bash {name} $x", BYPASS, ask=rule)


@EXERCISE.rule
def bypass(dice: Dice) -> None:
    """bypassPermissions mode allows. In any other, a "write" that is `protected(need, self.root,
    self.sources)` insists."""
    target = f"Write .git/hooks/{dice.word()}"
    expect_answer("Allow", target, BYPASS)
    expect_answer("insist", target, "acceptEdits", "allow", allow="Edit")
    expect_answer("Allow", f"Read .git/{dice.word()}")


@EXERCISE.rule
def allow_rules(dice: Dice) -> None:
    """A `call.verdict` of "allow" allows. Next, plan mode insists on a "run" or "unknown" that is not
    `understood`. Then a rule among the settings' allow rules or `self.for_turn` allows, if it
    `grants(rule, tool, need, line, self.root)`."""
    name = dice.word()
    expect_answer("insist", f"Bash {name}", "plan", allow="Bash")
    expect_answer("Allow", f"Bash {name}", verdict="allow")
    expect_answer("Allow", f"Bash {name} now", allow=f"Bash({name} *)")
    expect_answer("Confirm", f"Bash {name} now; {dice.word()}", allow=f"Bash({name} *)")
    policy = Policy(Path.cwd(), Settings())
    policy.approve_for_turn(f"Bash({name})")
    expect("With a rule for this turn", type(policy.decide("Bash", Access("run", name))).__name__, "Allow")


@EXERCISE.rule
def doubts(dice: Dice) -> None:
    """Last, confirm if `self.doubt(need, mode)` gives a reason, insisting if `secret(need)`. Else allow."""
    name = dice.word()
    expect_answer("Allow", f"Read {name}")
    expect_answer("Confirm", f"Write {name}")
    expect_answer("Allow", f"Write {name}", "acceptEdits")
    expect_answer("insist", f"Read {name}/.env")


class Act(Arguments):
    word: str


class Desk:
    """Three wary tools, and a user who gives the same answer to everything."""

    def __init__(self, *chosen: str) -> None:
        self.chosen, self.asked, self.ran = chosen, list[Question](), list[str]()
        accesses = [Access("read", read_only=True), Access("write"), Access("external", read_only=True)]
        self.look, self.change, self.fetch = wary([self.tool(access) for access in accesses], self.ask)

    def tool(self, access: Access) -> Tool:
        async def run(args: Act) -> Result:
            self.ran.append(access.kind)
            return Result(args.word)

        return define(Act, run, lambda _: access)

    async def ask(self, question: Question) -> Answer:
        self.asked.append(question)
        return Answer(self.chosen)


@STRETCH.rule
async def calm(dice: Dice) -> None:
    """Until a call whose access is "external" has run, nobody is asked. Nor ever for a `read_only` call."""
    desk, word = Desk("No"), dice.word()
    for tool in (desk.look, desk.change, desk.fetch, desk.look):
        expect("A result", await tool.attempt(Call("id", "Act", {"word": word})), Result(word))
    expect("What ran", desk.ran, ["read", "write", "external", "read"])
    expect("The questions", desk.asked, [])


@STRETCH.rule
async def alarmed(dice: Dice) -> None:
    """From then on, every other call first asks a `Question` whose detail is its preview, with the options
    "Yes" and "No". Only "Yes" lets it run; otherwise its result is an error."""
    for chosen in (["Yes"], ["No"], []):
        desk, call = Desk(*chosen), Call("id", "Act", {"word": dice.word()})
        results = [await tool.attempt(call) for tool in (desk.fetch, desk.change, desk.look, desk.change)]
        asked = [(question.detail, tuple(question.options)) for question in desk.asked]
        expect("The questions, for two writes", asked, [(desk.change.preview(call), ("Yes", "No"))] * 2)
        expect(f"Writes run, after the answer {chosen}", desk.ran.count("write"), 2 * chosen.count("Yes"))
        expect("is_error", results[-1].is_error, "Yes" not in chosen)
