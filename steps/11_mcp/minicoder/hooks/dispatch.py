"""Run the hooks for one event, side by side and each within its time. It knows no kind of hook."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from minicoder.hooks.config import EVENTS, Action, Hook
from minicoder.hooks.outcome import Outcome, combine
from minicoder.messages import Json
from minicoder.tool import Access, Call

Runner = Callable[[Action, Json], Awaitable[Outcome]]


@dataclass(frozen=True)
class Hooks:
    configured: list[Hook]
    runners: dict[str, Runner]  # by type
    facts: Callable[[], Json]  # what every hook is told: session_id, transcript_path, cwd, permission_mode
    matches: Callable[[str, Call, Access], bool]  # does this permission rule cover this call?
    warn: Callable[[str], None]
    background: set[asyncio.Task[None]] = field(default_factory=set)

    def select(self, event: str, subject: str, use: tuple[Call, Access] | None = None) -> list[Action]:
        actions: list[Action] = []
        for hook in self.configured:
            wanted = hook.event == event and hook.covers(subject) and hook.action not in actions
            if wanted and (not hook.action.rule or (use and self.matches(hook.action.rule, *use))):
                actions.append(hook.action)
        return actions

    async def fire(self, event: str, fields: Json, use: tuple[Call, Access] | None = None) -> Outcome:
        if not (actions := self.select(event, fields.get(EVENTS[event], ""), use)):
            return Outcome()
        payload = {**self.facts(), "hook_event_name": event, **fields}
        for action in [action for action in actions if action.background]:
            self.background.add(task := asyncio.create_task(self.run_unheeded(action, payload)))
            task.add_done_callback(self.background.discard)
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(self.run(each, payload)) for each in actions if not each.background]
        if (outcome := combine([task.result() for task in tasks])).message:
            self.warn(outcome.message)
        return outcome

    async def run(self, action: Action, payload: Json) -> Outcome:
        """A hook that breaks blocks nothing, but the user hears of it."""
        try:
            if action.type not in self.runners:
                raise ValueError(f"there are no hooks of type {action.type} here")
            async with asyncio.timeout(action.seconds()):
                return replace(await self.runners[action.type](action, payload), by=action.name())
        except TimeoutError:
            problem = f"it took over {action.seconds():g} s"
        except Exception as error:
            problem = str(error) or repr(error)
        return Outcome(message=f"The {payload['hook_event_name']} hook `{action.name()}` failed: {problem}")

    async def run_unheeded(self, action: Action, payload: Json) -> None:
        if message := combine([await self.run(action, payload)]).message:
            self.warn(message)

    async def tell(self, event: str, **fields: str) -> str:
        """Fire an event that no hook can block, and return what the hooks want the model to know."""
        if (outcome := await self.fire(event, fields)).block:
            self.warn(f"The {event} hook `{outcome.by}` says: {outcome.block}")
        return outcome.context
