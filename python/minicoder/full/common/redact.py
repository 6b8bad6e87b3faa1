"""Keep provider keys and passwords in URLs out of the conversation, whatever gives one away."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from minicoder.events import Events
from minicoder.full.common.blanking import (
    KEY_HIDDEN,
    PASSWORD_HIDDEN,
    SHORTEST_KEY,
    hide_keys,
    hide_passwords,
)
from minicoder.full.common.index import Index, Passage, Read
from minicoder.loop import Turn
from minicoder.messages import Block, text
from minicoder.process import OUR_KEYS
from minicoder.tool import Call, Result, Tool

AWS_KEYS = ("AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
NOT_THE_SECRET = Result.error(
    "That would put a placeholder where a key or password belongs. Edit the text around it, "
    "let the command read the secret from its file or variable, or ask the user to do this step."
)


def provider_keys() -> list[str]:
    keys = []
    for name in os.environ:
        is_ours = name.startswith(OUR_KEYS) and name.endswith(("_KEY", "_TOKEN"))
        if is_ours or name in AWS_KEYS:
            key = os.environ[name].strip()
            if len(key) >= SHORTEST_KEY:
                keys.append(key)
    return keys


def redact(words: str, keys: list[str]) -> str:
    return hide_passwords(hide_keys(words, keys))


def holds_placeholder(call: Call) -> bool:
    arguments = str(call.input)
    return KEY_HIDDEN in arguments or PASSWORD_HIDDEN in arguments


def redacting(tool: Tool, keys: list[str]) -> Tool:
    async def run(call: Call) -> Result:
        if holds_placeholder(call) and tool.access(call).kind in ("write", "run", "external"):
            return NOT_THE_SECRET
        result = await tool.attempt(call)  # an error may quote a file too
        return replace(result, text=redact(result.text, keys), diff=redact(result.diff, keys))

    return replace(tool, run=run)


def redacting_prompts(turn: Turn, keys: list[str]) -> Turn:
    """Innermost, so that it also sees what recall, a skill or a server has added to the prompt."""

    def run(prompt: Sequence[Block]) -> Events:
        clean = []
        for block in prompt:
            if block["type"] == "text":
                block = text(redact(block["text"], keys))
            clean.append(block)
        return turn(clean)

    return run


@dataclass(frozen=True)
class RedactedIndex(Index):
    """An index holds a copy of every file in it, and may send that copy off to be embedded."""

    keys: list[str] = field(default_factory=list, repr=False, compare=False)

    def store(self, sources: Sequence[str], stamps: Mapping[str, int], read: Read) -> None:
        def clean(source: str) -> list[Passage] | None:
            passages = read(source)
            if passages is None:
                return None
            return [replace(each, text=redact(each.text, self.keys)) for each in passages]

        super().store(sources, stamps, clean)
