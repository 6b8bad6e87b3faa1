"""What the keys do, beyond prompt_toolkit's usual line editing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prompt_toolkit.filters import Condition, has_focus, is_searching
from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.key_binding import KeyBindings, KeyBindingsBase, KeyPressEvent, merge_key_bindings
from prompt_toolkit.keys import Keys

from minicoder.full.terminal.editor import edit_draft

if TYPE_CHECKING:
    from minicoder.full.terminal.screen import Screen

LEAVE_HINT = "Press Ctrl+C again to leave."
HELP = """\
Esc           Interrupt. Typing while it works steers it.
Shift+Tab     Change the permission mode.
Ctrl+J        Start a new line. Ctrl+G opens your editor.
Ctrl+O        Unfold the latest result. Ctrl+T shows reasoning.
Ctrl+R        Search earlier prompts.
@PATH         Attach a file or a folder. !COMMAND runs in the shell."""

ANSI_SEQUENCES["\x1b[13;2u"] = Keys.ControlJ  # Shift+Enter, as some terminals send it


def bindings(screen: Screen) -> KeyBindingsBase:
    return merge_key_bindings([for_control(screen), for_prompt(screen), for_question(screen)])


def for_control(screen: Screen) -> KeyBindings:
    keys, driver = KeyBindings(), screen.driver

    def stop() -> None:
        """Nothing that was waiting may start behind the user's back, so it returns to the input."""
        screen.put_back(*driver.waiting)
        driver.waiting.clear()
        if screen.menu:  # first, so that the call is on record as declined, and not as perhaps half done
            screen.menu.decline()
        driver.interrupt()

    @keys.add("escape", filter=~is_searching)
    def escape(event: KeyPressEvent) -> None:
        if event.current_buffer.complete_state:
            event.current_buffer.cancel_completion()
        else:
            stop()

    @keys.add("c-c", filter=~is_searching)
    def interrupt(event: KeyPressEvent) -> None:
        if driver.running or screen.menu:
            stop()
        elif screen.draft.text:
            screen.draft.reset(append_to_history=True)
        elif screen.hint == LEAVE_HINT:
            driver.leaving.set()
        else:
            stop()
            screen.flash(LEAVE_HINT)

    @keys.add("c-d", filter=Condition(lambda: not screen.app.current_buffer.text))
    def leave(event: KeyPressEvent) -> None:
        driver.leaving.set()

    @keys.add("c-z")
    def suspend(event: KeyPressEvent) -> None:
        screen.end_pasting()  # the next frame turns it on again
        event.app.suspend_to_background()

    @keys.add("s-tab", filter=Condition(lambda: not screen.draft.complete_state))
    def next_mode(event: KeyPressEvent) -> None:
        if driver.chat and not screen.menu:  # a question hides the mode, so a change would go unseen
            screen.hint = ""
            driver.chat.next_mode()

    @keys.add("c-t")
    def reasoning(event: KeyPressEvent) -> None:
        if screen.view:
            screen.view.toggle_thinking()
            screen.flash(f"Reasoning is {'shown' if screen.view.thinking else 'hidden'}.")

    @keys.add("c-o")
    def unfold(event: KeyPressEvent) -> None:
        if screen.view and not screen.menu and not screen.view.unfold():
            screen.flash("There is no earlier result.")

    @keys.add("c-j", filter=~is_searching)
    @keys.add("escape", "enter", filter=~is_searching)
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    return keys


def for_prompt(screen: Screen) -> KeyBindings:
    keys, draft = KeyBindings(), screen.draft

    @keys.add("c-g", filter=has_focus(draft))
    async def edit(event: KeyPressEvent) -> None:
        try:
            await edit_draft(draft, screen.root)
        except (OSError, ValueError) as error:
            screen.flash(str(error))

    @keys.add("enter", filter=has_focus(draft))
    def submit(event: KeyPressEvent) -> None:
        offered = draft.complete_state.completions if draft.complete_state else []
        picked = draft.complete_state and draft.complete_state.current_completion
        if picked and picked.text.startswith("@"):
            draft.complete_state = None
        elif len(offered) == 1 and offered[0].text[:1] == "/" and offered[0].text != draft.text:
            draft.apply_completion(offered[0])
        elif event.data != "\r":  # Shift+Enter or Ctrl+Enter, where the terminal tells them apart
            draft.insert_text("\n")
        elif draft.document.text_before_cursor.endswith("\\"):
            draft.delete_before_cursor()
            draft.insert_text("\n")
        elif not (line := draft.text.strip()):
            draft.reset()
        else:
            draft.reset(append_to_history=True)
            screen.driver.submit("/exit" if line in ("exit", "quit") else line)

    return keys


def for_question(screen: Screen) -> KeyBindings:
    keys, words = KeyBindings(), screen.words
    untyped = has_focus(words) & Condition(lambda: not words.text)
    ticking = Condition(lambda: bool(screen.menu and screen.menu.question.multiple))

    @keys.add("up", filter=untyped)
    @keys.add("down", filter=untyped)
    def move(event: KeyPressEvent) -> None:
        if screen.menu:
            screen.menu.move(-1 if event.key_sequence[0].key == "up" else 1)

    @keys.add(" ", filter=untyped & ticking)
    def tick(event: KeyPressEvent) -> None:
        if screen.menu:
            screen.menu.tick()

    @keys.add("enter", filter=has_focus(words))
    def answer(event: KeyPressEvent) -> None:
        if screen.menu:
            screen.menu.answer(words.text)

    return keys
