"""The list of messages. It only grows at its end, so that the cache always holds its start."""

from minicoder.messages import Block, Message


class History:
    def __init__(self) -> None:
        self.messages: list[Message] = []

    def add(self, role: str, content: list[Block]) -> None:
        """The two sides take turns, so more from the same side joins its last message."""
        if not content:
            return
        if self.messages and self.messages[-1]["role"] == role:
            content = self.messages.pop()["content"] + content
        self.messages.append({"role": role, "content": content})
