"""Put questions to the model. Each is a request of its own: the story so far, and then the question."""

import re
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, field

from pydantic_core import from_json

from minicoder.events import Events, Notice, Reply, Retrying, TextDelta
from minicoder.full.common.constrained import Constrained
from minicoder.messages import Block, Json, Message, text, text_of
from minicoder.model import Model, ModelError, Request

REFUSED_SCHEMA = re.compile(r"response_format|output_config|text\.format|json.schema|grammar", re.IGNORECASE)


class Unconstrained(Exception):
    """The server does not hold replies to a schema."""


@dataclass
class Interview:
    model: Model
    system: str
    story: list[str]
    images: list[Block]
    max_tokens: int
    tell: Callable[[str], None]  # the user
    replies: list[Reply] = field(default_factory=list)

    def messages(self, question: str) -> list[Message]:
        words = text("\n\n".join([*self.story, question]))
        return [{"role": "user", "content": [*self.images, words]}]

    def aloud(self, question: str) -> Events:
        """For the user to read as it is written."""
        return self.model(Request(self.system, [], self.messages(question), self.max_tokens))

    async def in_words(self, question: str, is_enough: Callable[[str], bool]) -> str:
        return await self.listen(self.aloud(question), is_enough)

    async def in_json(self, question: str, schema: Json) -> Json:
        from jsonschema import Draft202012Validator  # slow to load

        value = await self.in_unchecked_json(question, schema)
        if not Draft202012Validator(schema).is_valid(value):
            raise Unconstrained
        return value

    async def in_unchecked_json(self, question: str, schema: Json) -> Json:
        """For a tool's schema, which may be of any draft and refer to any address. The tool checks it."""
        request = Constrained(self.system, [], self.messages(question), self.max_tokens, schema=schema)
        try:
            words = await self.listen(self.model(request), is_enough=lambda _: False)
        except ModelError as error:
            if REFUSED_SCHEMA.search(str(error)):
                raise Unconstrained from error
            raise
        try:
            value = from_json(words)
        except ValueError:
            raise Unconstrained from None
        if not isinstance(value, dict):
            raise Unconstrained
        return value

    async def listen(self, events: Events, is_enough: Callable[[str], bool]) -> str:
        """The reply's text. The model is cut short once it has said enough."""
        words = ""
        async with aclosing(events):
            async for event in events:
                match event:
                    case TextDelta(piece):
                        words += piece
                        if is_enough(words):
                            return words
                    case Retrying(error):
                        self.tell(f"Trying again. {error}")
                        words = ""
                    case Notice(notice):
                        self.tell(notice)
                    case Reply():
                        self.replies.append(event)
        reply = self.replies[-1]
        if reply.stop_reason != "end_turn":  # half a file is worse than none
            raise ModelError(f"The model's reply ended early ({reply.stop_reason}), so it was not used.", 400)
        return text_of(reply.content)
