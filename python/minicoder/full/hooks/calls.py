"""Hooks around a tool call. The permission guard is inside, so it judges the call that will really run."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import replace

from minicoder.full.common.process import clip
from minicoder.full.hooks.config import TOOL_EVENTS
from minicoder.full.hooks.dispatch import Hooks
from minicoder.full.hooks.outcome import MAX_TEXT_BYTES, Outcome
from minicoder.messages import reminder
from minicoder.tool import Access, Call, Result, Tool


def hooked(tool: Tool, hooks: Hooks) -> Tool:
    """Validate (as every `attempt` does), pre-hook, validate again, permission, run, post-hook."""
    possible = [*hooks.configured, *hooks.expected]
    if not any(hook.event in TOOL_EVENTS and hook.covers(tool.name) for hook in possible):
        return tool

    async def run(call: Call) -> Result:
        pre = await fire(hooks, "PreToolUse", tool, call)
        if pre.refusal():
            return annotated(Result(pre.refusal(), is_error=True, stop=pre.stop, refused=True), pre.context)
        call = replace(call, input=call.input if pre.input is None else pre.input, verdict=pre.verdict)
        tool.validate(call.input)  # a bad rewrite must not reach the hooks below
        result = await tool.attempt(call)
        if not result.is_error:
            post = await fire(hooks, "PostToolUse", tool, call, tool_response={"stdout": result.text})
        elif result.refused:
            post = Outcome()  # the call never ran, so it did not fail
        else:
            post = await fire(hooks, "PostToolUseFailure", tool, call, error=result.text)
        if post.output is not None:
            room = len(result.text.encode(errors="replace")) + MAX_TEXT_BYTES
            result = replace(result, text=clip(post.output, room), images=())
        objection = f"The call has run, but the hook `{post.by}` objects: {post.block}" if post.block else ""
        return annotated(replace(result, stop=result.stop or post.stop), pre.context, post.context, objection)

    def access(call: Call) -> Access:
        """A hook may turn a read into a write, or write by itself, so its call must not start early."""
        plain = tool.access(call)
        covered = any(hooks.select(event, tool.name, (call, plain)) for event in TOOL_EVENTS)
        return replace(plain, read_only=False) if covered else plain

    return replace(tool, run=run, access=access)


def deputy(tool: Tool, hooks: Hooks) -> Callable[[Call], Awaitable[Call | Result | None]]:
    """Answers a permission prompt in the user's place: a Call approves, a Result refuses, None passes."""

    async def answer(call: Call) -> Call | Result | None:
        outcome = await fire(hooks, "PermissionRequest", tool, call)
        if outcome.refusal():
            return Result(outcome.refusal(), is_error=True, stop=outcome.stop)
        if outcome.verdict != "allow":
            return None
        return call if outcome.input is None else replace(call, input=outcome.input)

    return answer


async def fire(hooks: Hooks, event: str, tool: Tool, call: Call, **more: object) -> Outcome:
    access, arguments = tool.access(call), call.input
    if "file_path" in arguments and access.kind in ("read", "write"):
        # Hooks match paths as text, so they get the absolute one, with no `..` to hide behind.
        arguments = {**arguments, "file_path": os.path.normpath(access.target)}
    fields = {"tool_name": tool.name, "tool_input": arguments, "tool_use_id": call.id, **more}
    return await hooks.fire(event, fields, (call, access))


def annotated(result: Result, *notes: str) -> Result:
    return replace(result, text="\n".join([result.text, *(reminder(note)["text"] for note in notes if note)]))
