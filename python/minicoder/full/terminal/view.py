"""Events as styled text: finished lines for the scrollback, and a few live rows for what is under way.

Outside text gets here only as rich `Text` made from `visible` words, so it is never markup or a code.
"""

import re
import time
from collections import deque
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from minicoder import events
from minicoder.console import visible
from minicoder.full.common.process import clip
from minicoder.full.terminal.activity import Work
from minicoder.full.terminal.diff_rows import diff_rows
from minicoder.full.terminal.markdown import Stream
from minicoder.full.terminal.menu import exact
from minicoder.full.terminal.results import cut, excerpt, folded_diff, quoted, shortened
from minicoder.full.terminal.styled_notices import EarlierPrompt, FileDiff
from minicoder.question import Answer, Question
from minicoder.tool import Call, Result

KEPT_RESULTS = 20  # for unfolding
MAX_UNFOLDED_CHARS = 100_000
ECHO_LINES = 20
WORK_ROWS = 8
LONG_DETAIL_ROWS = 14
PRINTING_ROWS = 6
SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
ASCII = str.maketrans("●│•─…" + SPINNER, "*|--~" + "|/-\\|/-\\|/")
HUNK = re.compile(r"^@@ -\d", re.MULTILINE)


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.0f}s"
    return f"{seconds // 60:.0f}m {int(seconds % 60)}s"


def heading(mark: Text, whose: str, work: Work, seconds: float, room: int) -> Text:
    facts = Text(style="dim")
    if work.calls:
        facts.append(" 1 call" if work.calls == 1 else f" {work.calls} calls")
    if seconds >= 1:
        facts.append(f" {duration(seconds)}")
    title = Text(" ".join(visible(whose + work.title[: 2 * room]).split()))
    title.truncate(max(room - len(mark) - len(facts), 1), overflow="ellipsis")
    title.stylize("bold", 0, len(title.plain.partition("(")[0]))
    return Text.assemble(mark, title, facts)


