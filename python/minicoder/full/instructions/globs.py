"""Match a file against the `paths` in a rule's header."""

import re
from pathlib import Path

MAX_PATTERNS = 1000  # each pair of braces multiplies them
COMMA_OUTSIDE_BRACES = re.compile(r",\s*(?![^{]*})")
INNERMOST_BRACES = re.compile(r"{([^{}]*)}")


def applies(globs: object, file: Path) -> bool:
    """`globs` is a list, or one line with commas. Raises ValueError if one makes no sense."""
    from pathspec import GitIgnoreSpec

    if isinstance(globs, list):
        patterns = [str(glob) for glob in globs]
    else:
        patterns = COMMA_OUTSIDE_BRACES.split(str(globs))
    for pattern in patterns:  # the list grows as `*.{ts,tsx}` is spelled out
        braces = INNERMOST_BRACES.search(pattern)
        if braces and len(patterns) < MAX_PATTERNS:
            for choice in braces[1].split(","):
                patterns.append(pattern.replace(braces[0], choice, 1))
    return GitIgnoreSpec.from_lines(patterns).match_file(file)
