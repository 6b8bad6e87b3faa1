"""The list of messages. It only grows at its end, so that the cache always holds its start."""

from collections.abc import Callable, Iterable, Sequence

from minicoder.messages import Block, Json, Message
from minicoder.tool import Result

INTERRUPTED = Result("This call was interrupted. It may have run in part.", is_error=True)


class History:
    def __init__(self, record: Callable[[Json], None] = lambda change: None) -> None:
        self.messages: list[Message] = []
        self.unanswered: list[str] = []  # ids of the last reply's calls that have no result yet
        self.record = record

    def add(self, role: str, content: Sequence[Block]) -> None:
        if content:
            self.place(role, content)
            self.record({"type": "add", "role": role, "content": content})

    def rewrite(self, messages: Sequence[Message]) -> None:
        """Replace everything. That throws the prompt cache away, so it is for rare occasions."""
        messages = list(messages)
        self.messages.clear()
        self.unanswered.clear()
        for message in messages:
            self.place(message["role"], message["content"])
        self.record({"type": "rewrite", "messages": messages})

    def place(self, role: str, content: Sequence[Block]) -> None:
        """Keep the API's rule: each call gets one result, before anything else is said."""
        for block in content:
            if block.get("tool_use_id") in self.unanswered:
                self.unanswered.remove(block["tool_use_id"])
                self.append("user", [block])
        rest = [block for block in content if block["type"] != "tool_result" and is_whole(block)]
        if rest:
            self.append("user", [INTERRUPTED.block(call_id) for call_id in self.unanswered])
            self.append(role, rest)
            self.unanswered = [block["id"] for block in rest if block["type"] == "tool_use"]

    def append(self, role: str, content: list[Block]) -> None:
        """The two sides take turns, so more from the same side joins its last message."""
        if not content:
            return
        if self.messages and self.messages[-1]["role"] == role:
            content = self.messages.pop()["content"] + content
        self.messages.append({"role": role, "content": content})


def is_whole(block: Block) -> bool:
    """A cut reply can end in blank text or unsigned thinking, and the API refuses both."""
    if block["type"] == "text":
        return bool(block["text"].strip())
    return block["type"] != "thinking" or bool(block.get("signature"))


def without_thinking(messages: Iterable[Message]) -> list[Message]:
    """Thinking is signed for one model and one exact past. When either changes, it has to go."""
    kept = []
    for message in messages:
        content = [block for block in message["content"] if "thinking" not in block["type"]]
        kept.append({"role": message["role"], "content": content})
    return kept
