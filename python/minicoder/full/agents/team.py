"""A team: a planner splits a goal, workers do the steps side by side, and a reviewer checks each.

The order of work is plain code. Models decide only what the steps are and whether one is done.
"""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar
from uuid import uuid4

from pydantic import ValidationError

from minicoder.events import Event, Events, Notice, Stopped, TextDelta, ToolFinished, ToolStarted
from minicoder.full.agents.plan import PLANNER, Step, parse_plan
from minicoder.full.agents.review import REVIEWER, Verdict, evidence
from minicoder.full.agents.subagent import MAX_RUNNING, Show, Spawn, Spec, run_child
from minicoder.full.common.budget import Budget
from minicoder.full.common.oneshot import json_part
from minicoder.model import Model, ModelError, complete
from minicoder.tasks import Task
from minicoder.tool import Call, Result, problems

MAX_SEND_BACKS = 2
MAX_ANSWER_TOKENS = 16_000
WORKER = Spec("worker", "does one step", disallowed=("Agent",))  # the reviewer would not see a child's calls

T = TypeVar("T")


class Ending(NamedTuple):
    state: str  # completed, failed, skipped or killed
    result: Result


Outcomes = dict[str, Ending]  # by step id


@dataclass(frozen=True)
class Team:
    planner: Model
    reviewer: Model
    spawn: Spawn
    show: Show
    budget: Budget  # only watched here: the models and the workers must charge it themselves
    worker: Spec = WORKER

    async def run(self, goal: str, keep: Callable[[str], None] = lambda _: None) -> Events:
        """`keep` is given the report even after an interruption, since files may have changed by then."""
        try:
            steps = await self.ask(self.planner, PLANNER, goal, parse_plan)
        except (ModelError, ValueError) as error:
            yield Stopped("budget" if self.budget.spent() else "error", f"There is no plan. {error}")
            return
        yield Notice("\n".join(["The plan:", *map(outline, steps)]))
        ended: Outcomes = {}
        try:
            async with aclosing(self.schedule(goal, steps, ended)) as events:
                async for event in events:
                    yield event
        finally:
            words = final_report(steps, ended)
            keep(words)
        yield TextDelta(words)
        yield self.ending(steps, ended)

    async def schedule(self, goal: str, steps: list[Step], ended: Outcomes) -> Events:
        waiting = list(steps)
        running: dict[asyncio.Task[Result], tuple[Step, Call]] = {}
        try:
            while not any(result.stop for _, result in ended.values()):
                for step in [*waiting]:
                    obstacle = self.obstacle(step, ended)
                    if obstacle:
                        waiting.remove(step)
                        ended[step.id] = Ending("skipped", Result.error(obstacle))
                    elif may_start(step, [other for other, _ in running.values()], ended):
                        waiting.remove(step)
                        call = Call(f"step_{uuid4().hex}", "Agent", {"description": outline(step)})
                        yield ToolStarted(call, f"Step({outline(step)})")
                        work = partial(self.work, goal, step, briefing(goal, step, ended), call)
                        running[asyncio.create_task(Task(step.id).run(work))] = step, call
                if not running:
                    return
                done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for task in [task for task in running if task in done]:
                    step, call = running.pop(task)
                    result = task.result()
                    state = "failed" if result.is_error else "completed"
                    ended[step.id] = Ending(state, result)
                    yield ToolFinished(call, result)
        finally:
            for task, (step, _) in running.items():
                task.cancel()
                ended[step.id] = Ending("killed", Result.error("It may have been done in part."))
            await asyncio.gather(*running, return_exceptions=True)
        for step, call in running.values():
            yield ToolFinished(call, ended[step.id].result)

    def obstacle(self, step: Step, ended: Outcomes) -> str:
        failed = [need for need in step.depends_on if need in ended and ended[need].result.is_error]
        if failed:
            return f"It needs {', '.join(failed)}."
        return self.budget.spent()

    async def work(self, goal: str, step: Step, prompt: str, call: Call) -> Result:
        """One worker keeps the step to the end, so it remembers what it did when the work comes back."""
        worker = self.spawn(self.worker, 1)
        calls: list[ToolFinished] = []

        def watch(event: Event) -> None:
            self.show(event, call)
            if isinstance(event, ToolFinished):
                calls.append(event)

        for _ in range(1 + MAX_SEND_BACKS):
            result = await run_child(worker, prompt, watch)
            if result.is_error:
                return result
            case = evidence(goal, step.task, calls, result.text)
            try:
                verdict = await self.ask(self.reviewer, REVIEWER, case, Verdict.model_validate_json)
            except (ModelError, ValueError) as error:
                return Result.error(f"The work was not reviewed. {error}\nThe worker said: {result.text}")
            if verdict.accept:
                return result
            self.show(Notice(f"The reviewer did not accept it: {verdict.feedback}"), call)
            prompt = f"<review-feedback>\nNot accepted. {verdict.feedback}\n</review-feedback>\n{step.task}"
        why = f"Still not accepted after {1 + MAX_SEND_BACKS} tries: {verdict.feedback}"
        return replace(result, text=f"{why}\nThe worker said: {result.text}", is_error=True)

    async def ask(self, model: Model, system: str, prompt: str, parse: Callable[[str], T]) -> T:
        """An answer that does not parse is shown to the model once, with what is wrong with it."""
        for _ in range(2):
            if self.budget.spent():
                raise ValueError(self.budget.spent())
            answer = await complete(model, system, prompt, MAX_ANSWER_TOKENS)
            try:
                return parse(json_part(answer))
            except ValidationError as error:
                problem = problems(error)
            except ValueError as error:
                problem = str(error)
            prompt += f"\n<rejected-answer>\n{answer}\n\nPut this right: {problem}\n</rejected-answer>"
        raise ValueError(f"The model's answer was invalid twice: {problem.lstrip(': ')}")

    def ending(self, steps: list[Step], ended: Outcomes) -> Stopped:
        for _, result in ended.values():
            if result.stop:
                return Stopped("hook", result.stop)
        left = len(steps) - completed(ended)
        if not left:
            return Stopped("finished")
        if self.budget.spent():
            return Stopped("budget", self.budget.spent())
        return Stopped("error", f"{left} of {len(steps)} steps did not complete.")


def may_start(step: Step, running: list[Step], ended: Outcomes) -> bool:
    ready = all(need in ended for need in step.depends_on)
    return ready and len(running) < MAX_RUNNING and not any(map(step.overlaps, running))


def outline(step: Step) -> str:
    after = f" (after {', '.join(step.depends_on)})" if step.depends_on else ""
    return f"{step.id}: {' '.join(step.task.split())}{after}"


def briefing(goal: str, step: Step, ended: Outcomes) -> str:
    lines = [f"Do only your own step, given below. Others are doing the rest of this goal: {goal}"]
    if step.files:
        lines.append(f"Change no files but these: {', '.join(step.files)}")
    lines += [f"Step {need} reported: {ended[need].result.text}" for need in step.depends_on]
    return "\n".join(["<team-context>", *lines, "</team-context>", step.task])


def completed(ended: Outcomes) -> int:
    return [state for state, _ in ended.values()].count("completed")


def final_report(steps: list[Step], ended: Outcomes) -> str:
    parts = [f"The team completed {completed(ended)} of {len(steps)} steps."]
    for step in steps:
        state, result = ended.get(step.id, ("skipped", Result("The team stopped first.")))
        parts.append(f"**{state}** {outline(step)}\n\n{result.text}".strip())
    return "\n\n".join(parts)
