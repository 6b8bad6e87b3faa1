"""Replace text in a file's bytes, and leave every other byte alone.

The model sees UTF-8 with LF line endings. The file may have CRLF, a byte order mark or stray Latin-1.
"""

import difflib
import re
from codecs import BOM_UTF8
from collections import Counter
from itertools import chain, repeat

MAX_DIFF_STEPS = 4_000_000  # difflib may go through the whole file once for each changed line
NEWLINE = re.compile(rb"\r\n|\r(?!\n)|\n")


def splice(data: bytes, old: str, new: str, everywhere: bool) -> bytes:
    refuse_stand_ins(old + new, data)
    lines = NEWLINE.split(old.encode())
    pattern = re.compile((b"(?:%s)" % NEWLINE.pattern).join(map(re.escape, lines)))
    usual = line_ending(data)

    def replacement(match: re.Match[bytes]) -> bytes:
        endings = chain(NEWLINE.findall(match[0]), repeat(usual))
        return NEWLINE.sub(lambda _: next(endings), new.encode())

    edited, count = pattern.subn(replacement, data)
    if count == 0:
        raise ValueError(f"old_string is not in the file. {near_miss(data, old)}")
    if count > 1 and not everywhere:
        raise ValueError(f"old_string appears {count} times. Include more lines, or set replace_all.")
    return edited


def restyle(content: str, like: bytes) -> bytes:
    """New content for an existing file, with that file's line endings and byte order mark."""
    refuse_stand_ins(content, like)
    mark = BOM_UTF8 if like.startswith(BOM_UTF8) else b""
    return mark + NEWLINE.sub(line_ending(like), content.encode().removeprefix(mark))


def refuse_stand_ins(words: str, data: bytes) -> None:
    """Read shows a byte that is not UTF-8 as U+FFFD. Written back, that would destroy the byte."""
    if "\ufffd" in words and data.decode(errors="replace").encode() != data:
        raise ValueError("Each \ufffd stands for a byte that is not UTF-8. Use Edit on the text around it.")


def line_ending(data: bytes) -> bytes:
    return found[0] if (found := NEWLINE.search(data)) else b"\n"


def near_miss(data: bytes, old: str) -> str:
    """Say what is there instead, so that the next try is not another guess."""
    words = old.encode().split()
    if words and (found := re.search(rb"\s+".join(map(re.escape, words)), data)):
        start = max(data.rfind(b"\n", 0, found.start()) + 1, found.start() - 200)
        actual = data[start : found.end()].decode(errors="replace")
        return f"It differs only in whitespace (tabs or spaces?). The file has: {actual!r}"
    lines = data[:1_000_000].decode(errors="replace").splitlines()
    nearest = difflib.get_close_matches(max(old.splitlines(), key=len)[:300], lines)
    return f"The nearest lines are: {nearest}" if nearest else "Read the file again."


def diff(before: bytes, after: bytes) -> str:
    old, new = ([line.decode(errors="replace") for line in side.splitlines()] for side in (before, after))
    gone, come = Counter(old) - Counter(new), Counter(new) - Counter(old)
    if (len(gone) + len(come)) * len(old) > MAX_DIFF_STEPS:
        changed = [*(f"-{line}" for line in gone), *(f"+{line}" for line in come)]
        return "\n".join(["(too many changes to show in place)", *changed])
    return "\n".join(list(difflib.unified_diff(old, new, lineterm="", n=2))[2:])
