"""Pictures from a few lines of text. Each SVG has its own background, so it reads on any page."""

import re
from html import escape
from itertools import accumulate
from math import hypot, inf

CHAR = 7.4  # a generous width for one character, since the reader's font is unknown
MARGIN, ROW, BOX_HEIGHT = 16, 36, 52
ARROW = re.compile(r"(.+?) (->|\.\.>) (.+?)(?:: (.*))?")
STYLE = """
svg { --page: #f7f8fb; --box: #fff; --ink: #1d2230; --line: #7a8296; --accent: #4a55c8; --soft: #e6e8fc }
@media (prefers-color-scheme: dark) {
  svg { --page: #1a1d25; --box: #252934; --ink: #e4e7ee; --line: #8d95a8; --accent: #97a1ff; --soft: #30355e }
}
text { font: 13px system-ui, sans-serif; fill: var(--ink); text-anchor: middle }
.name { font-weight: 600 } .label { stroke: var(--page); stroke-width: 6px; paint-order: stroke }
rect { fill: var(--box); stroke: var(--line) } .page { fill: var(--page); stroke: none }
.lit { fill: var(--soft); stroke: var(--accent) } marker path { fill: var(--accent) }
line { stroke: var(--accent); stroke-width: 1.5; marker-end: url(#tip) } .dashed { stroke-dasharray: 5 4 }
.life { stroke: var(--line); stroke-width: 1; stroke-dasharray: 2 4; marker-end: none }
"""
TIP = (
    '<marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">'
    '<path d="M0 0 8 4 0 8z"/></marker>'
)
TERMINAL_STYLE = "text { font: 13px ui-monospace, Menlo, Consolas, monospace; white-space: pre }"
TERMINAL_COLOURS = {
    r"\$ |> ": "#f2b35c",
    r"ok  |  \| \+": "#6fdc8c",
    r"FAIL|  \| (-|Error)": "#ff8a92",
    r"\* ": "#97a1ff",
    r"  \|": "#9da5b7",
}
TERMINAL_INK = "#e4e7ee"


def svg(width: float, height: float, style: str, parts: list[str]) -> str:
    size = f'width="{width:.0f}" height="{height:.0f}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width:.0f} {height:.0f}">'
    page = f'<rect class="page" {size} rx="10"/>'
    return "\n".join([head, f"<style>{style}</style>", page, *parts, "</svg>\n"])


def text(x: float, y: float, words: str, look: str = "label") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" class="{look}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, look: str = "") -> str:
    corner = f'x="{x - width / 2:.0f}" y="{y - height / 2:.0f}"'
    return f'<rect {corner} width="{width:.0f}" height="{height:.0f}" rx="6" class="{look}"/>'


def line(x1: float, y1: float, x2: float, y2: float, kind: str) -> str:
    look = {"->": "", "..>": "dashed"}.get(kind, kind)
    return f'<line x1="{x1:.0f}" y1="{y1:.0f}" x2="{x2:.0f}" y2="{y2:.0f}" class="{look}"/>'


def wide(words: str) -> float:
    return len(words) * CHAR + 20


def parse(source: str) -> tuple[list[str], list[tuple[str, ...]]]:
    """The lines that are not arrows, and the arrows: from, kind, to, label."""
    rows = [row.strip() for row in source.strip().split("\n") if row.strip()]
    others, arrows = [], []
    for row in rows:
        arrow = ARROW.fullmatch(row)
        if arrow:
            arrows.append(arrow.groups(""))
        else:
            others.append(row)
    return others, arrows


def sequence(source: str) -> str:
    """Time runs down. An arrow from an actor to itself is drawn as a note."""
    others, steps = parse(source)
    if others:
        raise ValueError(f"Expected `A -> B: label`, and found {others[0]!r}.")
    actors = list(dict.fromkeys(name for a, _, b, _ in steps for name in (a, b)))
    gaps = [max(map(wide, actors)) / 2 + MARGIN] * (len(actors) + 1)  # before each actor, and after the last
    gaps[1:-1] = [2 * gap for gap in gaps[1:-1]]
    for a, _, b, label in steps:
        left, right = sorted((actors.index(a), actors.index(b)))
        if a == b:  # half of a note lies on each side of its actor
            crossed = range(left, left + 2)
            needed = wide(label) / 2 + MARGIN
        else:
            crossed = range(left + 1, right + 1)
            needed = wide(label) / len(crossed)
        for gap in crossed:
            gaps[gap] = max(gaps[gap], needed)
    x = dict(zip(actors, accumulate(gaps), strict=False))
    height = ROW * (len(steps) + 2)
    parts = [TIP]
    for name in actors:
        parts += [line(x[name], 32, x[name], height - MARGIN, "life"), box(x[name], 32, wide(name), 32)]
        parts.append(text(x[name], 32, name, "name"))
    for row, (a, kind, b, label) in enumerate(steps):
        y = 80 + row * ROW
        if a == b:
            parts += [box(x[a], y - 5, wide(label), 24, "lit"), text(x[a], y - 5, label, "")]
        else:
            parts += [text((x[a] + x[b]) / 2, y - 12, label), line(x[a], y, x[b], y, kind)]
    return svg(sum(gaps), height, STYLE, parts)


