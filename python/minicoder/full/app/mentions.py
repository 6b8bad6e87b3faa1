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
        name = str(lookalike(root / os.path.expanduser(name)) or name)
        found = LINES.fullmatch(name)
        if os.path.isfile(root / os.path.expanduser(name)):
            yield name, "Read", {"file_path": name}
        elif name and os.path.isdir(root / os.path.expanduser(name)):
            yield name, "Glob", {"pattern": "*", "path": name}
        elif found and os.path.isfile(root / os.path.expanduser(found[1])):
            yield name, "Read", {"file_path": found[1], **page(int(found[2]), int(found[3] or 0))}


def page(first: int, last: int) -> Json:
    if last:
        first, last = sorted((first, last))
    else:
        first, last = first - LINES_AROUND, first + LINES_AROUND
    first = max(first, 1)
    return {"offset": first, "limit": last - first + 1}
