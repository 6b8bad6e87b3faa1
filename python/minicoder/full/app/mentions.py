"""Find what a prompt points at: `@file`, `@file#L5-20`, `@folder`, or an image dragged into the terminal."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from minicoder.full.tools.lookalikes import lookalike
from minicoder.messages import Json

MENTION = re.compile(r'(?<![^\s(\[,])@(?:"([^"]+)"|((?:(?!,@)\S)+))')
LINES = re.compile(r"(.+?)(?:#L|:)(\d{1,9})(?:-L?(\d{1,9}))?")
IMAGE = r"\.(?:png|jpe?g|gif|webp)"
DRAGGED = re.compile(
    rf"""(?i)(?<!\S)(?:(['"])(/[^'"\n]{{1,300}}{IMAGE})\1|(/(?:\\.|[^\s\\]){{1,300}}{IMAGE})(?!\S))"""
)
LINES_AROUND = 20  # when only one line is named


def mentions(prompt: str, root: Path) -> Iterator[tuple[str, str, Json]]:
    """Each one as it was written, with the tool and the arguments that fetch it."""
    names = [quoted or bare for quoted, bare in MENTION.findall(prompt)]
    names += [quoted or re.sub(r"\\(.)", r"\1", bare) for _, quoted, bare in DRAGGED.findall(prompt)]
    for written in dict.fromkeys(names):
        name = written if os.path.isfile(root / written) else written.rstrip(".,;:!?)]")
        name = str(lookalike(located(name, root)) or name)
        path = located(name, root)
        found = LINES.fullmatch(name)
        if os.path.isfile(path):
            yield name, "Read", {"file_path": str(path)}
        elif name and os.path.isdir(path):
            yield name, "Glob", {"pattern": "*", "path": str(path)}
        elif found and os.path.isfile(located(found[1], root)):
            lines = page(int(found[2]), int(found[3] or 0))
            yield name, "Read", {"file_path": str(located(found[1], root)), **lines}


def located(name: str, root: Path) -> Path:
    """The user means the project's folder, wherever the model's shell has gone."""
    return root / os.path.expanduser(name)


def page(first: int, last: int) -> Json:
    if last:
        first, last = sorted((first, last))
    else:
        first, last = first - LINES_AROUND, first + LINES_AROUND
    first = max(first, 1)
    return {"offset": first, "limit": last - first + 1}
