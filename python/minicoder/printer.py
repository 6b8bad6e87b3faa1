"""Events as plain lines of text."""

from minicoder.console import say, show_result
from minicoder.events import (
    Again,
    Event,
    Notice,
    Retrying,
    Stopped,
    TextDelta,
    ToolFinished,
    ToolStarted,
)


class Printer:
    mid_line = False  # whether the cursor is in the middle of the model's text

    def show(self, event: Event) -> None:
        match event:
            case TextDelta(words):
                say(words, end="")
                self.mid_line = True
            case ToolStarted(_, title):
                self.line(f"* {title}")
            case ToolFinished(_, result):
                self.line("", end="")
                show_result(result)
            case Retrying(error, seconds):
                self.line(f"[retrying in {seconds:.2f} s] {error}")
            case Again(reason, detail) if detail:
                self.line(f"[again: {reason}] {detail}")
            case Stopped(reason, detail):
                self.line(f"[stopped: {reason}] {detail}".strip())
            case Notice(words):
                self.line(f"[note] {words}")

    def line(self, words: str, end: str = "\n") -> None:
        if self.mid_line:
            say("")
        say(words, end)
        self.mid_line = False
