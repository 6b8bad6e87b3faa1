"""What the keys do, beyond prompt_toolkit's usual line editing."""

from collections.abc import Callable

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition, has_focus, is_searching
from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.key_binding import KeyBindings, KeyBindingsBase, KeyPressEvent, merge_key_bindings
from prompt_toolkit.keys import Keys

from minicoder.full.terminal.editor import edit_draft
from minicoder.full.terminal.live_area import LiveArea

LEAVE_HINT = "Press Ctrl+C again to leave."
HELP = """\
Esc           Interrupt. Typing while it works steers it.
Shift+Tab     Change the permission mode.
Ctrl+J        Start a new line. Ctrl+G opens your editor.
Ctrl+O        Unfold the latest result. Ctrl+T shows reasoning.
Ctrl+B        Let the running command go on in the background.
Ctrl+R        Search earlier prompts.
@PATH         Attach a file or a folder. !COMMAND runs in the shell."""

ANSI_SEQUENCES["\x1b[13;2u"] = Keys.ControlJ  # Shift+Enter, as some terminals send it


def bindings(area: LiveArea, suspend: Callable[[], None]) -> KeyBindingsBase:
    return merge_key_bindings([for_control(area, suspend), for_prompt(area), for_question(area)])


def for_control(area: LiveArea, suspend: Callable[[], None]) -> KeyBindings:
    keys = KeyBindings()
    controls = area.controls

    def stop() -> None:
        """Nothing that was waiting may start behind the user's back, so it returns to the input."""
        area.put_back(*controls.waiting)
        controls.waiting.clear()
        if area.menu:  # first, so that the call is on record as declined, and not as perhaps half done
            area.menu.decline()
        controls.interrupt()

    @keys.add("escape", filter=~is_searching)
    def escape(event: KeyPressEvent) -> None:
        if event.current_buffer.complete_state:
            event.current_buffer.cancel_completion()
        elif area.menu and area.menu.question.searchable:  # there is no work to interrupt
            area.menu.decline()
        else:
            stop()

    @keys.add("c-c", filter=~is_searching)
    def interrupt(event: KeyPressEvent) -> None:
        if controls.running or area.menu:
            stop()
        elif area.draft.text:
            area.draft.reset(append_to_history=True)
        elif area.hint == LEAVE_HINT:
            controls.leaving.set()
        else:
            stop()
            area.flash(LEAVE_HINT)

    @keys.add("c-d", filter=Condition(lambda: not get_app().current_buffer.text))
    def leave(event: KeyPressEvent) -> None:
        controls.leaving.set()

    @keys.add("c-z")
    def to_background(event: KeyPressEvent) -> None:
        suspend()

    @keys.add("s-tab", filter=Condition(lambda: not area.draft.complete_state))
    def next_mode(event: KeyPressEvent) -> None:
        if controls.chat and not area.menu:  # a question hides the mode, so a change would go unseen
            area.hint = ""
            controls.chat.next_mode()

    @keys.add("c-b", filter=~is_searching)
    def background_or_left(event: KeyPressEvent) -> None:
        if not (controls.chat and controls.chat.send_to_background()):
            event.current_buffer.cursor_left()

    @keys.add("c-t")
    def reasoning(event: KeyPressEvent) -> None:
        if area.view:
            area.view.toggle_thinking()
            area.flash(f"Reasoning is {'shown' if area.view.thinking else 'hidden'}.")

    @keys.add("c-o")
    def unfold(event: KeyPressEvent) -> None:
        if not area.view or area.menu:
            return
        if not area.view.unfold():
            area.flash("There is no earlier result.")

    @keys.add("c-j", filter=~is_searching)
    @keys.add("escape", "enter", filter=~is_searching)
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    return keys


def for_prompt(area: LiveArea) -> KeyBindings:
    keys = KeyBindings()
    draft = area.draft

    @keys.add("c-g", filter=has_focus(draft))
    async def edit(event: KeyPressEvent) -> None:
        try:
            await edit_draft(draft, area.root)
        except (OSError, ValueError) as error:
            area.flash(str(error))

    @keys.add("enter", filter=has_focus(draft))
    def submit(event: KeyPressEvent) -> None:
        if accept_completion(draft):
            return
        if event.data != "\r":  # Shift+Enter or Ctrl+Enter, where the terminal tells them apart
            draft.insert_text("\n")
        elif draft.document.text_before_cursor.endswith("\\"):
            draft.delete_before_cursor()
            draft.insert_text("\n")
        else:
            send_draft(area)

    return keys


def accept_completion(draft: Buffer) -> bool:
    """Enter keeps a file that was picked, or finishes the only command that fits. False if neither."""
    state = draft.complete_state
    if not state:
        return False
    picked = state.current_completion
    if picked and picked.text.startswith("@"):
        draft.complete_state = None
        return True
    if len(state.completions) == 1:
        only = state.completions[0]
        if only.text.startswith("/") and only.text != draft.text:
            draft.apply_completion(only)
            return True
    return False


def send_draft(area: LiveArea) -> None:
    line = area.draft.text.strip()
    if not line:
        area.draft.reset()
        return
    area.draft.reset(append_to_history=True)
    if line in ("exit", "quit"):
        line = "/exit"
    if area.view and area.controls.would_steer(line):  # any other line is shown when its turn comes
        area.view.echo(line)
    area.controls.submit(line)


def for_question(area: LiveArea) -> KeyBindings:
    keys = KeyBindings()
    words = area.words
    untyped = has_focus(words) & Condition(lambda: not words.text)
    searching = has_focus(words) & Condition(lambda: bool(area.menu and area.menu.question.searchable))
    ticking = Condition(lambda: bool(area.menu and area.menu.question.multiple))

    @keys.add("up", filter=untyped | searching)
    def up(event: KeyPressEvent) -> None:
        if area.menu:
            area.menu.move(-1, words.text)

    @keys.add("down", filter=untyped | searching)
    def down(event: KeyPressEvent) -> None:
        if area.menu:
            area.menu.move(1, words.text)

    @keys.add(" ", filter=untyped & ticking)
    def tick(event: KeyPressEvent) -> None:
        if area.menu:
            area.menu.tick()

    @keys.add("enter", filter=has_focus(words))
    def answer(event: KeyPressEvent) -> None:
        if area.menu:
            area.menu.answer(words.text)

    return keys
