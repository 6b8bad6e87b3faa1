"""Work out which of an agent's tools does a job, from names, descriptions and schemas alone."""

import re
from dataclasses import dataclass

from course.grader.checks import Failure
from mock_model.backend import Json

# For each argument that the grader has to give, the words that a parameter for it may have in its name.
ARGUMENTS = {
    "path": "path filename filepath file",
    "content": "content contents text data body",
    "old": "old search find before original",
    "new": "new replacement replace after",
    "command": "command cmd script argv line",
    "pattern": "pattern regex regexp query text",
    "prompt": "prompt task instructions brief message job goal",
    "note": "text content note fact body value",
}


@dataclass(frozen=True)
class Job:
    purpose: str
    verbs: str  # one of these is in the tool's name, or else in the first sentence of its description
    arguments: tuple[str, ...]


READ = Job("reads a file", "read view cat open show", ("path",))
WRITE = Job("writes a file", "write create save put", ("path", "content"))
EDIT = Job("replaces text in a file", "edit replace patch substitute change", ("path", "old", "new"))
SHELL = Job("runs a shell command", "bash shell sh exec execute run command terminal", ("command",))
SEARCH = Job("searches inside files", "grep ripgrep rg search", ("pattern",))
DELEGATE = Job("starts a sub-agent", "agent subagent delegate task spawn", ("prompt",))
REMEMBER = Job("saves a note", "memory remember memorize memorise note", ("note",))


def words_in(text: str) -> list[str]:
    """`readFile`, `read_file` and "Reads a file" all hold the word "read"."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)]
    return words + [word.removesuffix("s") for word in words]


def mentions(text: str, words: str) -> bool:
    return not set(words.split()).isdisjoint(words_in(text))


def parameter_for(argument: str, free: Json) -> str | None:
    """Names count before descriptions, and an earlier word in ARGUMENTS before a later one."""
    takes_text = {}
    for name, schema in free.items():
        if schema.get("type") not in ("boolean", "integer", "number", "object") and "enum" not in schema:
            takes_text[name] = schema
    for word in ARGUMENTS[argument].split():
        named = [name for name in takes_text if mentions(name, word)]
        if named:
            return min(named, key=len)
    for name, schema in takes_text.items():
        if mentions(str(schema.get("description")), ARGUMENTS[argument]):
            return name
    return None


def properties(schema: Json) -> Json:
    return {name: each for name, each in (schema.get("properties") or {}).items() if isinstance(each, dict)}


def filled(job: Job, schema: Json, values: dict[str, str], label: str) -> Json | None:
    """The values under the schema's own names, or None if it has no place for one of them."""
    free, waiting = properties(schema), dict(values)
    arguments: Json = {}
    for name, each in properties(schema).items():
        if "old" in waiting and isinstance(each.get("items"), dict):  # it may take a list of edits
            change = filled(job, each["items"], {"old": waiting["old"], "new": waiting["new"]}, label)
            if change:
                arguments[name] = [change]
                del free[name], waiting["old"], waiting["new"]
    for argument, value in waiting.items():
        parameter = parameter_for(argument, free)
        if parameter is None:
            return None
        arguments[parameter] = value
        if free.pop(parameter).get("type") == "array":
            arguments[parameter] = ["bash", "-c", value] if argument == "command" else [value]
    for name, each in free.items():
        if name in (schema.get("required") or []):
            arguments[name] = stand_in(job, name, each, label)
        elif each.get("type") == "boolean" and mentions(name, "background"):
            arguments[name] = False  # the grader waits for every result
    return arguments


def stand_in(job: Job, name: str, schema: Json, label: str) -> object:
    """A harmless value for a required parameter that the job has no use for."""
    if "default" in schema:
        return schema["default"]
    if schema.get("enum"):
        fitting = [option for option in schema["enum"] if mentions(str(option), f"{job.verbs} save add")]
        return (fitting or schema["enum"])[0]
    kind = schema.get("type")
    if isinstance(kind, list):
        if "null" in kind:
            return None
        kind = kind[0]
    if kind in ("integer", "number"):
        return 1 if mentions(name, "offset start") else 60_000
    if mentions(name, "path folder dir directory cwd workdir"):
        return "."
    empty: Json = {"boolean": False, "array": [], "object": {}}
    return empty.get(str(kind), label)


def likeness(job: Job, tool: Json) -> int:
    """How surely the tool is meant for the job. 0 is not at all."""
    if tool["name"].lower() in job.verbs.split():
        return 4
    first_sentence = re.split(r"\.\s|\n", (tool.get("description") or "").strip())[0]
    about = " ".join([tool["name"], first_sentence, *properties(tool["input_schema"])])
    if job is SEARCH and not mentions(about, "file path folder directory grep"):
        return 0  # it searches something else, such as the web
    if mentions(tool["name"], job.verbs):
        return 3
    for schema in properties(tool["input_schema"]).values():
        if mentions(str(schema.get("enum")), job.verbs):  # one tool with several commands
            return 2
    return 1 if mentions(first_sentence, job.verbs) else 0


class Tools:
    """Makes calls in the terms of the tools that one request offers."""

    def __init__(self, request: Json) -> None:
        self.offered: list[Json] = [tool for tool in request.get("tools") or [] if "input_schema" in tool]

    def find(self, job: Job) -> Json | None:
        fitting = []
        for tool in self.offered:
            if likeness(job, tool) and self.fits(job, tool) and not self.does_more(job, tool):
                fitting.append(tool)
        return max(fitting, key=lambda tool: likeness(job, tool), default=None)

    def fits(self, job: Job, tool: Json) -> bool:
        return filled(job, tool["input_schema"], dict.fromkeys(job.arguments, ""), "") is not None

    def does_more(self, job: Job, tool: Json) -> bool:
        """An editor's description may well say "a file that you have read", and it is still no reader."""
        if likeness(job, tool) > 1:
            return False
        others = [other for other in (WRITE, EDIT) if len(other.arguments) > len(job.arguments)]
        return any(self.fits(other, tool) for other in others)

    def call(self, job: Job, *values: str, label: str = "check") -> Json:
        tool = self.find(job)
        if tool is None:
            raise Failure(self.none_fits(job))
        given = dict(zip(job.arguments, values, strict=True))
        arguments = filled(job, tool["input_schema"], given, label)
        return {"type": "tool_use", "name": tool["name"], "input": arguments}

    def none_fits(self, job: Job) -> str:
        offered = [f"{tool['name']}({', '.join(properties(tool['input_schema']))})" for tool in self.offered]
        wanted = [" or ".join(ARGUMENTS[argument].split()[:2]) for argument in job.arguments]
        return (
            f"No tool {job.purpose}. The grader looks for one of the words {', '.join(job.verbs.split())} in "
            f"a tool's name or first sentence, and for parameters named like this: {'; '.join(wanted)}. "
            f"The agent offers {', '.join(offered)}."
        )
