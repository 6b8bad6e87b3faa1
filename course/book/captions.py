"""Ways to tell a reader about one change, the plainest first. The typist decides which of them work."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from course.book.outline import IMPORTS, Part, join
from course.book.typist import ANYWHERE, WHOLE_HEAD

Step = tuple[str, tuple[str, ...], int]  # a place, the lines to show, and how far down the first change is
IN_WORDS = {IMPORTS: "the imports", "__main__": "the `__main__` block"}
CONTEXTS = (2, 3, 5, 8, 1000)  # lines around a change: more only when fewer would fit in two places


def kept(old: tuple[str, ...], new: tuple[str, ...]) -> int:
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return sum(bool(line) for block in blocks for line in old[block.a : block.a + block.size])


def is_rewritten(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    return kept(old, new) * 2 < max(sum(map(bool, old)), sum(map(bool, new)))


def hunks(place: str, old: tuple[str, ...], new: tuple[str, ...], context: int) -> list[Step]:
    steps = []
    for group in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(context):
        lines: list[str] = []
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                lines += [f" {line}".rstrip() for line in old[old_start:old_end]]
            else:
                lines += [f"-{line}" for line in old[old_start:old_end]]
                lines += [f"+{line}" for line in new[new_start:new_end]]
        changed_at = [new_start for tag, _, _, new_start, _ in group if tag != "equal"]
        steps.append((place, tuple("\n".join(lines).strip("\n").split("\n")), changed_at[0]))
    return steps


def in_one(place: str, old: tuple[str, ...], new: tuple[str, ...]) -> list[Step]:
    """The same changes in one block, from a little above the first to a little below the last."""
    _, lines, offset = hunks(place, old, new, CONTEXTS[-1])[0]
    changed = [number for number, line in enumerate(lines) if line.startswith(("+", "-"))]
    shown = lines[max(changed[0] - 1, 0) : changed[-1] + 2]
    if not shown[0] or not shown[-1]:  # a blank line is no landmark
        shown = lines[max(changed[0] - 2, 0) : changed[-1] + 3]
    return [(place, tuple("\n".join(shown).strip("\n").split("\n")), offset)]


def for_edit(old: Part, new: Part) -> Iterator[list[Step]]:
    if old.lines == new.lines:  # only the blank lines above it change
        return
    is_class = new.name.endswith(".")
    subject = IN_WORDS.get(new.name, f"`{new.name.rstrip('.')}`")
    if is_rewritten(old.lines, new.lines) and not is_class and new.name != IMPORTS:
        yield [(f"replace {subject} with", new.lines, 0)]
    if new.name == IMPORTS:
        if is_rewritten(old.lines, new.lines):
            yield [(WHOLE_HEAD, new.lines, 0)]
        yield in_one(f"in {subject}", old.lines, new.lines)
    for context in CONTEXTS:
        yield hunks(f"in {subject}", old.lines, new.lines, context)


def listed(parts: list[Part]) -> str:
    """Their names, where a class stands for its methods."""
    classes = {part.owner for part in parts if part.name.endswith(".")}
    names = [part.owner if part.owner in classes else part.name for part in parts]
    quoted = [f"`{name}`" for name in dict.fromkeys(names)]
    if len(quoted) == 1:
        return quoted[0]
    return f"{', '.join(quoted[:-1])} and {quoted[-1]}"


def can_be_named(part: Part) -> bool:
    return part.name.replace(".", "").isidentifier() and part.name not in IN_WORDS


def code_of(parts: list[Part]) -> tuple[str, ...]:
    if not parts:
        return ()
    return tuple(join([replace(parts[0], gap=0), *parts[1:]]).split("\n")[:-1])


def places(new: Part, above: Part | None, below: Part | None) -> Iterator[str]:
    if above is None:
        yield "add at the top"
        return
    if below is None and not new.is_member:
        yield "add at the end"
    if above.name == IMPORTS:
        yield "add after the imports"
    elif new.is_member and above.name.endswith("."):
        yield f"add at the end of `{above.owner}`"
    elif can_be_named(above):
        name = above.name if new.is_member else above.owner
        yield f"add after `{name}`"
        yield f"add directly below `{name}`"
    if below and can_be_named(below):
        yield f"add before `{below.name.rstrip('.')}`"
        yield f"add directly above `{below.name.rstrip('.')}`"


def for_swap(
    old: list[Part], new: list[Part], above: Part | None, below: Part | None
) -> Iterator[list[Step]]:
    """Whole parts come, or go, or both."""
    if not old:
        for place in places(new[0], above, below):
            yield [(place, code_of(new), 0)]
    elif all(map(can_be_named, old)):
        place = f"replace {listed(old)} with" if new else f"delete {listed(old)}"
        yield [(place, code_of(new), 0)]


def for_anything(old: str, new: str) -> Iterator[list[Step]]:
    for context in CONTEXTS:
        steps = hunks(ANYWHERE, tuple(old.split("\n")[:-1]), tuple(new.split("\n")[:-1]), context)
        yield [(place, lines, 0) for place, lines, _ in steps]
