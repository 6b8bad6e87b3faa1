"""The planner: one step for each clause of the goal, ordered by shared files and by words such as "then"."""

import json
import re
from collections.abc import Iterator

from mock_model.backend import Json
from mock_model.brain.conversation import own_words, text_of
from mock_model.brain.wording import FILE_NAME, QUOTE, clauses, is_rule, is_statement, masked, unquoted

LATER = re.compile(r"\b(then|next|finally|afterwards|after that)\b", re.I)


def plan(request: Json) -> str | None:
    system = text_of(request.get("system"))
    if request.get("tools") or not ("the planner" in system and "depends_on" in system):
        return None
    steps: list[Json] = []
    stage = 0  # how many steps came before the latest "then"
    for lead_in, task in _tasks(own_words(text_of(request["messages"][0]["content"]))):
        files = _files(task)
        if LATER.search(lead_in):
            stage = len(steps)
        needs = [
            step["id"]
            for number, step in enumerate(steps)
            # A clause with no file of its own, like "run the tests", is about all that came before.
            if number < stage or not files or set(files) & set(step["files"])
        ]
        steps.append({"id": f"s{len(steps) + 1}", "task": task, "files": files, "depends_on": needs})
    return json.dumps({"steps": steps})


def _tasks(goal: str) -> Iterator[tuple[str, str]]:
    """Each clause that asks for something, after the words that join it to the one before."""
    end = 0
    for task in clauses(goal):
        if task and not is_statement(task) and not is_rule(task):
            start = goal.find(task, end)
            yield goal[end:start], task
            end = start + len(task)


def _files(task: str) -> list[str]:
    quoted = [name for name in map(unquoted, QUOTE.findall(task)) if FILE_NAME.fullmatch(name)]
    return list(dict.fromkeys(FILE_NAME.findall(masked(task)) + quoted))
