import asyncio
import json

import pytest

from minicoder.events import Stopped, TextDelta, ToolFinished, ToolStarted
from minicoder.full.agents.review import MAX_EVIDENCE_BYTES, REVIEWER, evidence
from minicoder.full.agents.team import Team
from minicoder.full.common.budget import Budget, metered
from minicoder.full.providers.anthropic import anthropic_model
from minicoder.full.tools.files import file_tools
from minicoder.full.turns.hardened import hardened_turn
from minicoder.full.turns.session import Session
from minicoder.history import History
from minicoder.loop import Agent
from minicoder.tool import Result
from mock_model import roles
from mock_model.roles.planner import plan
from mock_model.roles.reviewer import review
from tests.support import call, collect, only, scripted

YES, NO = '{"accept": true}', '{"accept": false, "feedback": "Add a test."}'


def planned(*steps):
    rows = [
        {"id": id, "task": f"Do {id}", "files": [file], "depends_on": needs} for id, file, *needs in steps
    ]
    return f"Here it is:\n```json\n{json.dumps({'steps': rows})}\n```"


def team(planner, reviewer, worker, root=None, budget=None):
    budget = budget or Budget()

    def spawn(spec, depth):
        agent = Agent(metered(worker, budget), spec.system, file_tools(root))
        return Session(hardened_turn(agent, History()), budget)

    return Team(metered(planner, budget), metered(reviewer, budget), spawn, lambda event, call: None, budget)


def always(reply):
    return scripted(*[reply] * 100)


def timeline(events):
    signs = {ToolStarted: "+", ToolFinished: "-"}
    return [
        signs[type(e)] + e.call.input["description"][0] for e in only((ToolStarted, ToolFinished), events)
    ]


@pytest.fixture
def on_mock(mock_model, monkeypatch, root):
    monkeypatch.setattr(roles, "ROLES", (plan, review))
    model = anthropic_model("claude-sonnet-5-6")
    return team(model, model, model, root)


async def test_a_team_on_the_mock(on_mock, root):
    kept = []
    goal = "Create a.txt with 'one' and create b.txt with 'two', then replace 'one' with 'three' in a.txt"
    events = await collect(on_mock.run(goal, kept.append))
    assert events[-1] == Stopped("finished")
    assert [(root / name).read_text().strip() for name in ("a.txt", "b.txt")] == ["three", "two"]
    assert kept == [events[-2].text] and "completed 3 of 3" in kept[0]


async def test_a_failed_step_skips_its_dependants_and_no_others(on_mock, root):
    goal = "Replace 'x' with 'y' in gone.txt. Create b.txt with 'two'. Read gone.txt. Run the tests."
    events = await collect(on_mock.run(goal))
    assert events[-1] == Stopped("error", "3 of 4 steps did not complete.")
    for words in ("**failed** s1", "does not exist", "**completed** s2", "**skipped** s3", "**skipped** s4"):
        assert words in events[-2].text


async def test_steps_run_together_unless_they_depend_or_overlap():
    planner = scripted(planned(("d", "d", "a"), ("a", "src"), ("b", "b"), ("c", "src/c")))
    order = timeline(await collect(team(planner, always(YES), always("Done.")).run("Go")))
    assert order[:2] == ["+a", "+b"]
    assert order.index("-a") < min(order.index("+c"), order.index("+d"))


@pytest.mark.parametrize(("verdicts", "reason"), [([NO, NO, YES], "finished"), ([NO] * 3, "error")])
async def test_work_goes_back_to_the_same_worker_at_most_twice(verdicts, reason):
    worker = always("Done.")
    events = await collect(team(scripted(planned(("a", "a"))), scripted(*verdicts), worker).run("Go"))
    assert events[-1].reason == reason
    assert [len(messages) for messages in worker.requests] == [1, 3, 5]
    assert "Add a test." in str(worker.requests[1][-1])


async def test_a_bad_plan_gets_one_repair():
    planner = scripted(planned(("a", "a", "z")), planned(("a", "a")))
    assert (await collect(team(planner, always(YES), always("Done.")).run("Go")))[-1].reason == "finished"
    assert "do not exist: z" in str(planner.requests[1])
    [stopped] = await collect(team(scripted("No.", "No."), always(YES), always("")).run("Go"))
    assert stopped.reason == "error" and "invalid twice" in stopped.detail


async def test_a_verdict_that_cannot_be_read_accepts_nothing():
    events = await collect(team(scripted(planned(("a", "a"))), always("Fine!"), always("Done.")).run("Go"))
    assert "not reviewed" in events[-2].text and events[-1].reason == "error"


async def test_no_request_is_sent_once_the_budget_is_spent():
    budget, planner = Budget(max_tokens=200), scripted(planned(("a", "a"), ("b", "a")))
    events = await collect(team(planner, always(YES), always("Done."), budget=budget).run("Go"))
    assert events[-1].reason == "budget" and budget.tokens == 220


async def test_cancelling_kills_the_workers_and_keeps_a_report():
    kept, started = [], asyncio.Event()

    async def hangs(request):
        started.set()
        yield await asyncio.Future()

    events = team(scripted(planned(("a", "a"), ("b", "b", "a"))), always(YES), hangs).run("Go", kept.append)
    running = asyncio.create_task(collect(events))
    await started.wait()
    running.cancel()
    await asyncio.wait([running])
    assert "**killed** a" in kept[0] and "**skipped** b" in kept[0]
    assert asyncio.all_tasks() == {asyncio.current_task()}


async def test_a_hooks_stop_ends_the_whole_team():
    async def turn(prompt):
        yield Stopped("hook", "Enough.") if "Do a" in prompt[0]["text"] else await asyncio.Future()

    planner = scripted(planned(("a", "a"), ("b", "b")))
    made = Team(planner, always(YES), lambda spec, depth: Session(turn), lambda event, call: None, Budget())
    events = await collect(made.run("Go"))
    assert events[-1] == Stopped("hook", "Enough.")
    assert timeline(events) == ["+a", "+b", "-a", "-b"]
    assert "**killed** b" in only(TextDelta, events)[0].text


@pytest.mark.parametrize(
    ("calls", "accept"),
    [
        ([], False),
        ([("Read", Result("x"))], False),
        ([("Edit", Result.error("No match."))], False),
        ([("Edit", Result.error("No match.")), ("Edit", Result("Saved.", diff="-x\n+y"))], True),
    ],
)
def test_the_mock_reviewer_goes_by_the_evidence(calls, accept):
    done = [ToolFinished(call(name, file_path="a.py"), result) for name, result in calls]
    case = evidence("Go", "Replace 'x' with 'y' in a.py", done, "All done, and it works.")
    verdict = review({"system": REVIEWER, "messages": [{"role": "user", "content": case}]})
    assert json.loads(verdict)["accept"] is accept


def test_evidence_is_bounded_and_says_what_is_missing():
    big = "x" * 50_000
    case = evidence("Go", "Go", [ToolFinished(call("Write", content=big), Result(big, diff=big))] * 300, "")
    assert len(case) < 3 * MAX_EVIDENCE_BYTES
    assert json.loads(case)["calls_left_out"] == 100
