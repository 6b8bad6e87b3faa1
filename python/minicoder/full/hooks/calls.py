"""Hooks around a tool call. The permission guard is inside, so it judges the call that will really run."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import replace

from minicoder.full.common.placed import PlacedCall
from minicoder.full.common.process import clip
from minicoder.full.hooks.dispatch import NOTEBOOK_EDIT, Hooks, edits_notebook
from minicoder.full.hooks.outcome import MAX_TEXT_BYTES, Outcome
from minicoder.full.hooks.section import TOOL_EVENTS
from minicoder.messages import reminder
from minicoder.tool import Access, Call, Result, Tool


def may_be_hooked(tool: Tool, hooks: Hooks) -> bool:
    possible = [*hooks.configured, *hooks.expected, *hooks.of_agents]
    names = [tool.name, NOTEBOOK_EDIT] if tool.name == "Edit" else [tool.name]
    return any(hook.event in TOOL_EVENTS and any(map(hook.covers, names)) for hook in possible)


def hooked(tool: Tool, hooks: Hooks) -> Tool:
    """Validate (as every `attempt` does), pre-hook, validate again, permission, run, post-hook."""
    if not may_be_hooked(tool, hooks):
        return tool

    async def run(call: Call) -> Result:
        before = await fire(hooks, "PreToolUse", tool, call)
        if before.refusal():
            refused = Result(before.refusal(), is_error=True, stop=before.stop, refused=True)
            return annotated(refused, before.context)
        call = replace(rewritten(call, before), verdict=before.verdict)
        tool.validate(call.input)  # a bad rewrite must not reach the hooks below
        result = await tool.attempt(call)
        after = await fire_after(hooks, tool, call, result)
        return annotated(amended(result, after), before.context, after.context, objection(after))

    def access(call: Call) -> Access:
        """A hook may turn a read into a write, or write by itself, so its call must not start early."""
        plain = tool.access(call)
        for event in TOOL_EVENTS:
            if hooks.select(event, tool.name, (call, plain)):
                return replace(plain, read_only=False)
        return plain

    return replace(tool, run=run, access=access)


def deputy(tool: Tool, hooks: Hooks) -> Callable[[Call], Awaitable[Call | Result | None]]:
    """Answers a permission prompt in the user's place: a Call approves, a Result refuses, None passes."""

    async def answer(call: Call) -> Call | Result | None:
        outcome = await fire(hooks, "PermissionRequest", tool, call)
        if outcome.refusal():
            return Result(outcome.refusal(), is_error=True, stop=outcome.stop)
        if outcome.verdict != "allow":
            return None
        return rewritten(call, outcome)

    return answer


async def fire(hooks: Hooks, event: str, tool: Tool, call: Call, **more: object) -> Outcome:
    access = tool.access(call)
    arguments = call.input
    if "file_path" in arguments and access.kind in ("read", "write"):
        # Hooks match paths as text, so they get the absolute one, with no `..` to hide behind.
        arguments = {**arguments, "file_path": os.path.normpath(access.target)}
        if edits_notebook(tool.name, access):
            arguments["notebook_path"] = arguments["file_path"]
    fields = {"tool_name": tool.name, "tool_input": arguments, "tool_use_id": call.id, **more}
    if isinstance(call, PlacedCall):
        fields["cwd"] = str(call.folder)
    return await hooks.fire(event, fields, (call, access))


async def fire_after(hooks: Hooks, tool: Tool, call: Call, result: Result) -> Outcome:
    if not result.is_error:
        return await fire(hooks, "PostToolUse", tool, call, tool_response={"stdout": result.text})
    if result.refused:
        return Outcome()  # the call never ran, so it did not fail
    return await fire(hooks, "PostToolUseFailure", tool, call, error=result.text)


def rewritten(call: Call, outcome: Outcome) -> Call:
    if outcome.input is None:
        return call
    return replace(call, input=outcome.input)


def amended(result: Result, outcome: Outcome) -> Result:
    if outcome.output is not None:
        room = len(result.text.encode(errors="replace")) + MAX_TEXT_BYTES
        result = replace(result, text=clip(outcome.output, room), images=())
    return replace(result, stop=result.stop or outcome.stop)


def objection(outcome: Outcome) -> str:
    if not outcome.block:
        return ""
    return f"The call has run, but the hook `{outcome.by}` objects: {outcome.block}"


def annotated(result: Result, *notes: str) -> Result:
    reminders = [reminder(note)["text"] for note in notes if note]
    return replace(result, text="\n".join([result.text, *reminders]))
