"""What the brain says without using a tool: greetings, and suggestions that work with the tools on offer."""

import re

from mock_model.brain.job import Job
from mock_model.brain.replay import Procedure
from mock_model.brain.toolbox import Toolbox
from mock_model.brain.wording import listed, shortened

HINT = "I am a mock model with a few fixed rules, so try "
FIX = "Fix the failing tests"
WITHOUT_TOOLS = "My name is Ada. What is my name?"
# Each with the abilities that it needs. A hint offers the first three that are possible.
SUGGESTIONS = {
    "What does this project do?": ("reads files",),
    "List the files": ("lists files",),
    FIX: ("reads files", "lists files", "edits files", "runs commands"),
    "Run the tests": ("runs commands",),
    "Search for `import`": ("searches files",),
    "List the functions": ("reads files", "lists files"),
    "Read README.md": ("reads files",),
    "Create todo.txt with `Call the bank`": ("writes files",),
    "Remember that I prefer tabs": ("keeps notes",),
    "What tools do you have?": (),
}


def suggestions(tools: Toolbox) -> list[str]:
    if not tools.tools:
        return [WITHOUT_TOOLS]
    return [request for request, needs in SUGGESTIONS.items() if all(map(tools.can, needs))]


def hint(tools: Toolbox) -> str:
    requests = [f"“{request}”" for request in suggestions(tools)[:3]]
    return f"{HINT}{listed(requests, 'or')}."


def tip(clause: str) -> str:
    """What would make a declined clause clear, where its wording shows that."""
    if re.search(r"\b(it|them|that|this)\??$", clause, re.I) and not clause.lower().startswith("undo"):
        return " If you mean a file, a function or the tests, name it."
    if re.match(r"(add|append|write|create|replace|change|insert|put)\b", clause, re.I):
        return " I can only write text that you give me, in backticks or quotation marks."
    if re.match(r"(run|execute)\b", clause, re.I):
        return " Put a command in backticks."
    return ""


def greet(job: Job) -> Procedure[str]:
    yield from ()
    return f"Hello. {hint(job.tools)}"


def introduce(job: Job) -> Procedure[str]:
    yield from ()
    examples = "\n".join(f"- {request}" for request in suggestions(job.tools))
    return f"I am a mock model: fixed rules that stand in for a language model. Here you can try:\n{examples}"


def acknowledge(job: Job) -> Procedure[str]:
    yield from ()
    if re.search(r"thank|thx|cheers", job.talk.request, re.I):
        return "You're welcome."
    return "All right."


def take_note(job: Job, remark: str) -> Procedure[str]:
    yield from ()
    return f"Noted. I took “{shortened(remark, 80)}” as a remark, and did nothing about it."


def name_tools(job: Job) -> Procedure[str]:
    yield from ()
    names = [tool["name"] for tool in job.tools.tools]
    return f"This request offers me {listed(names) or 'no tools'}."
