"""Cut the difference between two versions of the code into instructions, in the order that a page asks."""

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import chain, groupby

from course.book import captions, typist
from course.book.captions import Step
from course.book.outline import Part, join, spacing, split
from course.book.typist import Instruction


@dataclass(frozen=True)
class Snippet:
    instruction: Instruction
    line: int  # where to find it in the finished file, counting from 1


@dataclass(eq=False)
class Slot:
    """A part of the file before and after the chapter. It may be missing on either side."""

    old: Part | None
    new: Part | None
    printed: bool = False

    @property
    def now(self) -> Part | None:
        return self.new if self.printed else self.old

    @property
    def part(self) -> Part:
        part = self.new or self.old
        assert part
        return part


def pair_up(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int | None, int | None]]:
    """The positions of the names that stay, come and go."""
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            yield from zip(range(old_start, old_end), range(new_start, new_end), strict=True)
        else:
            yield from ((None, number) for number in range(new_start, new_end))
            yield from ((number, None) for number in range(old_start, old_end))


def slots_for(old: str, new: str) -> list[Slot]:
    """Classes are matched before their methods, so that a method never strays from its class."""
    before = [list(group) for _, group in groupby(split(old), lambda part: part.owner)]
    after = [list(group) for _, group in groupby(split(new), lambda part: part.owner)]
    slots = []
    for left, right in pair_up([group[0].name for group in before], [group[0].name for group in after]):
        olds = [] if left is None else before[left]
        news = [] if right is None else after[right]
        for one, other in pair_up([part.name for part in olds], [part.name for part in news]):
            slots.append(Slot(None if one is None else olds[one], None if other is None else news[other]))
    return slots


def follows(above: Part | None, below: Part | None) -> bool:
    """Are they neighbours in the file that both come from?"""
    return bool(above and below and above.start + len(above.lines) + below.gap == below.start)