class View:
    def __init__(self, console: Console, *, thinking: bool = False, folder: str = "") -> None:
        self.console = console
        self.thinking = thinking  # whether reasoning is shown
        self.folder = folder  # the project's, which titles leave out
        self.done: list[Text] = []
        self.held: list[Text] | None = None  # while a question is open, nothing may come below it
        self.blank = False  # whether the last finished line was empty
        self.stream: Stream | None = None
        self.reasoning = False  # whether the latest delta was reasoning
        self.thought: list[str] = []
        self.asked = ""  # the detail of the latest question
        self.answered = 0.0  # when it was
        self.top = Work("")
        self.results = deque[tuple[str, Result]](maxlen=KEPT_RESULTS)  # each with its call's title

    def show(self, event: events.Event, parent: Call | None = None) -> None:
        owner = self.top
        whose = ""
        if parent and not isinstance(event, events.Notice):
            owner = self.top.find(parent)
            whose = f"{owner.title[:60]}: "
        match event:
            case events.TextDelta(text) if not parent:
                self.write(text, reasoning=False)
            case events.ThinkingDelta(text) if not parent:
                self.write(text, reasoning=True)
            case events.CallReady() | events.Reply() if not parent:
                self.end_text()
            case events.ToolStarted(call, title):
                if self.folder:
                    title = title.replace(f"({self.folder}/", "(")
                owner.children[call.id] = Work(title)
                owner.calls += 1
            case events.ToolFinished(call, result, seconds):
                work = owner.children.pop(call.id, Work(call.name))
                if not parent or HUNK.search(result.diff):  # of a sub-agent's calls, only edits are kept
                    self.report(whose, work, result, seconds)
            case events.Retrying(error, seconds):
                owner.drop_calls()
                if self.stream and not parent:
                    self.stream = None
                    error += " The unfinished reply does not count."
                self.say(f"{whose}Retrying in {duration(seconds)}: {error}", "yellow")
            case events.Again(_, detail):
                owner.drop_calls()
                if detail and not parent:
                    self.end_text()
                    self.say(detail, "yellow")
            case EarlierPrompt(text):
                self.end_text()
                self.echo(text.removeprefix("> "))
            case FileDiff(text):
                self.file_diff(text)
            case events.Notice(text):
                self.say(text)
            case events.Stopped():
                self.stop(event, owner, whose)
                if parent and owner.detached:
                    del self.top.children[parent.id]

    def stop(self, event: events.Stopped, owner: Work, whose: str) -> None:
        unfinished = owner.drop_calls()
        if owner is self.top:
            self.end_text()
            for work in unfinished:
                result = Result("Finished.") if work.finished else Result.error("Did not finish.")
                self.report("", work, result, seconds=0)
        if event.reason == "aborted":
            self.say(f"{whose}Interrupted.", "yellow")
        elif event.reason != "finished":
            self.say(f"{whose}Stopped ({event.reason.replace('_', ' ')}). {event.detail}", "red")
        elif owner.detached:
            self.say(f"{whose}Finished.", "dim")
        else:
            owner.finished = time.monotonic()

    def write(self, text: str, *, reasoning: bool) -> None:
        if reasoning != self.reasoning:
            self.end_text()
            self.reasoning = reasoning
            if reasoning:
                self.thought = []
        if reasoning:
            self.thought.append(text)
        if self.thinking or not reasoning:
            self.stream = self.stream or self.open_stream(reasoning=reasoning)
            self.stream.feed(text)

    def open_stream(self, *, reasoning: bool) -> Stream:
        self.add([Text()])
        return Stream(self.console, self.add, "dim italic" if reasoning else "")

    def end_text(self) -> None:
        if self.stream:
            self.stream.close()
        self.stream = None
        self.reasoning = False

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

    def add(self, lines: Sequence[Text]) -> None:
        """Outside code, a run of blank lines becomes one."""
        destination = self.done if self.held is None else self.held
        in_code = self.stream is not None and self.stream.fence is not None
        for line in lines:
            if line or not self.blank or in_code:
                destination.append(line)
            self.blank = not line

    def say(self, words: str, style: str = "") -> None:
        self.add([Text(), Text(visible(words).rstrip(), style)])

    def greet(self, start_line: str) -> None:
        self.add([Text(start_line, "bold"), Text("Type a task, or /help for the commands.", "dim")])

    def file_diff(self, text: str) -> None:
        title, *lines = [visible(cut(line)) for line in text.split("\n")]
        self.say(title, "bold")
        if lines:
            self.add(diff_rows(lines, self.console.width))

    def echo(self, line: str) -> None:
        lines = shortened(line.split("\n"), head=ECHO_LINES - 3, tail=3)
        words = Text(visible("\n".join(lines)[:MAX_UNFOLDED_CHARS]))
        rows = words.wrap(self.console, max(self.console.width - 2, 2))
        indented = "\n  ".join(row.plain.rstrip() for row in rows)
        self.say(f"> {indented}", "bold")

    def unfold(self) -> bool:
        """Print the latest result whole, and next time the one before it."""
        if not self.results:
            return False
        title, result = self.results.pop()
        self.say(title, "bold")
        if 0 < len(result.diff) <= MAX_UNFOLDED_CHARS:
            self.add(diff_rows(visible(result.diff).split("\n"), self.console.width))
        else:
            self.add([Text(clip(visible(result.diff or result.text), MAX_UNFOLDED_CHARS))])
        return True

    def pose(self, question: Question) -> None:
        self.asked = question.detail
        title = [Text(), *Text(exact(question.title), "bold yellow").wrap(self.console, self.console.width)]
        self.add(title)
        if question.prose:
            stream = self.open_stream(reasoning=False)
            stream.feed(exact(question.detail))
            stream.close()
        elif question.diff and HUNK.search(question.detail):
            self.done += diff_rows(exact(question.detail).split("\n"), self.console.width)
        else:
            self.done += [Text(row) for row in exact(question.detail).splitlines()]
        rows = question.detail.count("\n") + len(question.detail) // self.console.width
        if rows > LONG_DETAIL_ROWS:
            self.add(title)  # again, as the first may have scrolled out of sight
        self.held = []
        self.blank = False

    def answer(self, answer: Answer) -> None:
        held = self.held or []
        self.held = None
        self.blank = False
        self.answered = time.monotonic()
        said = ", ".join(answer.chosen) or answer.text or "(no answer)"
        self.say(f"> {said.strip()}", "yellow")
        self.add(held)

    def report(self, whose: str, work: Work, result: Result, seconds: float) -> None:
        if not work.calls:  # the time that the user took to approve a call is not the call's
            seconds = min(seconds, time.monotonic() - self.answered)
        mark = Text("● ", "red" if result.is_error else "green")
        self.add([Text(), heading(mark, whose, work, seconds, 3 * self.console.width)])
        if result.diff and result.diff != self.asked:  # a diff that was just approved is still in sight
            self.add(folded_diff(result.diff, self.console.width))
        else:
            self.add(excerpt(result, self.console.width, report=bool(work.calls)))
        self.results.append((work.title, result))

    def live(self, since: float | None, height: int, printing: str = "") -> list[Text]:
        """At most `height` rows. `since` is when the run began, if one is under way."""
        now = time.monotonic()
        spinner = SPINNER[int(now * 10) % len(SPINNER)]
        rows = self.stream.tail() if self.stream else []
        if rows or not self.blank:
            rows.append(Text())
        rows += self.work_rows(now, spinner)
        rows += quoted(printing.rstrip().splitlines()[-PRINTING_ROWS:], "dim", self.console.width - 1)
        if since is not None:
            doing = "Thinking" if self.reasoning else "Working"
            progress = f"{spinner} {doing} {duration(now - since)}"
            rows.append(Text.assemble((progress, "cyan"), (" (Esc stops)", "dim")))
        return rows[-height:]

    def work_rows(self, now: float, spinner: str) -> list[Text]:
        tree = list(self.top.walk())
        rows = []
        for depth, work in tree[:WORK_ROWS]:
            symbol = "●" if work.finished else spinner
            mark = Text("  " * depth + f"{symbol} ", "cyan")
            began = work.began if work.calls else max(work.began, self.answered)
            ended = work.finished or now
            rows.append(heading(mark, "", work, ended - began, self.console.width - 1))
        if len(tree) > WORK_ROWS:
            rows.append(Text(f"  … {len(tree) - WORK_ROWS} more", "dim"))
        return rows

    def take(self) -> str:
        """The lines that were finished since the last call, ready to print."""
        if not self.done:
            return ""
        text = self.encode(self.done)
        self.done = []
        return text + "\n"

    def encode(self, lines: Sequence[Text]) -> str:
        with self.console.capture() as capture:
            for line in lines:
                self.console.print(line, soft_wrap=True)
        text = capture.get().removesuffix("\n")
        return text.translate(ASCII) if self.console.options.ascii_only else text
