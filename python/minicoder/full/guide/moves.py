"""The moves that a small model is offered, and the schema that holds it to them."""

from collections.abc import Sequence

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


def reply_schema(tools: Sequence[Tool]) -> Json:
    moves = []
    for tool in tools:
        _, arguments = BASIC[tool.name]
        moves.append(move(tool.name, object_of(dict.fromkeys(arguments, STRING))))
    moves.append(move(ANSWER, object_of({"text": STRING})))
    return {"anyOf": moves}
