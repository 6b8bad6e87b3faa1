"""The book's printer, which also shows reasoning and diffs, and says whose result is whose."""

from minicoder import printer
from minicoder.console import say, show_result
from minicoder.events import Event, TextDelta, ThinkingDelta, ToolFinished, ToolStarted
from minicoder.tool import Call, Result


class Printer(printer.Printer):
    def __init__(self, thinking: bool = False) -> None:
        self.thinking = thinking  # whether to show it
        self.mid_thought = False
        self.titles: dict[str, str] = {}  # of running calls, by id
        self.last_line = ""

    def show(self, event: Event) -> None:
        match event:
            case ThinkingDelta(words) if self.thinking:
                if not self.mid_thought:
                    self.line("(thinking) ", end="")
                super().show(TextDelta(words))
                self.mid_thought = True
            case TextDelta() if self.mid_thought:
                self.line(end="")
                super().show(event)
            case ToolStarted(call, title):
                self.titles[call.id] = title
                super().show(event)
            case ToolFinished(call, result):
                self.show_finished(call, result)
            case _:
                super().show(event)

    def show_finished(self, call: Call, result: Result) -> None:
        title = self.titles.pop(call.id, call.name)
        if self.mid_line or self.last_line != f"* {title}":  # other lines came between
            self.line(f"  {title} gave")
        if result.diff:
            for line in result.diff.splitlines():
                say(f"  | {line[:200]}".rstrip())
        elif result.is_error:
            show_result(Result(f"Error: {result.text}"))
        else:
            show_result(result)

    def line(self, words: str = "", end: str = "\n") -> None:
        super().line(words, end)
        self.mid_thought = False
        self.last_line = words
