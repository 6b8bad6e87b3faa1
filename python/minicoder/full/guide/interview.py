"""Put questions to the model. Each is a request of its own: the story so far, and then the question."""

import re
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from pydantic_core import from_json

from minicoder.events import Events, Notice, Reply
from minicoder.full.common.constrained import Constrained
from minicoder.messages import Block, Json, Message, text, text_of
from minicoder.model import Model, ModelError, Request

MAX_TOKENS = 2000  # a small model that goes on for longer is going round in circles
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
    notices: list[Notice] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)

    def request(self, question: str) -> Request:
        words = text("\n\n".join([*self.story, question]))
        message: Message = {"role": "user", "content": [*self.images, words]}
        return Request(self.system, [], [message], min(self.max_tokens, MAX_TOKENS))

    def aloud(self, question: str) -> Events:
        """For the user to read as it is written."""
        return self.model(replace(self.request(question), max_tokens=self.max_tokens))

    async def in_words(self, question: str) -> str:
        return await self.send(self.request(question))

    async def in_json(self, question: str, schema: Json) -> Json:
        from jsonschema import Draft202012Validator  # slow to load

        plain = self.request(question)
        try:
            words = await self.send(Constrained(plain.system, [], plain.messages, plain.max_tokens, schema=schema))
        except ModelError as error:
            if REFUSED_SCHEMA.search(str(error)):
                raise Unconstrained from error
            raise
        try:
            value: Json = from_json(words)
        except ValueError:
            raise Unconstrained from None
        if not Draft202012Validator(schema).is_valid(value):
            raise Unconstrained
        return value

    async def send(self, request: Request) -> str:
        async with aclosing(self.model(request)) as events:
            async for event in events:
                if isinstance(event, Notice):
                    self.notices.append(event)
                elif isinstance(event, Reply):
                    self.replies.append(event)
        reply = self.replies[-1]
        if reply.stop_reason != "end_turn":  # half a file is worse than none
            raise ModelError(f"The model's reply ended early ({reply.stop_reason}), so it was not used.", 400)
        return text_of(reply.content)
