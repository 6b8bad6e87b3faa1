"""Where each part of the live area goes, and how its menu and status line look."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import AnyFormattedText, StyleAndTextTuples
from prompt_toolkit.layout import (
    AnyContainer,
    BufferControl,
    CompletionsMenu,
    ConditionalContainer,
    Dimension,
    FormattedTextControl,
    HSplit,
    Layout,
    VerticalAlign,
    Window,
)
from prompt_toolkit.layout.processors import TabsProcessor
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar

from minicoder.terminal.chat import Status

if TYPE_CHECKING:
    from minicoder.terminal.menu import Menu

INPUT_ROWS = 10
MENU_ROWS = 12
COMPLETION_ROWS = 8
STYLE = Style.from_dict(
    {
        "completion-menu": "bg:default fg:default",
        "completion-menu.completion.current": "bg:default fg:ansicyan reverse",
        "completion-menu.meta.completion": "bg:default fg:default dim",
        "completion-menu.meta.completion.current": "bg:default fg:default",
    }
)


def arrange(
    draft: Buffer,
    words: Buffer,
    asking: Callable[[], bool],
    live: Callable[[], AnyFormattedText],
    rows: Callable[[], StyleAndTextTuples],
    footer: Callable[[], StyleAndTextTuples],
) -> Layout:
    search = SearchToolbar()

    def text(source: Callable[[], AnyFormattedText], wrap: bool, most: int | None = None) -> Window:
        control = FormattedTextControl(source)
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
        ConditionalContainer(text(rows, wrap=True, most=MENU_ROWS), Condition(lambda: bool(rows()))),
        ConditionalContainer(editor(draft, "> "), ~Condition(asking)),
        ConditionalContainer(editor(words, "? "), Condition(asking)),
        search,
        CompletionsMenu(max_height=COMPLETION_ROWS),
        text(footer, wrap=True),
    ]
    return Layout(HSplit(parts, align=VerticalAlign.TOP), focused_element=draft)


def menu_rows(menu: Menu, typed: str) -> StyleAndTextTuples:
    from minicoder.terminal.menu import exact

    selected = menu.selected(typed)
    pointed = selected[-1:] if typed else [menu.cursor]
    rows: StyleAndTextTuples = []
    for index, option in enumerate(menu.question.options):
        ticked = index in (selected if typed else menu.ticked)
        box = ("[x] " if ticked else "[ ] ") if menu.question.multiple else ""
        if index in pointed:
            rows.append(("[SetCursorPosition]", ""))  # a long menu scrolls to keep this in sight
        label = f"{'>' if index in pointed else ' '} {index + 1}. {box}{exact(option)}"
        rows += [("bold ansicyan" if index in pointed else "", label), ("", "\n")]
    return rows[:-1]


def status_line(status: Status, width: int) -> StyleAndTextTuples:
    """The mode always shows. The rest gives way as the window narrows."""
    used = f"{status.context_tokens / max(status.window, 1):.0%}"
    cost = "$?" if status.usd is None else f"${status.usd:.2f}"
    forms = [
        f" (Shift+Tab) | {status.model} | context {used} | {cost} | /help",
        f" | {status.model} | context {used} | {cost}",
        f" | context {used} | {cost}",
        f" | {used} | {cost}",
    ]
    rest = next((form for form in forms if len(status.mode + form) < width), "")
    return [("ansicyan", status.mode), ("dim", rest)]