def boxes(source: str) -> str:
    """Rows of `Name / second line | *Highlighted`, then straight arrows between the names."""
    rows, arrows = parse(source)
    cells = {}
    for row, each in enumerate(rows):
        for column, cell in enumerate(each.split("|")):
            if cell.strip():
                cells[column, row] = cell.strip().partition(" / ")
    places = {name.lstrip("*"): place for place, (name, _, _) in cells.items()}
    unknown = {name for a, _, b, _ in arrows for name in (a, b)} - set(places)
    if unknown:
        raise ValueError(f"No box is named {min(unknown)!r}.")
    width = max(wide(words) for cell in cells.values() for words in cell)
    gap = max([40, *(wide(label) for a, _, b, label in arrows if places[a][1] == places[b][1])])

    def centre(column: int, row: int) -> tuple[float, float]:
        return MARGIN + width / 2 + column * (width + gap), MARGIN + BOX_HEIGHT * (0.5 + row * 2.1)

    parts = [TIP]
    for place, (name, _, more) in cells.items():
        x, y = centre(*place)
        parts.append(box(x, y, width, BOX_HEIGHT, "lit" if name.startswith("*") else ""))
        name_y = y - 9 if more else y
        parts += [text(x, name_y, name.lstrip("*"), "name"), text(x, y + 10, more, "")]
    for a, kind, b, label in arrows:
        two_way = any((b, a) == (start, end) for start, _, end, _ in arrows)
        parts += connect(centre(*places[a]), centre(*places[b]), width, kind, label, two_way)
    right, bottom = centre(max(column for column, _ in cells), len(rows) - 1)
    return svg(right + width / 2 + MARGIN, bottom + BOX_HEIGHT / 2 + MARGIN, STYLE, parts)


def connect(
    start: tuple[float, float], end: tuple[float, float], width: float, kind: str, label: str, two_way: bool
) -> list[str]:
    dx, dy = end[0] - start[0], end[1] - start[1]
    to_side = (width / 2 + 3) / abs(dx) if dx else inf
    to_top = (BOX_HEIGHT / 2 + 3) / abs(dy) if dy else inf
    inside = min(to_side, to_top)  # the share of the way that lies within a box
    side_x = side_y = lift = 0.0
    if two_way:  # each arrow keeps to its left, and so does its label
        side_x, side_y = dy / hypot(dx, dy), -dx / hypot(dx, dy)
        lift = 12 * side_y
    elif dy == 0:
        lift = -12
    x, y = start[0] + 7 * side_x, start[1] + 7 * side_y
    return [
        line(x + dx * inside, y + dy * inside, x + dx * (1 - inside), y + dy * (1 - inside), kind),
        text(x + dx / 2 + side_x * wide(label) / 2, y + dy / 2 + lift, label),
    ]


def colour_of(words: str) -> str:
    for pattern, colour in TERMINAL_COLOURS.items():
        if re.match(pattern, words):
            return colour
    return TERMINAL_INK


def terminal(lines: list[str]) -> str:
    lights = enumerate(("#ff6159", "#ffbd2e", "#28c941"))
    parts = [f'<circle cx="{22 + 18 * place}" cy="20" r="6" fill="{colour}"/>' for place, colour in lights]
    for row, words in enumerate(lines):
        parts.append(f'<text x="16" y="{54 + 18 * row}" fill="{colour_of(words)}">{escape(words)}</text>')
    width = max(map(len, lines)) * 7.9 + 2 * MARGIN
    return svg(width, 54 + 18 * len(lines), TERMINAL_STYLE + " .page { fill: #1a1d25 }", parts)
