"""Events as plain lines of text."""

from dataclasses import dataclass, field

from minicoder.console import say
from minicoder.events import (
    Again,
    Event,
    Notice,
    Retrying,
    Stopped,
    TextDelta,
    ThinkingDelta,
    ToolFinished,
    ToolStarted,
)
from minicoder.full.terminal.console import show_result


@dataclass
class Printer:
    thinking: bool = False
    streaming: type | None = None  # the kind of delta that the cursor is in the middle of
    titles: dict[str, str] = field(default_factory=dict)  # of running calls
    last: str = ""

    def show(self, event: Event) -> None:
        match event:
            case TextDelta() | ThinkingDelta() if self.thinking or isinstance(event, TextDelta):
                if self.streaming is not type(event):
                    self.line("(thinking) " * isinstance(event, ThinkingDelta), end="")
                say(event.text, end="")
                self.streaming = type(event)
            case ToolStarted(call, title):
                self.titles[call.id] = title
                self.line(f"* {title}")
            case ToolFinished(call, result):
                title = self.titles.pop(call.id, call.name)
                if self.streaming or self.last != f"* {title}":  # other lines came between: say whose it is
                    self.line(f"  {title} gave")
                show_result(result)
            case Retrying(error, seconds):
                self.line(f"[retrying in {seconds:.2f} s] {error}")
            case Again(reason, detail) if detail:
                self.line(f"[again: {reason}] {detail}")
            case Notice(text):
                self.line(f"[note] {text}")
            case Stopped(reason, detail):
                self.line(f"[stopped: {reason}] {detail}".rstrip())

    def line(self, words: str = "", end: str = "\n") -> None:
        say("\n" * bool(self.streaming) + words, end)
        self.streaming, self.last = None, words
