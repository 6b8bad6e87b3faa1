"""Where each part of the live area goes, and what it shows."""

import textwrap
from collections.abc import Callable

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.layout import BufferControl, CompletionsMenu, Dimension, FormattedTextControl, Layout
from prompt_toolkit.layout.containers import AnyContainer, ConditionalContainer, HSplit, VerticalAlign, Window
from prompt_toolkit.layout.processors import TabsProcessor
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar

from minicoder.full.terminal.chat_protocol import Status
from minicoder.full.terminal.live_area import LiveArea

INPUT_ROWS = 10
MENU_ROWS = 14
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


def arrange(area: LiveArea) -> Layout:
    search = SearchToolbar()
    answering = Condition(lambda: area.answering)

    def text(
        source: Callable[[LiveArea], StyleAndTextTuples], *, wrap: bool, most: int | None = None
    ) -> Window:
        control = FormattedTextControl(lambda: source(area))
        return Window(control, height=Dimension(max=most), wrap_lines=wrap, dont_extend_height=True)

    def editor(buffer: Buffer, mark: str) -> Window:
        def prefix(line: int, wraps: int) -> StyleAndTextTuples:
            is_first_row = line == 0 and wraps == 0
            return [("bold ansicyan", mark if is_first_row else "  ")]

        tabs = TabsProcessor(char1=" ", char2=" ")
        return Window(
            BufferControl(buffer, [tabs], search_buffer_control=search.control, preview_search=True),
            height=Dimension(min=1, max=INPUT_ROWS),
            wrap_lines=True,
            dont_extend_height=True,
            get_line_prefix=prefix,
        )

    has_rows = Condition(lambda: bool(rows(area)))
    stack: list[AnyContainer] = [
        text(live, wrap=False),
        ConditionalContainer(text(rows, wrap=True, most=MENU_ROWS), has_rows),
        ConditionalContainer(editor(area.draft, "> "), ~answering),
        ConditionalContainer(editor(area.words, "? "), answering),
        search,
        CompletionsMenu(max_height=COMPLETION_ROWS),
        text(footer, wrap=True),
    ]
    return Layout(HSplit(stack, align=VerticalAlign.TOP), focused_element=area.draft)


def live(area: LiveArea) -> StyleAndTextTuples:
    if not area.view or area.menu:  # nothing comes between a question and its options
        return []
    controls = area.controls
    since = controls.began if controls.running else None
    height = max(get_app().output.get_size().rows - RESERVED_ROWS, 1)
    printing = controls.chat.printing() if controls.chat else ""
    lines = area.view.live(since, height, printing)
    return to_formatted_text(ANSI(area.view.encode(lines)))


def rows(area: LiveArea) -> StyleAndTextTuples:
    """A question's options, or else the lines that wait their turn."""
    fragments: StyleAndTextTuples = []
    if area.menu and area.answering:
        for pointed, label in area.menu.rows(area.words.text):
            if pointed:
                fragments.append(("[SetCursorPosition]", ""))  # a long menu scrolls to keep this in sight
                fragments.append(("bold ansicyan", f"> {label}"))
            else:
                fragments.append(("", f"  {label}"))
            fragments.append(("", "\n"))
        preview = area.menu.preview()
        if preview:
            for row in ["", *preview, ""]:
                fragments.append(("dim", f"  {row}"))
                fragments.append(("", "\n"))
    else:
        for line in area.controls.waiting:
            on_one_row = " ".join(line[:200].split())
            fragments.append(("dim", f"waiting: {on_one_row}"))
            fragments.append(("", "\n"))
    return fragments[:-1]  # no line break after the last


def footer(area: LiveArea) -> StyleAndTextTuples:
    width = get_app().output.get_size().columns
    if area.menu and area.answering:
        return [("dim", textwrap.fill(area.menu.hint(), max(width - 1, 1)))]
    if area.menu and area.draft.text:
        return [("ansiyellow", "A question waits for a pause in your typing.")]
    if area.hint or not area.controls.chat:
        return [("dim", area.hint or "Starting...")]
    return status_line(area.controls.chat.status(), width)


def status_line(status: Status, width: int) -> StyleAndTextTuples:
    """The mode always shows. The rest gives way as the window narrows."""
    used = f"{status.context_tokens / max(status.window, 1):.0%}"
    cost = "cost unknown" if status.usd is None else f"${status.usd:.2f}"
    if status.tasks:
        cost += f" | {status.tasks} in background"
    forms = [
        f" (Shift+Tab) | {status.model} | context {used} | {cost} | /help",
        f" | {status.model} | context {used} | {cost}",
        f" | context {used} | {cost}",
        f" | {used} | {cost}",
    ]
    mode = ("ansicyan", status.mode)
    for form in forms:
        if len(status.mode + form) < width:
            return [mode, ("dim", form)]
    return [mode]
