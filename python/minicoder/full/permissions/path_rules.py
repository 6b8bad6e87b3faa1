"""As in .gitignore, but `//x` is absolute, `~/x` is at home and `/x` starts at the rule's source."""

import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from minicoder.full.permissions.needs import real


@dataclass(frozen=True)
class Place:
    folder: str  # the part of a rule before its first wildcard; "" is the top of every drive
    pattern: str  # the rest, for pathspec


def path_matches(specifier: str, path: str, base: Path | None, root: str, *, widely: bool) -> bool:
    for place in places(specifier, base, root, widely=widely):
        folder = path[: len(place.folder)]
        rest = path[len(place.folder) :]
        same = folder.lower() == place.folder.lower() if widely else folder == place.folder
        if not same or (place.folder and rest[:1] not in ("", "/")):
            continue
        if not place.pattern:
            return True
        pattern = compiled(place.pattern, ignore_case=widely)
        steps = rest.removeprefix("/").split("/")
        for depth in range(1, len(steps) + 1):  # a folder covers what is in it
            if pattern.match("/".join(steps[:depth])):
                return True
    return False


@cache
def places(specifier: str, base: Path | None, root: str, *, widely: bool) -> list[Place]:
    if os.sep != "/":
        specifier = with_drive(specifier.replace(os.sep, "/"))
    start = re.match(r"//|~(?:/|$)|\./|/|", specifier)
    prefix = start[0] if start else ""
    rest = re.sub(r"(^|/)\*\*$", "", specifier[len(prefix) :].rstrip("/"))  # x/** is all of x
    tops = {"//": "/", "~/": Path.home(), "~": Path.home(), "/": base or root}
    top = str(tops.get(prefix, root))
    fixed = re.split(r"[*?[\\]", rest)[0]  # up to the first wildcard
    if fixed != rest:
        fixed = fixed[: fixed.rfind("/") + 1]
    pattern = rest[len(fixed) :]
    if prefix == "//" and not fixed:
        return [Place("", pattern)]
    if re.fullmatch(r"\w:", fixed):  # without its slash, `C:` is that drive's current folder
        fixed += "/"
    folders = [os.path.abspath(os.path.join(top, fixed)).replace(os.sep, "/")]
    if widely or top != root:  # a link that came with the project must not widen an allow rule
        folders.append(real(folders[0]))
    if widely and prefix == "/":  # it is easy to mean an absolute path by this
        folders.append(real(f"/{fixed}"))
    found = [Place(folder.rstrip("/"), pattern) for folder in folders]
    name = rest if widely else specifier.rstrip("/")
    if rest and not prefix and "/" not in name:  # a bare name is found at any depth
        found.append(Place("" if widely else root.rstrip("/"), f"**/{rest}"))
    return found


def with_drive(specifier: str) -> str:
    """On Windows, `C:/x`, `//C:/x` and `//c/x` are one place."""
    drive = re.match(r"/*([A-Za-z]):(?:/|$)|//([A-Za-z])(?:/|$)", specifier)
    if not drive:
        return specifier
    letter = drive[1] or drive[2]
    return f"//{letter.upper()}:/{specifier[drive.end() :]}"


@cache
def compiled(pattern: str, *, ignore_case: bool) -> re.Pattern[str]:
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    flags = re.DOTALL | re.IGNORECASE if ignore_case else re.DOTALL
    pattern = re.sub(r"(^|/)\*\*(?=[^/*])", r"\1**/*", pattern)  # by `**.key`, people mean at any depth
    pattern = pattern.replace("[[]", r"\[")  # the same, but `re` warns of the first
    try:
        expression, _ = GitIgnoreBasicPattern.pattern_to_regex(f"/{pattern}")
        if expression:
            return re.compile(expression, flags)
    except (ValueError, re.error):
        pass  # what is no pattern, such as `[z-a]`, can still be a name
    return re.compile(f"{re.escape(pattern)}$", flags)
