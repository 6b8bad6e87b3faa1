"""A question while it is being answered. It knows nothing of keys or the screen."""

import asyncio
import sys

from minicoder.question import Answer, Question

ALSO_YES = ("y", "ok", "okay", "sure", "yep", "go ahead", "yes please", "yes, please")


def spelled(character: str) -> str:
    if character.isprintable() or character in "\n\t":
        return character
    return ascii(character)[1:-1]  # without the quotes


def names_of(question: Question) -> dict[str, int]:
    """Every way to type an option, and that option's index."""
    options = question.options
    names = {option.lower(): index for index, option in enumerate(options)}
    if "yes" in names and not question.options_only:
        for word in ALSO_YES:
            names[word] = names["yes"]
    if "no" in names:
        names["n"] = names["no"]
    for index in range(len(options)):
        names[str(index + 1)] = index
    return names


def exact(detail: str) -> str:
    """Spell out every character that the screen would hide or cannot print, so that none slips by."""
    shown = "".join(spelled(character) for character in detail)
    encoding = sys.stdout.encoding or "utf-8"
    return shown.encode(encoding, "backslashreplace").decode(encoding)


class Menu:
    def __init__(self, question: Question) -> None:
        self.question = question
        self.reply = asyncio.Future[Answer]()
        self.cursor: int | None = None  # nothing starts out selected, so a stray Enter approves nothing
        self.ticked: set[int] = set()

    def move(self, step: int, typed: str = "") -> None:
        count = len(self.question.options)
        if count == 0:
            return
        if self.cursor is None:
            self.cursor = 0 if step > 0 else count - 1
        else:
            self.cursor = (self.cursor + step) % count

    def tick(self) -> None:
        if self.cursor is not None:
            self.ticked ^= {self.cursor}

    def selected(self, typed: str) -> list[int]:
        """The options that Enter would choose now."""
        typed = typed.strip().lower()
        if typed:
            return self.named(typed)
        if self.ticked:
            return sorted(self.ticked)
        return self.under_cursor()

    def under_cursor(self) -> list[int]:
        return [] if self.cursor is None else [self.cursor]

    def named(self, typed: str) -> list[int]:
        """No option at all if any word names none: the line is then the user's own words."""
        names = names_of(self.question)
        if typed in names:
            return [names[typed]]
        words = typed.replace(",", " ").split()
        if self.question.multiple and all(word in names for word in words):
            return sorted({names[word] for word in words})
        return []

    def rows(self, typed: str) -> list[tuple[bool, str]]:
        """Each option's line, and whether the cursor points at it."""
        if typed:
            ticked = self.selected(typed)
            pointed = ticked[-1:]
        else:
            ticked = sorted(self.ticked)
            pointed = self.under_cursor()
        rows = []
        for index, option in enumerate(self.question.options):
            if self.question.multiple:
                option = f"[x] {option}" if index in ticked else f"[ ] {option}"
            rows.append((index in pointed, f"{index + 1}. {exact(option)}"))
        return rows

    def preview(self) -> list[str]:
        """Rows that say more about the option that the cursor points at."""
        return []

    def hint(self) -> str:
        if self.question.options_only:
            return "A number or arrows; then Enter. Esc declines."
        keys = "Numbers, or Space to tick" if self.question.multiple else "A number, arrows"
        words = "what to do instead" if "No" in self.question.options else "your own words"
        return f"{keys}, or {words}; then Enter. Esc declines."

    def answer(self, typed: str) -> None:
        """Does nothing if there is neither a choice nor a word."""
        chosen = tuple(self.question.options[index] for index in self.selected(typed))
        if chosen:
            self.settle(Answer(chosen))
        elif typed.strip() and not self.question.options_only:
            self.settle(Answer(text=typed.strip()))

    def decline(self) -> None:
        self.settle(Answer())

    def settle(self, answer: Answer) -> None:
        if not self.reply.done():
            self.reply.set_result(answer)
