"""A question while it is being answered. It knows nothing of keys or the screen."""

import asyncio
import sys

from minicoder.question import Answer, Question

ALSO_YES = ("ok", "okay", "sure", "yep", "go ahead", "yes please", "yes, please")


def exact(detail: str) -> str:
    """Spell out every character that the screen would hide or cannot print, so that none slips by."""
    shown = "".join(each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in detail)
    encoding = sys.stdout.encoding or "utf-8"
    return shown.encode(encoding, "backslashreplace").decode(encoding)


class Menu:
    def __init__(self, question: Question) -> None:
        self.question = question
        self.reply = asyncio.Future[Answer]()
        self.cursor: int | None = None  # nothing starts out selected, so a stray Enter approves nothing
        self.ticked: set[int] = set()

    def move(self, step: int) -> None:
        if not (count := len(self.question.options)):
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
        if not (typed := typed.strip().lower()):
            return sorted(self.ticked) or ([] if self.cursor is None else [self.cursor])
        names = {option.lower(): index for index, option in enumerate(self.question.options)}
        names |= {name[0]: names[name] for name in ("yes", "no") if name in names}
        names |= dict.fromkeys(ALSO_YES, names["yes"]) if "yes" in names else {}
        names |= {str(index + 1): index for index in range(len(self.question.options))}
        parts = typed.replace(",", " ").split() if self.question.multiple and typed not in names else [typed]
        return sorted({names[part] for part in parts}) if all(part in names for part in parts) else []

    def rows(self, typed: str) -> list[tuple[bool, str]]:
        """Each option's line, and whether the cursor points at it."""
        selected = self.selected(typed)
        pointed, ticked = (selected[-1:], selected) if typed else ([self.cursor], self.ticked)
        rows = []
        for index, option in enumerate(self.question.options):
            if self.question.multiple:
                option = f"[x] {option}" if index in ticked else f"[ ] {option}"
            rows.append((index in pointed, f"{index + 1}. {exact(option)}"))
        return rows

    def answer(self, typed: str) -> None:
        """Does nothing if there is neither a choice nor a word."""
        chosen = tuple(self.question.options[index] for index in self.selected(typed))
        if (chosen or typed.strip()) and not self.reply.done():
            self.reply.set_result(Answer(chosen) if chosen else Answer(text=typed.strip()))

    def decline(self) -> None:
        if not self.reply.done():
            self.reply.set_result(Answer())
