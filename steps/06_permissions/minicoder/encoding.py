"""Turn a file's bytes into text: UTF-8, or the UTF-16 that PowerShell's `>` writes."""

import json


def decode(data: bytes, errors: str = "strict") -> str:
    """The byte order mark, if there is one, says which it is and is left out."""
    return data.decode(json.detect_encoding(data), errors)
