"""TodoWrite: the model's plan for a long task. The list is kept as the very text that everyone reads."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from minicoder.messages import Json, Message, text_of
from minicoder.tool import Access, Arguments, Result, Tool, define

MAX_TODOS = 100
MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]"}
EMPTY = "The to-do list is empty."
RENDERED = re.compile(rf"^To-do list:(?:\n\[[ >x]\] .*)+|^{re.escape(EMPTY)}", re.MULTILINE)


class Todo(BaseModel):  # not strict: some models add an id or an activeForm out of habit
    content: str = Field(pattern=r"\S")
    status: Literal["pending", "in_progress", "completed"]


class TodoWrite(Arguments):
    """Replace your to-do list, for work of three or more steps.
    Keep one item in_progress, and mark each completed as soon as it is."""

    todos: list[Todo] = Field(max_length=MAX_TODOS)

    @classmethod
    def model_json_schema(cls, *_: object, **__: object) -> Json:
        """By hand, because pydantic's has references and titles, which every request would pay for."""
        fields = {"content": {"type": "string"}, "status": {"type": "string", "enum": list(MARKS)}}
        todo = {"type": "object", "properties": fields, "required": list(fields)}
        todos = {"type": "array", "items": todo}
        return {"type": "object", "properties": {"todos": todos}, "required": ["todos"]}


@dataclass
class Todos:
    text: str = ""  # what compaction must carry over; empty if there is no list

    def tool(self) -> Tool:
        async def write(args: TodoWrite) -> Result:
            lines = [f"{MARKS[todo.status]} {' '.join(todo.content.split())}" for todo in args.todos]
            self.text = "\n".join(["To-do list:", *lines]) if lines else ""
            return Result(self.text or EMPTY)

        return define(TodoWrite, write, lambda _: Access("internal"))

    def restore(self, messages: Iterable[Message]) -> None:
        """Take the last list in a history: a call's result, or the text that compaction carried over."""
        calls, latest = set[str](), EMPTY
        for message in messages:
            for block in message["content"]:
                words = ""
                if block["type"] == "tool_use" and block["name"] == "TodoWrite":
                    calls.add(block["id"])
                elif block["type"] == "tool_result" and block["tool_use_id"] in calls:
                    words = text_of(block["content"])
                elif block["type"] == "text" and message["role"] == "user":
                    words = block["text"]
                latest = [latest, *RENDERED.findall(words)][-1]
        self.text = "" if latest == EMPTY else latest
