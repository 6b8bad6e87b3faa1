"""A task as the learner meets it: its words, its blank and its answer.

exercise.py is read here, not imported, because its `minicoder` is the chapter's own and needs packages.
"""

import ast
import difflib
from dataclasses import dataclass
from typing import Any

from course.book.excerpt import definition
from course.chapters import Chapter
from course.exercises.source import Function, blank, extract, wrapped
from course.exercises.task import Task

STRETCH_HEADER = '"""The stretch task. It is checked against the book\'s chapter, not your copy of it."""\n\n'


@dataclass(frozen=True)
class Sheet:
    chapter: Chapter
    kind: str  # "exercise" or "stretch"
    task: Task
    rules: list[str]

    def command(self, name: str) -> str:
        return f"python run.py {name} {self.chapter.number}" + (
            " --stretch" if self.kind == "stretch" else ""
        )

    def text(self) -> str:
        """Markdown that also reads well in a terminal and in a docstring."""
        return wrapped("\n".join([self.task.brief, "", *(f"- {rule}" for rule in self.rules)]))

    def answer(self) -> str:
        if self.kind == "exercise":
            return (self.chapter.folder / self.task.file).read_text("utf-8-sig")
        source = (self.chapter.folder / "exercise.py").read_text("utf-8")
        return STRETCH_HEADER + extract(source, self.task.symbols[0])

    def blank(self) -> str:
        first, *others = self.task.symbols
        source = blank(self.answer(), first, f"YOUR TASK\n{self.text()}")
        for symbol in others:
            source = blank(source, symbol, f"YOUR TASK: see {first}.")
        return source

    def diff(self) -> list[str]:
        empty = self.answer()
        for symbol in self.task.symbols:
            empty = blank(empty, symbol)
        sides, file = (empty.splitlines(), self.answer().splitlines()), self.task.file
        return list(difflib.unified_diff(*sides, f"blank/{file}", f"solved/{file}", lineterm=""))


def read_sheet(chapter: Chapter, kind: str = "exercise") -> Sheet:
    source, name = (chapter.folder / "exercise.py").read_text("utf-8"), kind.upper()
    scope: dict[str, Any] = {"Task": Task}
    exec(definition(source, name), scope)
    rules = [
        " ".join((ast.get_docstring(node) or "").split())
        for node in ast.parse(source).body
        if isinstance(node, Function) and f"{name}.rule" in map(ast.unparse, node.decorator_list)
    ]
    return Sheet(chapter, kind, scope[name], rules)
