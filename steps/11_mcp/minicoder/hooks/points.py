"""Where hooks fire: before each call, and when the agent would stop."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace

from minicoder.events import Again, Events, Stopped
from minicoder.hooks.runner import Hooks
from minicoder.loop import Turn
from minicoder.messages import Block, text
from minicoder.tool import Call, Result, Tool

MAX_SENT_BACK = 8  # for one prompt


def hooked(tool: Tool, hooks: Hooks) -> Tool:
    async def run(call: Call) -> Result:
        arguments = dict(call.input)
        if "file_path" in arguments:  # hooks match paths as text, so leave no `..` to hide behind
            arguments["file_path"] = str((hooks.root / arguments["file_path"]).resolve())
        outcome = await hooks.fire("PreToolUse", {"tool_name": call.name, "tool_input": arguments})
        if outcome.block:
            return Result(f"Blocked by a hook: {outcome.block}", is_error=True, refused=True)
        call = replace(call, input=outcome.input or call.input, verdict=outcome.verdict)
        return await tool.run(call)

    return replace(tool, run=run)


def with_stop_hooks(turn: Turn, hooks: Hooks) -> Turn:
    async def run(prompt: Sequence[Block]) -> Events:
        for sent_back in range(MAX_SENT_BACK + 1):
            async with aclosing(turn(prompt)) as events:
                async for event in events:
                    if event != Stopped("finished"):  # held back: a hook may overrule it
                        yield event
            if event != Stopped("finished"):
                return
            outcome = await hooks.fire("Stop", {"stop_hook_active": sent_back > 0})
            if not outcome.block:
                yield event
                return
            if sent_back < MAX_SENT_BACK:
                yield Again("stop_hook", outcome.block)
            prompt = [text(f"Stop hook feedback:\n{outcome.block}")]
        yield Stopped("hook", f"A hook still objects after {MAX_SENT_BACK} tries: {outcome.block}")

    return run
