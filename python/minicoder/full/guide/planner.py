"""Decide the next reply of a job: look, then plan and act, then answer."""

import re
from dataclasses import dataclass, field

from minicoder.full.guide.interview import Interview
from minicoder.full.guide.job import Job
from minicoder.full.guide.rewriting import file_call
from minicoder.full.guide.schemas import list_of, object_of, one_of, words
from minicoder.messages import Json
from minicoder.tool import Tool

MAX_ROUNDS = 6
MAX_STEPS = 4  # in one round
MAX_HITS = 20
SEARCH = {"output_mode": "content", "head_limit": MAX_HITS}


@dataclass
class Round:
    """What one reply says and does. With no calls, it is time to answer."""

    plan: str = ""
    calls: list[tuple[str, Json]] = field(default_factory=list)


@dataclass
class Planner:
    interview: Interview
    job: Job
    tools: dict[str, Tool]
    files: list[str]
    brief: str  # the request and the rules, said again just before each question

    async def is_question(self) -> bool:
        question = (
            "Is the user only asking a question, or is there a task to carry out? "
            'Reply {"kind": "question"} or {"kind": "task"}.'
        )
        answer = await self.interview.in_json(question, object_of(kind=one_of(["question", "task"])))
        return bool(answer["kind"] == "question")

    async def next_round(self, *, is_question: bool) -> Round:
        rounds = self.job.rounds
        if not rounds and self.files and "Read" in self.tools:
            return await self.look()
        if len(rounds) >= MAX_ROUNDS or (rounds and all(step.saved_a_file for step in rounds[-1])):
            return Round()
        if is_question:
            return Round()
        return await self.act()

    async def look(self) -> Round:
        question = "List, as JSON, all the files that may have to do with this. You will be shown them."
        schema = object_of(files=list_of(one_of(self.files), 1, min(MAX_STEPS, len(self.files))))
        answer = await self.interview.in_json(question, schema)
        return Round(calls=[("Read", {"file_path": path}) for path in dict.fromkeys(answer["files"])])

    def kinds_of_step(self) -> dict[str, tuple[str, Json]]:
        pages = self.job.pages()
        unread = [path for path in self.files if path not in pages]
        kinds = {}
        if "Write" in self.tools and self.files:
            kinds["edit"] = ("FILE", one_of(self.files))
        if "Write" in self.tools:
            kinds["create"] = ("NEW FILE", words(200))
        if "Read" in self.tools and unread:
            kinds["read"] = ("FILE", one_of(unread))
        if "Bash" in self.tools:
            kinds["run"] = ("SHELL COMMAND", words(500))
        return kinds

    async def act(self) -> Round:
        kinds = self.kinds_of_step()
        forms = ", ".join(f'{{"{kind}": {meaning}}}' for kind, (meaning, _) in kinds.items())
        has_acted = any(step.name not in ("Read", "Grep") for step in self.job.steps)
        question = f"{self.brief}\nSay briefly what must be done, and in which files."
        if has_acted:
            question = f"{self.brief}\nSay briefly whether that is done now. If it is, give no steps."
        question += f' Reply {{"plan": ..., "steps": [...]}}, where a step is one of {forms}.'
        step = {"anyOf": [object_of(**{kind: schema}) for kind, (_, schema) in kinds.items()]}
        fewest = 0 if has_acted or not self.job.from_user else 1
        answer = await self.interview.in_json(question, object_of(plan=words(400), steps=list_of(step, fewest, MAX_STEPS)))
        steps = list(dict.fromkeys(pair for step in answer["steps"] for pair in step.items()))
        pages = self.job.pages()
        unread = [target for kind, target in steps if kind != "run" and target in self.files and target not in pages]
        if unread:
            return Round(calls=[("Read", {"file_path": path}) for path in dict.fromkeys(unread)])
        self.interview.story.append(f"You said: {answer['plan']}")
        calls = []
        done = set()
        for kind, target in steps:
            if kind == "run":
                if not any(step.arguments == {"command": target} for step in self.job.rounds[-1]):
                    calls.append(("Bash", {"command": target}))
            elif target not in done:
                done.add(target)
                call = await file_call(self.interview, target, pages.get(target), self.brief)
                if call:
                    calls.append(call)
        return Round(answer["plan"], calls)
