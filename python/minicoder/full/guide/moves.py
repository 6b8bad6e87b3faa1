"""The moves that a small model is offered, and the schema that holds it to them."""

from collections.abc import Sequence

from minicoder.full.guide.job import Job
from minicoder.messages import Json
from minicoder.tool import Tool

STRING = {"type": "string"}
ANSWER = "Answer"
BASIC = {  # what each is for, and the few arguments that matter
    "Read": ("Show a file.", ["file_path"]),
    "Grep": ("Find the lines of the project that match a regular expression.", ["pattern"]),
    "Edit": ("Replace a piece of a file that you have read.", ["file_path", "old_string", "new_string"]),
    "Write": ("Create a file, or replace all of one that you have read.", ["file_path", "content"]),
    "Bash": ("Run a shell command in the project folder.", ["command"]),
}


def described(tools: Sequence[Tool]) -> str:
    lines = []
    for tool in tools:
        purpose, arguments = BASIC[tool.name]
        lines.append(f"- {tool.name}({', '.join(arguments)}): {purpose}")
    lines.append(f"- {ANSWER}(text): Reply to the user, when the work is done.")
    return "\n".join(lines)


def object_of(properties: Json) -> Json:
    required = list(properties)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def move(name: str, arguments: Json) -> Json:
    return object_of({"name": {"const": name}, "arguments": arguments})


ORDER = True
WHOLE = True


def one_of(paths: Sequence[str]) -> Json:
    return {"type": "string", "enum": list(paths)}


def moves_of(name: str, job: Job, files: list[str]) -> list[Json]:
    _, parameters = BASIC[name]
    arguments: Json = dict.fromkeys(parameters, STRING)
    paths = None
    if name == "Read":
        paths = [path for path in files if not ORDER or path not in job.in_view()]
    if name == "Edit":
        paths = files
        if ORDER:
            paths = [path for path, short in job.opened().items() if not (short and WHOLE)]
    if paths == []:
        return []
    if paths:
        arguments["file_path"] = one_of(paths)
    return [move(name, object_of(arguments))]


def reply_schema(tools: Sequence[Tool], job: Job, files: list[str]) -> Json:
    names = [tool.name for tool in tools]
    looking = ORDER and not job.steps and bool(files)
    if looking:
        names = [name for name in names if name in ("Read", "Grep")]
    if ORDER:
        names = [name for name in names if name not in job.repeating()]
    moves = []
    for name in names:
        moves += moves_of(name, job, files)
    if not looking:
        moves.append(move(ANSWER, object_of({"text": STRING})))
    return {"anyOf": moves}
