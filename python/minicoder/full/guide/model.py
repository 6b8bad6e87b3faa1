"""A small model, made to look like any other to the rest of the agent."""

import json
import secrets
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, replace

from minicoder.events import CallReady, Events, Reply, TextDelta
from minicoder.full.common.constrained import Constrained
from minicoder.full.guide.job import latest_job
from minicoder.full.guide.moves import ANSWER, BASIC, described, reply_schema
from minicoder.full.guide.retelling import retold
from minicoder.messages import text, text_of
from minicoder.model import Model, Request
from minicoder.prompt import ROLE, TONE
from minicoder.tool import Call

HOW = """You are Minicoder, a coding agent. You do the user's job yourself, in their project, with these tools:
{tools}
Each of your replies is one call, as JSON: {{"name": ..., "arguments": {{...}}}}. Then you get its result.
Read a file before you change it or answer from it. Do only what was asked."""


@dataclass
class Guide:
    root: str
    is_needed: Callable[[], bool]
    list_files: Callable[[], Awaitable[list[str]]]
    shown: str = ""

    def wrap(self, model: Model) -> Model:
        def stream(request: Request) -> Events:
            if self.is_needed():
                return self.guided(model, request)
            return model(request)

        return stream

    async def guided(self, model: Model, request: Request) -> Events:
        tools = [tool for tool in request.tools if tool.name in BASIC]
        rest = request.system.removeprefix(f"# Role\n{ROLE}\n\n# Tone\n{TONE}\n\n")
        system = f"{HOW.format(tools=described(tools))}\n\n{rest}"
        system = system.replace(f"{self.root}/", "").replace(f"Project folder: {self.root}\n", "")
        files = await self.list_files()
        if not self.shown:
            self.shown = json.dumps(files, ensure_ascii=False)
        system += f"\nFiles: {self.shown}"
        job = latest_job(request.messages)
        messages = retold(request.messages, f"{self.root}/")
        asked = Constrained(system, [], messages, request.max_tokens, schema=reply_schema(tools, job, files))
        async with aclosing(model(asked)) as events:
            async for event in events:
                if isinstance(event, Reply) and event.stop_reason == "end_turn":
                    move = json.loads(text_of(event.content))
                    if move["name"] == ANSWER:
                        yield TextDelta(move["arguments"]["text"])
                        yield replace(event, content=[text(move["arguments"]["text"])])
                    else:
                        if move["name"] == "Grep":
                            move["arguments"]["output_mode"] = "content"
                        call = Call(f"call_{secrets.token_hex(12)}", move["name"], move["arguments"])
                        yield CallReady(call)
                        block = {"type": "tool_use", "id": call.id, "name": call.name, "input": call.input}
                        yield replace(event, content=[block], stop_reason="tool_use")
                elif not isinstance(event, TextDelta):
                    yield event
