"""Runs a procedure against the history, to find its next step.

A procedure is a generator: it yields the calls it wants, is sent their results, and returns its report.
The brain keeps nothing between requests, so each request starts the procedure afresh and feeds it the
results that the history already holds. The first step that has none is the reply.
"""

import json
from collections import defaultdict, deque
from collections.abc import Generator
from dataclasses import dataclass
from itertools import takewhile
from typing import TypeVar

from mock_model.brain.conversation import Call, Result
from mock_model.brain.wording import listed

MAX_ATTEMPTS = 4  # of one call whose result keeps being interrupted or cleared
LISTING = {"grep", "glob"}
LOOKING = {"read", *LISTING}  # safe to repeat when compaction has cleared the result

T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    say: str
    calls: tuple[Call, ...] = ()


Procedure = Generator[Step, list[Result], T]


class Stuck(Exception):
    """A procedure cannot go on. The message is what the user is told."""


def replay(procedure: Procedure[str], past: list[tuple[Call, Result]]) -> Step:
    known: dict[str, deque[Result]] = defaultdict(deque)
    for age, (call, result) in enumerate(reversed(past)):
        # A long task needs its listing again after every compaction, so only recent losses count.
        if not (result.cleared and call.name.lower() in LISTING and age >= MAX_ATTEMPTS):
            known[_key(call)].appendleft(result)
    try:
        step = next(procedure)
        while True:
            results = [_take(call, known[_key(call)]) for call in step.calls]
            if missing := [call for call, found in zip(step.calls, results, strict=True) if found is None]:
                half_done = len(missing) < len(step.calls)
                return Step("I'll pick up where I left off." if half_done else step.say, tuple(missing))
            step = procedure.send([found for found in results if found])
    except StopIteration as finished:
        return Step(finished.value)


def _key(call: Call) -> str:
    return json.dumps([call.name, call.input], sort_keys=True)


def _take(call: Call, results: deque[Result]) -> Result | None:
    for attempt in range(1, len(results) + 1):
        result = results.popleft()
        lost = result.interrupted or (result.cleared and call.name.lower() in LOOKING)
        if not lost:
            return result
        if attempt == MAX_ATTEMPTS:
            return Result(result.text, failed=True)
    return None


def attempt(procedure: Procedure[T]) -> Procedure[T | Stuck]:
    """The same procedure, with getting stuck as one of its outcomes."""
    try:
        return (yield from procedure)
    except Stuck as stuck:
        return stuck


def together(procedures: list[Procedure[T]], say: str = "") -> Procedure[list[T | Stuck]]:
    """Run independent procedures side by side, so that their calls share a reply."""
    running = dict(enumerate(map(attempt, procedures)))
    outcomes: dict[int, T | Stuck] = {}
    answers: dict[int, list[Result]] = {}
    while True:
        steps: dict[int, Step] = {}
        for index, procedure in running.items():
            if index not in outcomes:
                try:
                    steps[index] = procedure.send(answers[index]) if index in answers else next(procedure)
                except StopIteration as finished:
                    outcomes[index] = finished.value
        if not steps:
            return [outcomes[index] for index in running]
        calls = tuple(call for step in steps.values() for call in step.calls)
        results = iter((yield Step(say or _in_one_sentence([step.say for step in steps.values()]), calls)))
        answers = {index: [next(results) for _ in step.calls] for index, step in steps.items()}


def joined(reports: list[str | Stuck]) -> str:
    """Several reports as one. If any part got stuck, so has the whole."""
    text = "\n\n".join(map(str, reports))
    if any(isinstance(report, Stuck) for report in reports):
        raise Stuck(text)
    return text


def _in_one_sentence(intentions: list[str]) -> str:
    """Joins "I'll read a." and "I'll read b." as "I'll read a and b."."""
    phrases = [text.removeprefix("I'll ").removesuffix(".").split(" ") for text in dict.fromkeys(intentions)]
    if len(phrases) == 1:
        return intentions[0]
    columns = zip(*(words[:-1] for words in phrases), strict=False)
    shared = [same[0] for same in takewhile(lambda same: len(set(same)) == 1 and "`" not in same[0], columns)]
    rests = [" ".join(words[len(shared) :]) for words in phrases]
    return " ".join(["I'll", *shared, listed(rests)]) + "."
