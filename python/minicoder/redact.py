"""Keep provider keys out of the conversation, even when a file or a command gives one away."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from minicoder.events import Events
from minicoder.index import Index, Passage, Read
from minicoder.loop import Turn
from minicoder.messages import Block, text
from minicoder.process import PROVIDER_VARIABLES
from minicoder.tool import Call, Result, Tool

SHORTEST_KEY = 16  # hiding a dummy such as "ollama" would only garble the text
HIDDEN = "[provider key" + " hidden]"  # in two parts, so that the agent can still edit this file


def provider_keys() -> list[str]:
    names = [name for name in os.environ if name.startswith(PROVIDER_VARIABLES)]
    values = [os.environ[name].strip() for name in names if name.endswith(("_KEY", "_TOKEN"))]
    return [value for value in values if len(value) >= SHORTEST_KEY]


def redact(words: str, keys: list[str]) -> str:
    for key in keys:
        words = words.replace(key, HIDDEN)
    return words


def redacting(tool: Tool, keys: list[str]) -> Tool:
    async def run(call: Call) -> Result:
        if tool.access(call).kind == "write" and HIDDEN in str(call.input):
            return Result.error("That would replace a key with its placeholder. Edit the lines around it.")
        result = await tool.attempt(call)  # an error may quote a file too
        return replace(result, text=redact(result.text, keys), diff=redact(result.diff, keys))

    return replace(tool, run=run) if keys else tool


def redacting_prompts(turn: Turn, keys: list[str]) -> Turn:
    """Innermost, so that it also sees what recall, a skill or a server has added to the prompt."""

    def run(prompt: Sequence[Block]) -> Events:
        return turn([text(redact(each["text"], keys)) if each["type"] == "text" else each for each in prompt])

    return run


@dataclass(frozen=True)
class RedactedIndex(Index):
    """An index holds a copy of every file in it, and may send that copy off to be embedded."""

    keys: list[str] = field(default_factory=list, repr=False, compare=False)

    def store(self, sources: Sequence[str], stamps: Mapping[str, int], read: Read) -> None:
        def clean(source: str) -> list[Passage] | None:
            if (passages := read(source)) is None:
                return None
            return [replace(each, text=redact(each.text, self.keys)) for each in passages]

        super().store(sources, stamps, clean)
