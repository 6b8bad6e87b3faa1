"""A task as the learner meets it: its words, the files that it starts from and those of its answer.

exercise.py is read here, not imported, because its `minicoder` is the chapter's own and needs packages.
"""

import ast
import difflib
from dataclasses import dataclass
from typing import Any

from course.chapters import Chapter
from course.exercises.source import Function, blank, extract, wrapped
from course.exercises.task import Extension, Repair
from course.program import program

EXTENSION = "extension.py"
HEADER = '"""Your addition to the agent, which already calls it."""\n\n'


@dataclass(frozen=True)
class Sheet:
    chapter: Chapter
    kind: str  # "exercise" or "stretch"
    task: Extension | Repair
    rules: list[str]

    def command(self, name: str) -> str:
        flag = " --stretch" if self.kind == "stretch" else ""
        return f"{program()} {name} {self.chapter.number}{flag}"

    def text(self) -> str:
        """Markdown that also reads well in a terminal and in a docstring."""
        return wrapped("\n".join([self.task.brief, "", *(f"- {rule}" for rule in self.rules)]))

    def edited(self) -> dict[str, str]:
        files = self.chapter.sources()
        for edit in self.task.edits:
            files = edit.applied(files)
        return files

    def start(self) -> dict[str, str]:
        if isinstance(self.task, Repair):
            return self.edited()
        files = self.answer()
        files[EXTENSION] = blank(files[EXTENSION], self.task.function, f"YOUR TASK\n{self.text()}")
        return files

    def answer(self) -> dict[str, str]:
        files = self.edited()
        if isinstance(self.task, Extension):
            source = (self.chapter.folder / "exercise.py").read_text("utf-8")
            return {**files, EXTENSION: HEADER + extract(source, self.task.function)}
        for edit in self.task.fix:
            files = edit.applied(files)
        return files

    def diff(self) -> list[str]:
        before, after = self.start(), self.answer()
        if isinstance(self.task, Extension):  # without the task's words, which would bury the answer
            before[EXTENSION] = blank(after[EXTENSION], self.task.function, "YOUR TASK")
        lines: list[str] = []
        for name in before:
            old, new = before[name].splitlines(), after[name].splitlines()
            lines += difflib.unified_diff(old, new, f"start/{name}", f"solved/{name}", lineterm="")
        return lines


def read_sheet(chapter: Chapter, kind: str = "exercise") -> Sheet:
    source, name = (chapter.folder / "exercise.py").read_text("utf-8"), kind.upper()
    scope: dict[str, Any] = {}
    exec(extract(source, name), scope)
    rules = [
        " ".join((ast.get_docstring(node) or "").split())
        for node in ast.parse(source).body
        if isinstance(node, Function) and f"{name}.rule" in map(ast.unparse, node.decorator_list)
    ]
    return Sheet(chapter, kind, scope[name], rules)
