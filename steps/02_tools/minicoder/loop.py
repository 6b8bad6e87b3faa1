"""The agent loop: ask the model, run its calls, and go round again until it makes none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from anthropic import AsyncAnthropic

from minicoder.console import say, show_result
from minicoder.messages import Block, Message, text, text_of
from minicoder.tool import Call, Tool, find, unknown


@dataclass(frozen=True)
class Agent:
    client: AsyncAnthropic
    model: str
    system: str
    tools: Sequence[Tool]


async def run(agent: Agent, messages: list[Message], prompt: str) -> None:
    messages.append({"role": "user", "content": [text(prompt)]})
    while True:
        reply = await ask_model(agent, messages)
        messages.append(reply)
        if words := text_of(reply["content"]):
            say(words)
        calls = [Call(b["id"], b["name"], b["input"]) for b in reply["content"] if b["type"] == "tool_use"]
        if not calls:
            return
        messages.append({"role": "user", "content": [await answer(agent.tools, call) for call in calls]})


async def ask_model(agent: Agent, messages: list[Message]) -> Message:
    reply = await agent.client.messages.create(
        model=agent.model,
        max_tokens=16_000,
        system=agent.system,
        tools=cast(Any, [tool.spec() for tool in agent.tools]),
        messages=cast(Any, messages),
    )
    if reply.stop_reason not in ("end_turn", "tool_use"):  # half a Write must not run
        raise RuntimeError(f"The reply ended early: {reply.stop_reason}.")
    return {"role": "assistant", "content": [cast(Block, block.to_dict()) for block in reply.content]}


async def answer(tools: Sequence[Tool], call: Call) -> Block:
    tool = find(tools, call.name)
    say(f"* {tool.title(call) if tool else call.name}")
    result = await tool.attempt(call) if tool else unknown(tools, call.name)
    show_result(result)
    return result.block(call.id)
