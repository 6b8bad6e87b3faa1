"""Replace text in a file's bytes, and leave every other byte alone.

The model sees UTF-8 with LF line endings. The file may have CRLF, a byte order mark or stray Latin-1.
"""

import difflib
import re
from codecs import BOM_UTF8
from itertools import chain, repeat

MAX_COMPARED_LINES = 2_000
NEWLINE = re.compile(rb"\r\n|\r(?!\n)|\n")


def splice(data: bytes, old: str, new: str, *, everywhere: bool) -> bytes:
    keep_encoding(data, old, new)
    lines = [re.escape(line) for line in NEWLINE.split(old.encode())]
    any_ending = b"(?:" + NEWLINE.pattern + b")"
    pattern = re.compile(any_ending.join(lines))
    usual = line_ending(data)

    def replacement(match: re.Match[bytes]) -> bytes:
        # Each line keeps the ending that it had, and extra lines get the file's usual one.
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
    keep_encoding(like, "", content)
    mark = BOM_UTF8 if like.startswith(BOM_UTF8) else b""
    return mark + NEWLINE.sub(line_ending(like), content.encode().removeprefix(mark))


def keep_encoding(data: bytes, old: str, new: str) -> None:
    """A file that is not UTF-8 does not say what it is, so only ASCII is sure to mean the same in it."""
    if (old + new).isascii() or data.decode(errors="replace").encode() == data:
        return
    if "\ufffd" in old + new:  # written back, it would destroy the byte
        raise ValueError("Each \ufffd stands for a byte that is not UTF-8. Use Edit on the text around it.")
    for character in new:
        if not character.isascii() and character not in old:
            raise ValueError(
                f"This file is not UTF-8 (it may be cp1252), so writing {character!r} would mix two "
                "encodings or change its own. Keep to ASCII, or ask the user whether to convert the file."
            )


def line_ending(data: bytes) -> bytes:
    found = NEWLINE.search(data)
    return found[0] if found else b"\n"


def near_miss(data: bytes, old: str) -> str:
    """Say what is there instead, so that the next try is not another guess."""
    words = [re.escape(word) for word in old.encode().split()]
    found = re.search(rb"\s+".join(words), data)
    if words and found:
        line_start = data.rfind(b"\n", 0, found.start()) + 1
        start = max(line_start, found.start() - 200)
        actual = data[start : found.end()].decode(errors="replace")
        return f"It differs only in whitespace (tabs or spaces?). The file has: {actual!r}"
    lines = data[:1_000_000].decode(errors="replace").splitlines()
    longest = max(old.splitlines(), key=len)[:300]
    nearest = difflib.get_close_matches(longest, likeliest(lines, longest))
    if nearest:
        return f"The nearest lines are: {nearest}"
    return "Read the file again."


def likeliest(lines: list[str], wanted: str) -> list[str]:
    """difflib is slow, so in a long file it gets only the lines that share the most words."""
    words = set(wanted.split())
    distinct = list(dict.fromkeys(lines))
    distinct.sort(key=lambda line: len(words.intersection(line.split())), reverse=True)
    return distinct[:MAX_COMPARED_LINES]
