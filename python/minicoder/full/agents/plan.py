"""A team's plan: what the planner is asked for, and the checks that its answer must pass."""

import re
from graphlib import CycleError, TopologicalSorter
from itertools import takewhile

from pydantic import BaseModel, ConfigDict, Field

MAX_STEPS = 50
PLANNER = f"""You are the planner of a team of coding agents. Split the goal into as few steps as will \
do it, at most {MAX_STEPS}. Each step goes to a worker that has tools; you have none. Answer with JSON alone:
{{"steps": [{{"id": "s1", "task": "instructions that stand alone", "files": ["a.py"], "depends_on": []}}]}}
`files` are the files or folders that the step works on, relative to the project. Leave it empty if you \
cannot tell, and the step will run alone. `depends_on` has the ids of the steps that must succeed first. \
All other steps run in parallel."""


class Step(BaseModel):
    # A misspelt `depends_on` must not pass as a step that depends on nothing.
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    id: str = Field(pattern=r"^[\w.-]{1,40}$")
    task: str = Field(pattern=r"\S")
    files: tuple[str, ...] = Field((), max_length=100)
    depends_on: tuple[str, ...] = ()

    def overlaps(self, other: "Step") -> bool:
        """Whether the two might touch one file. A step that names no files might touch any."""
        for mine in self.places():
            for theirs in other.places():
                shared = min(len(mine), len(theirs))
                if mine[:shared] == theirs[:shared]:  # one is inside the other
                    return True
        return False

    def places(self) -> list[list[str]]:
        return [reach(name) for name in self.files or ["."]]


class Plan(BaseModel):
    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)


def reach(name: str) -> list[str]:
    """The parts of the narrowest path that surely holds all that `name` means. No parts: the project."""
    if re.search(r"^[/\\~]|:|\.\.", name):
        return []
    parts = [part for part in re.split(r"[/\\]", name.strip().casefold()) if part not in ("", ".")]
    return list(takewhile(lambda part: not re.search(r"[*?\[{]", part), parts))


def parse_plan(source: str) -> list[Step]:
    """The steps, each after those it depends on. Raises ValueError with words that the planner can act on."""
    steps: dict[str, Step] = {}
    for step in Plan.model_validate_json(source).steps:
        if step.id in steps:
            raise ValueError(f"Two steps have the id {step.id}.")
        steps[step.id] = step
    needed = {need for step in steps.values() for need in step.depends_on}
    missing = needed - steps.keys()
    if missing:
        raise ValueError(f"`depends_on` names steps that do not exist: {', '.join(sorted(missing))}.")
    try:
        order = TopologicalSorter({step.id: step.depends_on for step in steps.values()}).static_order()
        return [steps[id] for id in order]
    except CycleError as error:
        raise ValueError(f"These steps wait for each other: {' -> '.join(error.args[1])}.") from error
