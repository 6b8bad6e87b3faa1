"""Hooks that are functions in the program that drives us. Its approval of a call is one of them."""

import asyncio
import math
from typing import Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from minicoder.full.common.host import Host
from minicoder.full.hooks.dispatch import OTHER_SECONDS, cannot_run
from minicoder.full.hooks.outcome import Outcome, from_answer
from minicoder.full.hooks.section import EVENTS, Action, Hook, checked
from minicoder.messages import Json
from minicoder.tool import problems

SOURCE = "initialize"
# No clock runs outside: a callback keeps its own time, and an approval may wait for a person.
APPROVAL = Action(type="callback", command="can_use_tool", timeout=math.inf)


class Matcher(BaseModel, extra="forbid", defer_build=True):
    matcher: str | None = None
    ids: list[str] = Field(alias="hookCallbackIds")
    timeout: float = Field(default=OTHER_SECONDS, gt=0)
    on_failure: Literal["continue", "block"] = Field(default="continue", alias="onFailure")


class Callbacks:
    def __init__(self, host: Host) -> None:
        """Raises ValueError for a hook that would never run."""
        self.host = host
        self.hooks: list[Hook] = []
        self.matchers: dict[str, Matcher] = {}  # by the callback's id
        try:
            events = TypeAdapter(dict[str, list[Matcher]]).validate_python(host.hooks)
        except ValidationError as error:
            raise ValueError(f"{SOURCE}: hooks.{problems(error)}.") from None
        for event, matchers in events.items():
            if event not in EVENTS:
                raise ValueError(f"Minicoder has no {event} hooks. It has {', '.join(EVENTS)}.")
            for each in matchers:
                self.add(event, each)
        if host.approves:
            self.hooks.append(Hook("PermissionRequest", "", APPROVAL, "--permission-prompt-tool"))

    def add(self, event: str, matcher: Matcher) -> None:
        for name in matcher.ids:
            self.matchers[name] = matcher
            action = Action(type="callback", command=name, timeout=math.inf)
            self.hooks.append(checked(Hook(event, (matcher.matcher or "").strip(), action, SOURCE)))

    async def run(self, action: Action, payload: Json) -> Outcome:
        if action is APPROVAL:
            return await self.approval(payload)
        event = payload["hook_event_name"]
        matcher = self.matchers.get(action.command)
        if not matcher:
            return cannot_run(event, "only a program that drives Minicoder can register a callback")
        request = {"callback_id": action.command, "input": payload, "tool_use_id": payload.get("tool_use_id")}
        try:
            async with asyncio.timeout(matcher.timeout):
                return from_answer(await self.host.request({"subtype": "hook_callback", **request}))
        except EOFError as error:
            return cannot_run(event, str(error))
        except TimeoutError:
            why = f"it took over {matcher.timeout:g} s"
        except ValueError as error:
            why = str(error)
        if matcher.on_failure == "block":
            return cannot_run(event, why)
        return Outcome(message=f"The {event} hook `{action.name()}` failed: {why}")

    async def approval(self, payload: Json) -> Outcome:
        """Anything but a plain yes is a no."""
        request = {
            "subtype": "can_use_tool",
            "tool_name": payload["tool_name"],
            "input": payload["tool_input"],
            "tool_use_id": payload["tool_use_id"],
        }
        try:
            answer = await self.host.request(request)
        except (EOFError, ValueError) as error:
            return cannot_run("PermissionRequest", str(error))
        if answer.get("updatedPermissions"):  # they may be restrictions, which must not be dropped
            return cannot_run("PermissionRequest", "Minicoder cannot apply updatedPermissions")
        if answer.get("behavior") not in ("allow", "deny"):
            return cannot_run("PermissionRequest", "the answer's behavior is neither allow nor deny")
        return from_answer(answer)
