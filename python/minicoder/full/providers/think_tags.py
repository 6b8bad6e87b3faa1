"""Many open models think between <think> tags at the head of their text, and not every server parts them."""

from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import replace

from minicoder.events import CallReady, Events, Reply, TextDelta, ThinkingDelta
from minicoder.messages import Block, Message, text
from minicoder.model import Model, Request

OPEN = "<think>"
CLOSE = "</think>"
SIGNATURE = "think-tags"  # marks thinking that goes back to the server as it came: in the text


def parting_think_tags(model: Model) -> Model:
    async def stream(request: Request) -> Events:
        messages = [rejoined(message) for message in request.messages]
        splitter = Splitter()
        async with aclosing(model(replace(request, messages=messages))) as events:
            async for event in events:
                if isinstance(event, TextDelta):
                    for delta in splitter.add(event.text):
                        yield delta
                    continue
                if isinstance(event, CallReady | Reply):
                    for delta in splitter.flush():
                        yield delta
                if isinstance(event, Reply):
                    event = replace(event, content=parted(event.content))
                yield event

    return stream


class Splitter:
    """Sorts pieces of text into thinking and answer. It holds back only what may be part of a tag."""

    def __init__(self) -> None:
        self.place = "head"  # and then "thinking", "gap" and "answer", or "answer" at once
        self.held = ""

    def add(self, piece: str) -> Iterator[TextDelta | ThinkingDelta]:
        self.held += piece
        if self.place == "head":
            self.look_for_opening()
        if self.place == "thinking":
            thought = self.take_thought()
            if thought:
                yield ThinkingDelta(thought)
        if self.place == "gap":
            self.held = self.held.lstrip()
            if self.held:
                self.place = "answer"
        if self.place == "answer":
            yield from self.flush()

    def look_for_opening(self) -> None:
        start = self.held.lstrip()
        if start.startswith(OPEN):
            self.place = "thinking"
            self.held = start.removeprefix(OPEN)
        elif not OPEN.startswith(start):
            self.place = "answer"

    def take_thought(self) -> str:
        thought, closed, self.held = self.held.partition(CLOSE)
        if closed:
            self.place = "gap"
            return thought
        before, bracket, after = thought.rpartition("<")
        if bracket and CLOSE.startswith(bracket + after):
            self.held = bracket + after
            return before
        return thought

    def flush(self) -> Iterator[TextDelta | ThinkingDelta]:
        held = self.held
        self.held = ""
        if held and self.place == "thinking":
            yield ThinkingDelta(held)
        elif held:
            yield TextDelta(held)


def parted(content: list[Block]) -> list[Block]:
    for index, block in enumerate(content):
        if block["type"] == "text":
            return [*content[:index], *parted_text(block), *content[index + 1 :]]
    return content


def parted_text(block: Block) -> list[Block]:
    words = block["text"].lstrip()
    if not words.startswith(OPEN):
        return [block]
    thought, _, answer = words.removeprefix(OPEN).partition(CLOSE)
    thinking = {"type": "thinking", "thinking": thought, "signature": SIGNATURE}
    if not answer.strip():
        return [thinking]
    return [thinking, text(answer.lstrip())]


def rejoined(message: Message) -> Message:
    """Some models reason worse without their earlier thinking, and the others' templates drop it."""
    if message["role"] == "user":
        return message
    content: list[Block] = []
    after_thinking = False
    for block in message["content"]:
        if block.get("signature") == SIGNATURE:
            content.append(text(f"{OPEN}{block['thinking']}{CLOSE}\n\n"))
        elif after_thinking and block["type"] == "text":
            content[-1] = text(content[-1]["text"] + block["text"])
        else:
            content.append(block)
        after_thinking = block.get("signature") == SIGNATURE
    return {**message, "content": content}
