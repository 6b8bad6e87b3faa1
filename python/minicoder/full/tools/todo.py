"""TodoWrite: the model's plan for a long task. The list is kept as the very text that everyone reads."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, Field, WithJsonSchema

from minicoder.messages import Message, text_of
from minicoder.tool import Access, Arguments, Result, Tool, define

MAX_TODOS = 100
MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]"}
EMPTY = "The to-do list is empty."
HEADING = "To-do list:"
ITEM = r"\n\[[ >x]\] .*"
RENDERED = re.compile(rf"^{HEADING}(?:{ITEM})+|^{re.escape(EMPTY)}", re.MULTILINE)
# By hand, because pydantic's schema has references and titles, which every request would pay for.
FIELDS = {"content": {"type": "string"}, "status": {"type": "string", "enum": list(MARKS)}}
SCHEMA = WithJsonSchema({"type": "object", "properties": FIELDS, "required": list(FIELDS)})


class Todo(BaseModel):  # not strict: some models add an id or an activeForm out of habit
    content: str = Field(pattern=r"\S")
    status: Literal["pending", "in_progress", "completed"]


class TodoWrite(Arguments):
    """Replace your to-do list, for work of three or more steps.
    Keep one item in_progress, and mark each completed as soon as it is."""

    todos: list[Annotated[Todo, SCHEMA]] = Field(max_length=MAX_TODOS)


@dataclass
class Todos:
    text: str = ""  # what compaction must carry over; empty if there is no list

    def tool(self) -> Tool:
        async def write(args: TodoWrite) -> Result:
            lines = [HEADING]
            for todo in args.todos:
                one_line = " ".join(todo.content.split())
                lines.append(f"{MARKS[todo.status]} {one_line}")
            self.text = "\n".join(lines) if args.todos else ""
            return Result(self.text or EMPTY, diff=self.text)  # which the user is shown whole

        return define(TodoWrite, write, lambda _: Access("internal"))

    def restore(self, messages: Iterable[Message]) -> None:
        """Take the last list in a history: a call's result, or the text that compaction carried over."""
        calls: set[str] = set()
        lists = [EMPTY]
        for message in messages:
            for block in message["content"]:
                if block["type"] == "tool_use" and block["name"] == "TodoWrite":
                    calls.add(block["id"])
                elif block["type"] == "tool_result" and block["tool_use_id"] in calls:
                    lists += RENDERED.findall(text_of(block["content"]))
                elif block["type"] == "text" and message["role"] == "user":
                    lists += RENDERED.findall(block["text"])
        self.text = "" if lists[-1] == EMPTY else lists[-1]
