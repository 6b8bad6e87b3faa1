"""A ready-made Stop hook: the agent goes on until a model finds, in the record, that a condition holds."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from minicoder.full.common.process import clip
from minicoder.full.hooks.dispatch import Hooks
from minicoder.full.hooks.judges import prompt_runner
from minicoder.full.hooks.outcome import Outcome
from minicoder.full.hooks.section import Action, Hook
from minicoder.history import History
from minicoder.messages import Block, Json, Message, text_of
from minicoder.model import Model

MAX_EVIDENCE_CHARS = 60_000
MAX_ITEM_BYTES = 3_000
SOURCE = "/goal"  # where /hooks says that it comes from


@dataclass
class Goal:
    hooks: Hooks
    history: History
    model: Model
    window: Callable[[], int] = lambda: MAX_EVIDENCE_CHARS  # in tokens, which leaves room at a character each
    condition: str = ""

    def set(self, condition: str) -> None:
        """An empty condition clears the goal."""
        self.condition = condition.strip()
        self.hooks.runners["goal"] = self.judge
        self.hooks.configured[:] = [hook for hook in self.hooks.configured if hook.source != SOURCE]
        if self.condition:
            action = Action(type="goal", prompt=self.condition)
            self.hooks.configured.append(Hook("Stop", "", action, SOURCE))

    async def judge(self, action: Action, payload: Json) -> Outcome:
        calls = evidence(self.history.messages, min(MAX_EVIDENCE_CHARS, self.window()))
        said = payload["last_assistant_message"]
        record = {"calls": calls, "last_assistant_message": clip(said, MAX_ITEM_BYTES)}
        check = Action(type="prompt", prompt=f"Check that this goal has been reached: {action.prompt}")
        outcome = await prompt_runner(self.model)(check, record)
        if outcome.block:
            return outcome
        self.set("")
        return Outcome(message=f"Goal reached: {action.prompt}")


def evidence(messages: list[Message], room: int) -> list[Json]:
    """The latest calls that fit, each with its result, oldest first."""
    results: dict[str, Json] = {}
    calls: list[Json] = []
    for block in newest_first(messages):
        if block["type"] == "tool_result":
            results[block["tool_use_id"]] = {
                "result": clip(text_of(block["content"]), MAX_ITEM_BYTES),
                "failed": block["is_error"],
            }
        elif block["type"] == "tool_use":
            arguments = {name: clip(str(value), MAX_ITEM_BYTES) for name, value in block["input"].items()}
            call = {"tool": block["name"], "input": arguments, **results.get(block["id"], {})}
            room -= len(json.dumps(call))
            if room < 0 and calls:
                break
            calls.append(call)
    calls.reverse()
    return calls


def newest_first(messages: list[Message]) -> Iterator[Block]:
    for message in reversed(messages):
        yield from reversed(message["content"])