class GrowingFile:
    """One file, as it stands in the reader's folder part of the way down a page."""

    def __init__(self, name: str, old: str | None, new: str | None) -> None:
        self.name = name
        self.typed = old
        self.goal = new
        self.slots = slots_for(old or "", new or "")

    def unprinted(self) -> list[Slot]:
        found: list[Slot] = []
        above: Slot | None = None
        for slot in self.slots:
            old, new = slot.old, slot.new
            if old and new:
                neighbours = above is not None and follows(above.old, old) and follows(above.new, new)
                changed = old.lines != new.lines or (neighbours and old.gap != new.gap)
                above = slot
            else:
                changed = True
            if changed and not slot.printed:
                found.append(slot)
        return found

    def text(self) -> str:
        """What the file should hold, now that some slots are printed."""
        parts: list[Part] = []
        above, widest = None, 0
        for slot in self.slots:
            widest = max(widest, slot.part.gap)
            if slot.now is None:
                continue
            if above and slot.old and not slot.printed and follows(above.old, slot.old):
                gap = slot.old.gap
            elif above and slot.new and follows(above.new, slot.new):
                gap = slot.new.gap
            else:
                gap = spacing(above.now if above else None, slot.now, widest)
            parts.append(replace(slot.now, gap=gap))
            above, widest = slot, 0
        return join(parts)

    def choose(self, symbols: Sequence[str]) -> list[Slot]:
        left = self.unprinted()
        for symbol in symbols:
            if not any(slot.part.is_in(symbol) for slot in left):
                names = ", ".join(slot.part.name for slot in left) or "nothing"
                raise ValueError(f"{self.name} has no change to {symbol} left to print. Left: {names}.")
        if not symbols:
            return left
        return [slot for slot in left if any(slot.part.is_in(symbol) for symbol in symbols)]

    def print(self, symbols: Sequence[str]) -> list[Snippet]:
        if self.typed == self.goal:
            raise ValueError(f"{self.name} has no change left to print.")
        chosen = self.choose(symbols)
        if self.goal is None and chosen == self.unprinted():
            return self.at_once(chosen, typist.DELETE_FILE)
        if self.goal == "":
            return self.at_once(chosen, typist.EMPTY_FILE if self.typed is None else typist.EMPTY_OUT)
        if self.typed is None:
            return self.at_once(chosen, typist.NEW_FILE)
        if not symbols and self.is_mostly_new():
            return self.at_once(chosen, typist.WHOLE_FILE)
        snippets = []
        for run in self.runs(chosen):
            snippets += self.print_run(run)
        return snippets

    def is_mostly_new(self) -> bool:
        if any(slot.printed for slot in self.slots):
            return False
        old, new = tuple((self.typed or "").split("\n")), tuple((self.goal or "").split("\n"))
        return captions.kept(old, new) * 3 < sum(map(bool, old))

    def at_once(self, chosen: list[Slot], place: str) -> list[Snippet]:
        self.mark(chosen)
        instruction = Instruction(self.name, place, tuple(self.text().split("\n")[:-1]))
        self.typed = typist.follow(instruction, self.typed)
        return [Snippet(instruction, self.line_of(chosen[0]) if chosen else 1)]

    def runs(self, chosen: list[Slot]) -> list[list[Slot]]:
        """Neighbours that come or go whole share a snippet. What moves is first taken from its old place."""
        coming = {slot.part.name for slot in chosen if slot.old is None}
        moved = [slot for slot in chosen if slot.new is None and slot.part.name in coming]
        moved_classes = {slot.part.owner for slot in moved if slot.part.name.endswith(".")}
        moved = [s for s in chosen if s in moved or (s.new is None and s.part.owner in moved_classes)]
        return self.neighbours(moved) + self.neighbours([slot for slot in chosen if slot not in moved])

    def neighbours(self, chosen: list[Slot]) -> list[list[Slot]]:
        runs: list[list[Slot]] = []
        is_open = False
        for slot in self.slots:
            if slot not in chosen:
                is_open = is_open and slot.now is None
                continue
            is_whole = slot.old is None or slot.new is None
            leaves_class = is_open and runs[-1][0].part.is_member and not slot.part.is_member
            if is_open and is_whole and not leaves_class:
                runs[-1].append(slot)
            else:
                runs.append([slot])
            is_open = is_whole
        return runs

    def mark(self, slots: list[Slot]) -> None:
        for slot in slots:
            slot.printed = True
        present = {slot.now.name for slot in self.slots if slot.now}
        for slot in slots:
            if slot.new and slot.new.is_member and f"{slot.new.owner}." not in present:
                raise ValueError(f'Print "{slot.new.owner}." before {slot.new.name}, or with it.')
        try:
            ast.parse(self.text())
        except SyntaxError as error:
            names = ", ".join(slot.part.name for slot in slots)
            raise ValueError(f"{self.name} is not Python after {names}. Print a method with it.") from error

    def print_run(self, run: list[Slot]) -> list[Snippet]:
        self.mark(run)
        first, wanted = run[0], self.text()
        if first.old and first.new:
            ways = captions.for_edit(first.old, first.new)
        else:
            above = [slot.now for slot in self.slots[: self.slots.index(first)] if slot.now]
            below = [slot.now for slot in self.slots[self.slots.index(run[-1]) + 1 :] if slot.now]
            going = [slot.old for slot in run if slot.old]
            coming = split(wanted)[len(above) :][: len(run) - len(going)]
            ways = captions.for_swap(going, coming, above[-1] if above else None, below[0] if below else None)
        last_resort = [[(typist.WHOLE_FILE, tuple(wanted.split("\n")[:-1]), 0)]]
        for steps in chain(ways, captions.for_anything(self.typed or "", wanted), last_resort):
            if self.leads_to(steps, wanted):
                break
        self.typed = wanted
        line = self.line_of(first)
        return [Snippet(Instruction(self.name, place, lines), line + down) for place, lines, down in steps]

    def leads_to(self, steps: Iterable[Step], wanted: str) -> bool:
        source = self.typed
        try:
            for place, lines, _ in steps:
                source = typist.follow(Instruction(self.name, place, lines), source)
        except typist.Lost:
            return False
        return source == wanted

    def line_of(self, slot: Slot) -> int:
        for each in self.slots[self.slots.index(slot) :]:
            if each.new:
                return each.new.start + 1
        return max((self.goal or "").count("\n"), 1)


def growing(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, GrowingFile]:
    return {name: GrowingFile(name, before.get(name), after.get(name)) for name in {**before, **after}}


def differences(typed: Mapping[str, str], goal: Mapping[str, str]) -> list[str]:
    """For each file that is not yet right, the parts that are not."""
    found = []
    for name, file in growing(typed, goal).items():
        if file.typed != file.goal:
            names = dict.fromkeys(slot.part.name for slot in file.unprinted())
            found.append(f"{name}: {', '.join(names) or 'the file itself'}")
    return found
