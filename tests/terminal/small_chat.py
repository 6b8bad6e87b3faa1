"""A small Chat over the real loop and tools. The prompt says what the model does."""

import asyncio
import itertools
import json
import sys
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from minicoder.terminal.app import interact
from minicoder.terminal.chat import Status

ROOT = Path.cwd()
ids = itertools.count()


def record(**fact):
    with (ROOT.parent / "facts.jsonl").open("a") as file:
        print(json.dumps(fact), file=file)


async def appears(name):
    while not (ROOT / name).exists():
        await asyncio.sleep(0.02)


async def model(request):
    """`Tool {arguments}` makes a call, `recite FILE` streams a file, and anything else is repeated."""
    from minicoder.events import CallReady, Reply, TextDelta, ThinkingDelta, Usage
    from minicoder.messages import text
    from minicoder.tool import Call

    last = request.messages[-1]["content"][-1]
    words = last.get("text", "")
    name, _, rest = words.partition(" ")
    if rest.startswith("{"):
        call = Call(f"call_{next(ids)}", name, json.loads(rest))
        yield CallReady(call)
        block = {"type": "tool_use", "id": call.id, "name": name, "input": call.input}
        yield Reply([block], "tool_use", Usage(), "small")
        return
    reply = (ROOT / rest).read_text("utf-8") if name == "recite" else f"Heard: {words or 'a result'}"
    yield ThinkingDelta("Pondering it.")
    for start in range(0, len(reply), 4):
        yield TextDelta(reply[start : start + 4])
        await asyncio.sleep(0.01 if "--paced" in sys.argv else 0)
    yield Reply([text(reply)], "end_turn", Usage(), "small")


class SmallChat:
    def __init__(self, ask):
        from minicoder.history import History
        from minicoder.inbox import informed
        from minicoder.loop import Agent, run
        from minicoder.session import Session
        from minicoder.tools.files import file_tools
        from minicoder.tools.shell import bash_tool

        self.ask, self.inbox, self.mode, history = ask, [], "default", History()
        tools = [self.guarded(tool) for tool in [*file_tools(ROOT), bash_tool(ROOT)]]
        agent = Agent(informed(model, history, self.news), "", tools)
        self.session = Session(lambda prompt: run(agent, history, prompt))

    async def news(self):
        news, self.inbox[:] = [*self.inbox], []
        return news

    def guarded(self, tool):
        from minicoder.question import Question
        from minicoder.tool import Result

        async def run(call):
            if self.mode == "default" and not tool.access(call).read_only:
                answer = await self.ask(Question(f"Allow {tool.name}?", tool.preview(call), ("Yes", "No")))
                if answer.chosen != ("Yes",):
                    return Result.error(f"Declined. {answer.text}")
            return await tool.run(call)

        return replace(tool, run=run)

    def send(self, line):
        record(sent=line)
        return self.command(line) if line.startswith("/") else self.session.send(line)

    async def command(self, line):
        from minicoder.events import Notice
        from minicoder.question import Question

        if line == "/broken":
            raise KeyError("[/oops]")
        if line == "/hold":
            await appears("go")
        if line == "/pick":
            answer = await self.ask(Question("Which?", "", ("red", "green", "blue"), multiple=True))
            line += " " + "+".join(answer.chosen)
        yield Notice(f"Ran {line}")

    def steer(self, line):
        self.inbox.append({"type": "text", "text": line})

    def unsent(self):
        words = "\n".join(block["text"] for block in self.inbox)
        self.inbox.clear()
        return words

    def commands(self):
        return {"hold": "Wait for a file", "pick": "Choose colours", "broken": "Raise"}

    def next_mode(self):
        self.mode = "trusting" if self.mode == "default" else "default"

    def status(self):
        return Status("small", self.mode, 50_000, 200_000, 0.25)


@asynccontextmanager
async def open_chat(ask, show):
    from minicoder.question import Question

    if "--slow" in sys.argv:
        await appears("open")
    if "--trust" in sys.argv and not (await ask(Question("Trust it?", str(ROOT), ("Yes", "No")))).chosen:
        raise ValueError("Not trusted.")
    try:
        yield SmallChat(ask)
    finally:
        await asyncio.sleep(0.01)
        record(closed=True)


if __name__ == "__main__":
    try:
        interact(open_chat, ROOT, ROOT.parent / "state" / "history")
    except ValueError as error:
        sys.exit(str(error))
