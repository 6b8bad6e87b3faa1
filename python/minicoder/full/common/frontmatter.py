"""Markdown files that may open with a block of YAML, as rules, skills and notes do."""

import re
from pathlib import Path

from minicoder.full.common.encoding import decode
from minicoder.messages import Json

MAX_MARKDOWN_BYTES = 2_000_000
HEADER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
# People write values that YAML rejects unless they are in quotes.
NEEDS_QUOTES = re.compile(
    r"""
    ^([\w-]+:) [ \t]+
    ( [^\s"'\[{|>] .* :[ ] .*          # description: Use when: ...
    | [*`@] .*                         # paths: **/*.py
    | \[[^\[\]\n]*\] [ ]+ [^\s\#] .*   # hint: [a] [b]
    )$
    """,
    re.MULTILINE | re.VERBOSE,
)


def read_text(path: Path) -> str:
    """The whole file, with plain line ends. Raises ValueError, naming the file and the cause."""
    try:
        if path.exists() and not path.is_file():  # reading a pipe or a device might never end
            raise ValueError("it is not a regular file")
        if path.stat().st_size > MAX_MARKDOWN_BYTES:
            raise ValueError(f"it is over {MAX_MARKDOWN_BYTES:,} bytes")
        return re.sub(r"\r\n?", "\n", decode(path.read_bytes()))
    except UnicodeDecodeError as error:
        raise ValueError(f"{path}: it is not UTF-8 or UTF-16 text; save it as UTF-8") from error
    except (OSError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from error


def split_header(content: str) -> tuple[str, str]:
    """What stands between the two opening `---` lines, if there are any, and the text below."""
    header = HEADER.match(content)
    if not header:
        return "", content
    return header[1], content[header.end() :]


def read_markdown(path: Path) -> tuple[Json, str]:
    """The header's fields and the text below it. Raises ValueError, naming the file and the cause."""
    header, body = split_header(read_text(path))
    try:
        return parse_fields(header), body
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def parse_fields(source: str) -> Json:
    if not source:
        return {}
    import yaml  # most files have no header, and most runs never need this

    def quote(line: re.Match[str]) -> str:
        value = line[2].strip().replace("'", "''")
        return f"{line[1]} '{value}'"

    source = NEEDS_QUOTES.sub(quote, source.replace("\xa0", " "))
    try:
        if "&" in source and any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(source)):
            raise ValueError("the header uses a YAML alias, and a few of those can stand for gigabytes")
        fields = yaml.safe_load(source) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"the header is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(fields, dict):
        raise ValueError("the header must be lines of `name: value`")
    return fields
