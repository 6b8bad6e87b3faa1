"""What an editor draws inside a call. It reads Markdown, so others' text is fenced or escaped."""

import os
import re
from pathlib import Path

from acp import schema

from minicoder.console import visible
from minicoder.full.app.reports import fenced
from minicoder.messages import Block
from minicoder.tool import Call

Content = schema.ContentToolCallContent | schema.FileEditToolCallContent

KINDS: dict[str, schema.ToolKind] = {
    "Read": "read",
    "Write": "edit",
    "Edit": "edit",
    "Bash": "execute",
    "Glob": "search",
    "Grep": "search",
    "SearchCode": "search",
    "WebFetch": "fetch",
    "WebSearch": "fetch",
    "Agent": "think",
    "TodoWrite": "think",
    "ExitPlanMode": "switch_mode",
}
HUNK = re.compile(r"^@@ -(\S+) \+(\d+)\S* @@.*\n", re.MULTILINE)
MARKUP = re.compile(r"[\\`*_<\[]")


def kind_of(call: Call) -> schema.ToolKind:
    return KINDS.get(call.name, "other")


def file_of(call: Call, root: Path) -> str:
    name = call.input.get("file_path")
    if kind_of(call) not in ("read", "edit") or not isinstance(name, str):
        return ""
    return str(root / os.path.expanduser(name))


def prose(markdown: str) -> Content:
    return schema.ContentToolCallContent(content=schema.TextContentBlock(text=markdown))


def sentence(words: str) -> Content:
    return prose(MARKUP.sub(r"\\\g<0>", visible(words)).replace("\n", "\n\n"))


def verbatim(words: str) -> Content:
    return prose(fenced(visible(words)))


def image(block: Block) -> schema.ImageContentBlock:
    return schema.ImageContentBlock(
        data=block["source"]["data"], mime_type=block["source"]["media_type"]
    )


def changes(path: str, diff: str) -> list[Content]:
    """A unified diff as the protocol has it: the text before and after, for each hunk."""
    hunks = list(HUNK.finditer(diff))
    if not hunks:
        return [verbatim(diff)]
    remark = diff[: hunks[0].start()].strip()
    shown = [sentence(remark)] if remark else []
    ends = [hunk.start() for hunk in hunks[1:]] + [len(diff)]
    for hunk, end in zip(hunks, ends, strict=True):
        rows = diff[hunk.end() : end].split("\n")
        before = "".join(f"{row[1:]}\n" for row in rows if row.startswith((" ", "-")))
        after = "".join(f"{row[1:]}\n" for row in rows if row.startswith((" ", "+")))
        is_new = hunk[1] == "0,0" and not remark
        old_text = None if is_new else before
        shown.append(schema.FileEditToolCallContent(path=path, old_text=old_text, new_text=after))
    return shown


def first_line_changed(diff: str) -> int | None:
    hunk = HUNK.search(diff)
    return max(int(hunk[2]), 1) if hunk else None
