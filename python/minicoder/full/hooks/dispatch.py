"""Run the hooks for one event, side by side and each within its time. It knows no kind of hook."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from minicoder.full.common.process import clip
from minicoder.full.hooks.outcome import MAX_TEXT_BYTES, Outcome, combine
from minicoder.full.hooks.section import EVENTS, Action, Hook
from minicoder.messages import Json
from minicoder.tool import Access, Call

SECONDS = {"command": 600, "http": 600, "prompt": 30}  # by type, for a hook that sets no timeout
OTHER_SECONDS = 60
NOTEBOOK_EDIT = "NotebookEdit"  # a tool of other agents; here, that is Edit on a notebook

Runner = Callable[[Action, Json], Awaitable[Outcome]]


def edits_notebook(tool: str, access: Access) -> bool:
    return tool == "Edit" and access.target.lower().endswith(".ipynb")


def cannot_run(event: str, why: str) -> Outcome:
    """The answer for a hook that can never run here. It may be a guard, so what it guards is held back."""
    reason = f"A {event} hook cannot run: {why}."
    if event in ("PreToolUse", "PermissionRequest", "UserPromptSubmit"):
        return Outcome(block=reason, message=reason)
    if event in ("PostToolUse", "PostToolUseFailure"):
        return Outcome(output=f"The call has run, but its output is withheld. {reason}", message=reason)
    return Outcome(stop=reason, message=reason)


async def unknown_type(action: Action, payload: Json) -> Outcome:
    return cannot_run(payload["hook_event_name"], f"there are no hooks of type {action.type} here")


@dataclass(frozen=True)
class Hooks:
    configured: list[Hook]
    runners: dict[str, Runner]  # by type
    facts: Callable[[], Json]  # what every hook is told: session_id, transcript_path, cwd, permission_mode
    matches: Callable[[str, Call, Access], bool]  # does this permission rule cover this call?
    warn: Callable[[str], None]
    background: set[asyncio.Task[Outcome]] = field(default_factory=set)
    expected: list[Hook] = field(default_factory=list)  # these may join the configured ones later
    of_agents: tuple[Hook, ...] = ()  # from the file of this sub-agent, and of those that started it

    def select(self, event: str, subject: str, use: tuple[Call, Access] | None = None) -> list[Action]:
        actions: list[Action] = []
        subjects = [subject]
        if use and edits_notebook(subject, use[1]):
            subjects.append(NOTEBOOK_EDIT)
        for hook in (*self.configured, *self.of_agents):
            if hook.event != event or not any(map(hook.covers, subjects)) or hook.action in actions:
                continue
            if not hook.action.rule or (use and self.matches(hook.action.rule, *use)):
                actions.append(hook.action)
        return actions

    async def fire(self, event: str, fields: Json, use: tuple[Call, Access] | None = None) -> Outcome:
        payload = {**self.facts(), "hook_event_name": event, **fields}
        subject = fields.get(EVENTS[event], "")
        awaited = []
        async with asyncio.TaskGroup() as group:
            for action in self.select(event, subject, use):
                if action.background or event == "Notification":  # a question must not wait for its bell
                    self.start_in_background(action, payload)
                else:
                    awaited.append(group.create_task(self.run(action, payload)))
        return combine([task.result() for task in awaited])  # as listed, whichever finished first

    def start_in_background(self, action: Action, payload: Json) -> None:
        task = asyncio.create_task(self.run(action, payload))
        self.background.add(task)
        task.add_done_callback(self.background.discard)

    async def run(self, action: Action, payload: Json) -> Outcome:
        """One that gives no answer blocks nothing. But it may be a guard, so its call becomes a question."""
        event = payload["hook_event_name"]
        verdict = "ask" if event == "PreToolUse" else ""
        seconds = action.timeout or SECONDS.get(action.type, OTHER_SECONDS)
        runner = self.runners.get(action.type, unknown_type)
        failed = f"The {event} hook `{action.name()}` failed"
        try:
            async with asyncio.timeout(seconds):
                outcome = await runner(action, payload)
        except TimeoutError:
            outcome = Outcome(verdict=verdict, message=f"{failed}: it took over {seconds:g} s")
        except Exception as error:
            outcome = Outcome(verdict=verdict, message=f"{failed}: {str(error) or repr(error)}")
        if outcome.message:
            self.warn(clip(outcome.message, MAX_TEXT_BYTES))
        return replace(outcome, by=action.name())

    async def tell(self, event: str, **fields: str) -> str:
        """Fire an event that no hook can block, and return what the hooks want the model to know."""
        outcome = await self.fire(event, fields)
        if outcome.block:
            self.warn(f"The {event} hook `{outcome.by}` says: {outcome.block}")
        return outcome.context

    async def aclose(self) -> None:
        """End the hooks that still run in the background."""
        for task in self.background:
            task.cancel()
        await asyncio.gather(*self.background, return_exceptions=True)
