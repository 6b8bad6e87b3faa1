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

from mock_model.brain.conversation import Call, Conversation, Result
from mock_model.brain.wording import listed

MAX_ATTEMPTS = 4  # of one call whose result keeps being interrupted or cleared
LISTING = {"grep", "glob"}
LOOKING = {"read", *LISTING}  # safe to repeat when compaction has cleared the result
PICKING_UP = "I'll pick up where I left off."
CHANGED_CALL = (
    "I stopped: my last {} call came back with other arguments than I gave it, so I cannot tell what it "
    "did. If it changed anything, I have not undone that."
)

T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    say: str
    calls: tuple[Call, ...] = ()


Procedure = Generator[Step, list[Result], T]


class Stuck(Exception):
    """A procedure cannot go on. The message is what the user is told."""


def replay(procedure: Procedure[str], talk: Conversation) -> Step:
    unused: dict[str, deque[Result]] = defaultdict(deque)  # the results that no step has been given yet
    for age, (call, result) in enumerate(reversed(talk.past)):
        # A long task needs its listing again after every compaction, so only recent losses count.
        if not (result.cleared and call.name.lower() in LISTING and age >= MAX_ATTEMPTS):
            unused[_key(call)].appendleft(result)
    try:
        step = next(procedure)
        while True:
            results = []
            missing = []
            for call in step.calls:
                found = _take(call, unused[_key(call)])
                if found is None:
                    missing.append(call)
                else:
                    results.append(found)
            if missing:
                break
            step = procedure.send(results)
    except StopIteration as finished:
        return Step(finished.value)
    if talk.said and talk.said[-1].strip() in (step.say.strip(), PICKING_UP):
        for call in missing:
            if _came_back_changed(call, talk.last_calls, unused):
                return Step(CHANGED_CALL.format(call.name))
    return Step(PICKING_UP if results else step.say, tuple(missing))


def _key(call: Call) -> str:
    """An agent may fill in the switches that a call left out, and send it back like that."""
    given = {name: value for name, value in call.input.items() if value is not None and value is not False}
    return json.dumps([call.name, given], sort_keys=True)


def _came_back_changed(call: Call, last_calls: list[Call], unused: dict[str, deque[Result]]) -> bool:
    """Whether this call, which has just been made, is in the history with other arguments.

    Its result would then never be found, and the call would be made for ever. After compaction one page
    of a file can look like that too, so a call that only looks is given a few tries.
    """
    limit = MAX_ATTEMPTS if call.name.lower() in LOOKING else 1
    return any(other.name == call.name and len(unused[_key(other)]) >= limit for other in last_calls)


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
