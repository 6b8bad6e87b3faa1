"""Events as styled text: finished lines for the scrollback, and a few live rows for what is under way.

Outside text gets here only as rich `Text` made from `visible` words, so it is never markup or a code.
"""

import re
import time
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from minicoder import events
from minicoder.console import visible
from minicoder.question import Question
from minicoder.terminal.activity import Activity, Work
from minicoder.terminal.markdown import Stream
from minicoder.terminal.menu import exact
from minicoder.tool import Call, Result

RESULT_LINES = 4
DIFF_LINES = 80
ECHO_LINES = 20
WORK_ROWS = 8
SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
ASCII = str.maketrans("●│•─…" + SPINNER, "*|--~" + "|/-\\|/-\\|/")
DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
HUNK = re.compile(r"^@@ -\d", re.MULTILINE)


def shortened(lines: list[str], head: int, tail: int = 0) -> list[str]:
    hidden = len(lines) - head - tail
    return lines if hidden < 2 else [*lines[:head], f"… {hidden} more lines", *lines[head + hidden :]]


def duration(seconds: float) -> str:
    return f"{seconds:.0f}s" if seconds < 60 else f"{seconds // 60:.0f}m {int(seconds % 60)}s"


class View:
    def __init__(self, console: Console, thinking: bool = False) -> None:
        self.console, self.thinking = console, thinking
        self.done: list[Text] = []
        self.blank = False  # whether the last finished line was empty
        self.stream: Stream | None = None
        self.reasoning = False  # whether the latest delta was reasoning
        self.thought: list[str] = []
        self.asked = ""  # the detail of the latest question
        self.activity = Activity()

    def show(self, event: events.Event, parent: Call | None = None) -> None:
        owner = self.activity.under(parent) if not isinstance(event, events.Notice) else self.activity.top
        whose = f"{owner.title[:60]}: " if parent else ""
        match event:
            case events.TextDelta(text) | events.ThinkingDelta(text) if not parent:
                self.write(text, isinstance(event, events.ThinkingDelta))
            case events.CallReady() | events.Reply() if not parent:
                self.end_text()
            case events.ToolStarted(call, title):
                self.activity.start(owner, call, title)
            case events.ToolFinished(call, result, seconds):
                work = self.activity.end(owner, call.id) or Work(call.name)
                if not parent or HUNK.search(result.diff):  # of a sub-agent's calls, only edits are kept
                    self.report(whose, work, result, seconds)
            case events.Retrying(error, seconds):
                self.activity.clear(owner)
                void = " The unfinished reply does not count." if self.stream and not parent else ""
                if not parent:
                    self.stream = None
                self.say(f"{whose}Retrying in {duration(seconds)}: {error}{void}", "yellow")
            case events.Again(_, detail):
                self.activity.clear(owner)
                if detail and not parent:
                    self.end_text()
                    self.say(detail, "yellow")
            case events.Notice(text):
                self.say(text)
            case events.Stopped():
                self.stop(event, owner, whose)
                if parent and owner.detached:
                    self.activity.end(self.activity.top, parent.id)

    def stop(self, event: events.Stopped, owner: Work, whose: str) -> None:
        if not whose:
            self.end_text()
            for work in owner.children.values():
                if not work.detached:
                    self.report("", work, Result.error("Did not finish."), 0)
        self.activity.clear(owner)
        if event.reason == "aborted":
            self.say(f"{whose}Interrupted.", "yellow")
        elif event.reason != "finished":
            self.say(f"{whose}Stopped ({event.reason.replace('_', ' ')}). {event.detail}", "red")
        elif owner.detached:
            self.say(f"{whose}Finished.", "dim")

    def write(self, text: str, reasoning: bool) -> None:
        if reasoning != self.reasoning:
            self.end_text()
            self.reasoning = reasoning
            if reasoning:
                self.thought = []
        if reasoning:
            self.thought.append(text)
        if self.thinking or not reasoning:
            self.stream = self.stream or self.open_stream(reasoning)
            self.stream.feed(text)

    def open_stream(self, reasoning: bool) -> Stream:
        self.add(Text())
        return Stream(self.console, self.add, "dim italic" if reasoning else "")

    def end_text(self) -> None:
        if self.stream:
            self.stream.close()
        self.stream, self.reasoning = None, False

    def toggle_thinking(self) -> None:
        """Turning it on also shows the latest reasoning, which is usually why the key was pressed."""
        self.thinking = not self.thinking
        if self.thinking and self.thought:
            stream = self.open_stream(reasoning=True)
            stream.feed("".join(self.thought))
            if self.reasoning:
                self.stream = stream
            else:
                stream.close()
        elif self.reasoning:
            self.stream = None

    def add(self, line: Text) -> None:
        in_code = self.stream and self.stream.fence
        if line or not self.blank or in_code:
            self.done.append(line)
        self.blank = not line

    def say(self, words: str, style: str = "") -> None:
        self.add(Text())
        self.add(Text(visible(words).rstrip(), style))

    def echo(self, line: str) -> None:
        self.say("> " + "\n  ".join(shortened(line.split("\n"), ECHO_LINES - 3, 3)), "bold")

    def pose(self, question: Question) -> None:
        self.asked = question.detail
        self.say(exact(question.title), "bold yellow")
        is_diff = HUNK.search(question.detail)
        for line in exact(question.detail).split("\n") if question.detail else []:
            self.done.append(Text(line, DIFF_STYLES.get(line[:1], "") if is_diff else ""))

    def report(self, whose: str, work: Work, result: Result, seconds: float) -> None:
        self.add(Text())
        mark = Text("● ", "red" if result.is_error else "green")
        self.add(self.heading(mark, whose, work, seconds, 3 * self.console.width))
        if result.diff and result.diff != self.asked:  # a diff that was just approved is still in sight
            for line in shortened(result.diff.split("\n"), DIFF_LINES):
                self.add(Text("  " + visible(line[:1000]), DIFF_STYLES.get(line[:1], "")))
            return
        lines = ("Error: " * result.is_error + result.text).rstrip().split("\n")
        for line in shortened(lines, RESULT_LINES // 2, RESULT_LINES // 2):
            words = visible(line[: self.console.width].removesuffix("\r")).expandtabs(4)
            row = Text.assemble(("  │ ", "dim"), (words or " ", "red" if result.is_error else "dim"))
            row.truncate(self.console.width, overflow="ellipsis")
            self.add(row)

    def heading(self, mark: Text, whose: str, work: Work, seconds: float, room: int) -> Text:
        facts = [f"{work.calls} call{'s' * (work.calls > 1)}"] * bool(work.calls)
        facts += [duration(seconds)] * (seconds >= 1)
        after = Text(f" {', '.join(facts)}" if facts else "", "dim")
        title = Text(" ".join(visible(whose + work.title[: 2 * room]).split()))
        title.truncate(max(room - len(mark) - len(after), 1), overflow="ellipsis")
        title.stylize("bold", 0, len(title.plain.partition("(")[0]))
        return Text.assemble(mark, title, after)

    def live(self, since: float | None, height: int) -> list[Text]:
        """At most `height` rows. `since` is when the run began, if one is under way."""
        now = time.monotonic()
        spinner = SPINNER[int(now * 10) % len(SPINNER)]
        rows = self.stream.tail() if self.stream else []
        below = [Text()] if rows or not self.blank else []
        tree = list(self.activity.top.walk())
        for depth, work in tree[:WORK_ROWS]:
            mark = Text(f"{'  ' * depth}{spinner} ", "cyan")
            below.append(self.heading(mark, "", work, now - work.began, self.console.width - 1))
        if len(tree) > WORK_ROWS:
            below.append(Text(f"  … {len(tree) - WORK_ROWS} more", "dim"))
        if since is not None:
            doing = f"{spinner} {'Thinking' if self.reasoning else 'Working'} {duration(now - since)}"
            below.append(Text.assemble((doing, "cyan"), (" (Esc stops)", "dim")))
        return [*rows, *below][-height:]

    def take(self) -> str:
        """The lines that were finished since the last call, ready to print."""
        lines, self.done = self.done, []
        return self.encode(lines) + "\n" if lines else ""

    def encode(self, lines: Sequence[Text]) -> str:
        with self.console.capture() as capture:
            for line in lines:
                self.console.print(line, soft_wrap=True)
        text = capture.get().removesuffix("\n")
        return text.translate(ASCII) if self.console.options.ascii_only else text
