"""A question while it is being answered. It knows nothing of keys or drawing."""

import sys
from dataclasses import dataclass, field

from minicoder.question import Answer, Question


def exact(detail: str) -> str:
    """Spell out every character that the screen would hide or cannot print, so that none slips by."""
    shown = "".join(each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in detail)
    encoding = sys.stdout.encoding or "utf-8"
    return shown.encode(encoding, "backslashreplace").decode(encoding)


@dataclass
class Menu:
    question: Question
    cursor: int | None = None  # nothing starts out selected, so a stray Enter approves nothing
    ticked: set[int] = field(default_factory=set)

    def move(self, step: int) -> None:
        if count := len(self.question.options):
            self.cursor = (min(step, 0) if self.cursor is None else self.cursor + step) % count

    def tick(self) -> None:
        if self.cursor is not None:
            self.ticked ^= {self.cursor}

    def selected(self, typed: str) -> list[int]:
        """The options that Enter would choose now."""
        if not typed.strip():
            return sorted(self.ticked) or ([] if self.cursor is None else [self.cursor])
        names = {option.lower(): index for index, option in enumerate(self.question.options)}
        names |= {name[0]: names[name] for name in ("yes", "no") if name in names}
        names |= {str(index + 1): index for index in range(len(self.question.options))}
        whole = typed.strip().lower()
        parts = whole.replace(",", " ").split() if self.question.multiple and whole not in names else [whole]
        return sorted({names[part] for part in parts}) if all(part in names for part in parts) else []

    def answer(self, typed: str) -> Answer | None:
        if chosen := self.selected(typed):
            return Answer(tuple(self.question.options[index] for index in chosen))
        return Answer(text=typed.strip()) if typed.strip() else None
