"""A sed script can read, write and run whatever it likes. Recognise those that only edit their input."""

import os
import re

from minicoder.full.permissions.option_table import Parsed, bsd


def delimited(mark: str) -> str:
    """A regular expression between two marks. None may be in brackets, where seds disagree about it."""
    plain = rf"[^{mark}\\[\n]"
    escaped = r"\\."
    bracketed = rf"\[\^?+[^]{mark}\\[\n]+\]"
    return rf"[{mark}](?:{plain}|{escaped}|{bracketed})*+[{mark}]"


def substitution(mark: str) -> str:
    replacement = rf"(?:[^{mark}\\\n]|\\.)*+"
    flags = r"[gpI\d]*"
    return rf"s{delimited(mark)}{replacement}[{mark}]{flags}"


ADDRESS = rf"(?:\d+|\$|{delimited('/')})"
ACTION = "|".join(["[pdq]", *map(substitution, "/|#@")])  # no w, r or e
STEP = rf"{ADDRESS}?(?:,(?:{ADDRESS}|\+\d+))?(?:{ACTION})"
SCRIPT = rf"{STEP}(?:; ?{STEP})*+"  # slow to compile, so that waits for its first use


def sed_files(parsed: Parsed, cwd: str, *, in_place: bool) -> tuple[str, ...] | None:
    """The files that it is given, or None if it might open others."""
    files = list(parsed.operands)
    scripts = parsed.values("-e")
    if in_place and bsd():
        # BSD's -i takes the next word as a suffix for backups, so only `sed -i '' SCRIPT` will do.
        if scripts or files[:1] != [""] or not parsed.options[-1][0].endswith("i"):
            return None
        files.pop(0)
        if files and os.path.lexists(os.path.join(cwd, files[0])):  # GNU's sed would edit that file
            return None
    if files and not scripts:
        scripts = [files.pop(0)]
    if scripts and all(re.fullmatch(SCRIPT, each) for each in scripts):
        return tuple(files)
    return None
