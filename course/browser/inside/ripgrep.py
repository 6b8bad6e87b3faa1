"""ripgrep as the Grep and Glob tools call it. Any other option is refused.

The shell's own `rg` would not do: it ignores `--null`, on which the filtering of denied files rests.
"""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("the browser's rg", add_help=False, allow_abbrev=False)
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("--regexp")
    job.add_argument("--files", action="store_true")
    parser.add_argument("--glob", action="append", default=[])
    for flag in ("--line-number", "--with-filename", "--null"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("path")
    return parser.parse_args(arguments)


def alternatives(glob: str) -> list[str]:
    """`*.{md,py}` is `*.md` and `*.py`."""
    braces = re.search(r"\{([^{}]*)\}", glob)
    if braces is None:
        return [glob]
    globs = []
    for choice in braces[1].split(","):
        globs += alternatives(glob[: braces.start()] + choice + glob[braces.end() :])
    return globs


def files_under(path: str, globs: list[str]) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
        return
    wanted = GitIgnoreSpec.from_lines([each for glob in globs for each in alternatives(glob)])
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            file = os.path.join(folder, name)
            if name.startswith(".") or os.path.islink(file):
                continue
            if not globs or wanted.match_file(os.path.relpath(file)):
                yield file


def matches(file: str, pattern: re.Pattern[str], options: argparse.Namespace) -> Iterator[str]:
    content = Path(file).read_text("utf-8-sig", "replace")
    if not content or "\0" in content:
        return
    for number, line in enumerate(content.removesuffix("\n").split("\n"), 1):
        if not pattern.search(line):
            continue
        if options.line_number:
            line = f"{number}:{line}"
        if options.with_filename or file != options.path:
            line = file + ("\0" if options.null else ":") + line
        yield line


def main() -> int:
    options = parse(sys.argv[1:])
    if not os.path.exists(options.path):
        print(f"rg: {options.path}: No such file or directory", file=sys.stderr)
        return 2
    try:
        pattern = re.compile(options.regexp or "")
    except re.error as error:
        print(f"rg: regex parse error: {error}", file=sys.stderr)
        return 2
    lines = list(files_under(options.path, options.glob))
    if not options.files:
        lines = [line for file in lines for line in matches(file, pattern, options)]
    for line in lines:
        print(line)
    return 0 if lines else 1


if __name__ == "__main__":
    sys.exit(main())
