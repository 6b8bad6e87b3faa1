"""The message list, kept valid. Everything goes in through `add`, so no request has to check it again."""

from collections.abc import Callable, Iterable, Sequence

from minicoder.messages import Block, Json, Message, Role
from minicoder.tool import Result

INTERRUPTED = Result.error("This call was interrupted. It may have run in part, or not at all.")


class History:
    def __init__(self, record: Callable[[Json], None] = lambda _: None) -> None:
        self.messages: list[Message] = []
        self.unanswered: list[str] = []  # ids of the last reply's calls that have no result yet
        self.record = record

    def add(self, role: Role, content: Sequence[Block]) -> None:
        """Append, keeping the API's rule: each call gets one result, before anything else is said."""
        if content:
            self.place(role, content)  # first, so that a full disk cannot make us forget it
            self.record({"type": "add", "role": role, "content": content})

    def rewrite(self, messages: Iterable[Message]) -> None:
        """Replace everything. This throws the prompt cache away, so it is for rare occasions."""
        messages = list(messages)
        self.messages.clear()
        self.unanswered.clear()
        for message in messages:
            self.place(message["role"], message["content"])
        self.record({"type": "rewrite", "messages": messages})

    def place(self, role: Role, content: Sequence[Block]) -> None:
        results: list[Block] = []
        for block in content:
            if block["type"] == "tool_result" and block["tool_use_id"] in self.unanswered:
                self.unanswered.remove(block["tool_use_id"])
                results.append(block)
        rest = [block for block in content if block["type"] != "tool_result" and not is_blank(block)]
        if rest:
            results += [INTERRUPTED.block(call_id) for call_id in self.unanswered]
            self.unanswered = [block["id"] for block in rest if block["type"] == "tool_use"]
        self.join("user", results)
        self.join(role, rest)

    def join(self, role: Role, content: Sequence[Block]) -> None:
        if content and self.messages and self.messages[-1]["role"] == role:
            self.messages[-1] = {"role": role, "content": [*self.messages[-1]["content"], *content]}
        elif content:
            self.messages.append({"role": role, "content": list(content)})


def is_blank(block: Block) -> bool:
    return block["type"] == "text" and not block["text"].strip()


def without_thinking(messages: Iterable[Message]) -> list[Message]:
    """Thinking is signed for one model and one exact past. When either changes, it has to go."""
    kinds = ("thinking", "redacted_thinking")
    return [{**each, "content": [b for b in each["content"] if b["type"] not in kinds]} for each in messages]
