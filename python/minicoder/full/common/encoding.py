"""Turn a file's bytes into text: UTF-8, or the UTF-16 that PowerShell's `>` writes."""

import json


def decode(data: bytes, errors: str = "strict") -> str:
    """The byte order mark, if there is one, says which it is and is left out."""
    return data.decode(json.detect_encoding(data), errors)


def codec(data: bytes) -> str:
    """One that leaves the byte order mark in the text, so that encoding again gives the same bytes."""
    name = json.detect_encoding(data)
    if name not in ("utf-16", "utf-32"):  # it gives these two names only for a byte order mark
        return "utf-8"
    return f"{name}-le" if data[0] == 0xFF else f"{name}-be"


def to_utf8(data: bytes) -> bytes:
    """Bytes in an encoding that has no mark, such as Latin-1, are left as they are."""
    name = codec(data)
    return data if name == "utf-8" else data.decode(name, "replace").encode()


def from_utf8(data: bytes, like: bytes) -> bytes:
    name = codec(like)
    return data if name == "utf-8" else data.decode().encode(name)
