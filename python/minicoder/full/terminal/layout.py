"""Where each part of the live area goes, and what it shows."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.layout import BufferControl, CompletionsMenu, Dimension, FormattedTextControl, Layout
from prompt_toolkit.layout.containers import AnyContainer, ConditionalContainer, HSplit, VerticalAlign, Window
from prompt_toolkit.layout.processors import TabsProcessor
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar

from minicoder.full.terminal.chat import Status

if TYPE_CHECKING:
    from minicoder.full.terminal.screen import Screen

INPUT_ROWS = 10
MENU_ROWS = 12
COMPLETION_ROWS = 8
RESERVED_ROWS = 8  # kept free of live output, for the input and the status line
STYLE = Style.from_dict(
    {
        "completion-menu": "bg:default fg:default",
        "completion-menu.completion.current": "bg:default fg:ansicyan reverse",
        "completion-menu.meta.completion": "bg:default fg:default dim",
        "completion-menu.meta.completion.current": "bg:default fg:default",
    }
)


def arrange(screen: Screen) -> Layout:
    search = SearchToolbar()
    answering = Condition(lambda: screen.answering)

    def text(source: Callable[[Screen], StyleAndTextTuples], wrap: bool, most: int | None = None) -> Window:
        control = FormattedTextControl(lambda: source(screen))
        return Window(control, height=Dimension(max=most), wrap_lines=wrap, dont_extend_height=True)

    def editor(buffer: Buffer, mark: str) -> Window:
        tabs = TabsProcessor(char1=" ", char2=" ")
        return Window(
            BufferControl(buffer, [tabs], search_buffer_control=search.control, preview_search=True),
            height=Dimension(min=1, max=INPUT_ROWS),
            wrap_lines=True,
            dont_extend_height=True,
            get_line_prefix=lambda line, wraps: [("bold ansicyan", "  " if line or wraps else mark)],
        )

    parts: list[AnyContainer] = [
        text(live, wrap=False),
        ConditionalContainer(text(rows, wrap=True, most=MENU_ROWS), Condition(lambda: bool(rows(screen)))),
        ConditionalContainer(editor(screen.draft, "> "), ~answering),
        ConditionalContainer(editor(screen.words, "? "), answering),
        search,
        CompletionsMenu(max_height=COMPLETION_ROWS),
        text(footer, wrap=True),
    ]
    return Layout(HSplit(parts, align=VerticalAlign.TOP), focused_element=screen.draft)


def live(screen: Screen) -> StyleAndTextTuples:
    if not screen.view or screen.menu:  # nothing comes between a question and its options
        return []
    since = screen.driver.began if screen.driver.running else None
    height = max(screen.app.output.get_size().rows - RESERVED_ROWS, 1)
    printing = screen.driver.chat.printing() if screen.driver.chat else ""
    return to_formatted_text(ANSI(screen.view.encode(screen.view.live(since, height, printing))))


def rows(screen: Screen) -> StyleAndTextTuples:
    """A question's options, or else the lines that wait their turn."""
    parts: StyleAndTextTuples = []
    if screen.menu and screen.answering:
        for pointed, label in screen.menu.rows(screen.words.text):
            if pointed:
                parts.append(("[SetCursorPosition]", ""))  # a long menu scrolls to keep this in sight
            parts += [("bold ansicyan", f"> {label}") if pointed else ("", f"  {label}"), ("", "\n")]
    else:
        for line in screen.driver.waiting:
            parts += [("dim", f"waiting: {' '.join(line[:200].split())}"), ("", "\n")]
    return parts[:-1]


def footer(screen: Screen) -> StyleAndTextTuples:
    if screen.menu and screen.answering:
        keys = "Numbers, or Space to tick" if screen.menu.question.multiple else "A number, arrows"
        words = "what to do instead" if "No" in screen.menu.question.options else "your own words"
        return [("dim", f"{keys}, or {words}; then Enter. Esc declines.")]
    if screen.menu and screen.draft.text:
        return [("ansiyellow", "A question waits for a pause in your typing.")]
    if screen.hint or not screen.driver.chat:
        return [("dim", screen.hint or "Starting...")]
    return status_line(screen.driver.chat.status(), screen.app.output.get_size().columns)


def status_line(status: Status, width: int) -> StyleAndTextTuples:
    """The mode always shows. The rest gives way as the window narrows."""
    used = f"{status.context_tokens / max(status.window, 1):.0%}"
    cost = "cost unknown" if status.usd is None else f"${status.usd:.2f}"
    cost += f" | {status.tasks} in background" if status.tasks else ""
    forms = [
        f" (Shift+Tab) | {status.model} | context {used} | {cost} | /help",
        f" | {status.model} | context {used} | {cost}",
        f" | context {used} | {cost}",
        f" | {used} | {cost}",
    ]
    rest = next((form for form in forms if len(status.mode + form) < width), "")
    return [("ansicyan", status.mode), ("dim", rest)]
