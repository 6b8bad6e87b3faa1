"""What a script reads of each prompt's run: text, one JSON object, or a line for each event."""

import argparse
import asyncio
import json
import time
from contextlib import aclosing
from dataclasses import dataclass, field
from uuid import uuid4

from minicoder.chat import COMMAND, Chat
from minicoder.console import say
from minicoder.events import (
    Again,
    Event,
    Events,
    Notice,
    Reply,
    Retrying,
    Stopped,
    TextDelta,
    ToolStarted,
)
from minicoder.full.common.budget import Budget
from minicoder.full.scripting.channel import write
from minicoder.full.scripting.lines import USAGE, Lines, named
from minicoder.full.scripting.stdin import complain
from minicoder.full.terminal.printer import Printer
from minicoder.full.turns.last_answer import LastAnswer
from minicoder.full.turns.shape import Misshapen, Shape
from minicoder.messages import Json
from minicoder.tool import Call

SUBTYPES = {
    "finished": "success",
    "turn_limit": "error_max_turns",
    "budget": "error_max_budget_usd",
}
MODEL_USAGE = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def servers_of(chat: Chat) -> list[Json]:
    servers = []
    for link in chat.project.servers.links:
        status = "connected" if link.working() else "failed"
        servers.append({"name": link.server.name, "status": status})
    return servers


def set_up_of(chat: Chat) -> Json:
    project = chat.project
    return {
        "tools": [tool.name for tool in chat.conversation.tools],
        "mcp_servers": servers_of(chat),
        "cwd": str(project.root),
        "model": project.models.name,
        "permissionMode": project.policy.mode,
        "slash_commands": [name for name in chat.commands() if name != "exit"],
        "agents": [spec.name for spec in project.specs],
    }


def costs(budget: Budget) -> Json:
    total = dict.fromkeys(USAGE, 0)
    by_model = {}
    for name, used in budget.used.items():
        by_model[name] = {**named(MODEL_USAGE, used), "costUSD": budget.cost(name)}
        for kind, tokens in named(USAGE, used).items():
            total[kind] += tokens
    return {"total_cost_usd": budget.usd(), "usage": total, "modelUsage": by_model}


@dataclass
class Run:
    """Follows the events of one prompt."""

    began: float = field(default_factory=time.perf_counter)
    stopped: Stopped = field(default_factory=lambda: Stopped("finished"))
    answer: LastAnswer = field(default_factory=LastAnswer)
    replies: list[str] = field(default_factory=list)  # the stop reason of each
    asked: float = field(default_factory=time.perf_counter)
    api_seconds: float = 0.0

    def follow(self, event: Event) -> None:
        self.answer.follow(event)
        match event:
            case Reply(_, stop_reason):
                self.replies.append(stop_reason)
                self.api_seconds += time.perf_counter() - self.asked
            case Again():
                self.asked = time.perf_counter()
            case Stopped():
                self.stopped = event

    def check(self, shape: Shape | None) -> None:
        """What a /command says has not been checked yet."""
        if shape and not self.failed():
            fault = shape.fault_in(self.answer.words())
            if fault:
                self.stopped = Misshapen("error", fault)

    def failed(self) -> bool:
        return self.stopped.reason != "finished"

    def why(self) -> str:
        return f"Stopped ({self.stopped.reason}). {self.stopped.detail}".strip()

    def result(self, shape: Shape | None) -> Json:
        subtype = SUBTYPES.get(self.stopped.reason, "error_during_execution")
        if isinstance(self.stopped, Misshapen):
            subtype = "error_max_structured_output_retries"
        outcome: Json = {}
        if self.failed():
            outcome["errors"] = [self.why()]
        else:
            outcome["result"] = self.answer.words()
            if shape:
                outcome["structured_output"] = shape.read(self.answer.words())
        return {
            "subtype": subtype,
            "is_error": self.failed(),
            **outcome,
            "num_turns": len(self.replies),
            "duration_ms": round((time.perf_counter() - self.began) * 1000),
            "duration_api_ms": round(self.api_seconds * 1000),
            "stop_reason": self.replies[-1] if self.replies else None,
        }


class Output:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.format: str = arguments.output_format
        self.verbose: bool = arguments.verbose and self.format == "text"
        self.partial: bool = arguments.include_partial_messages
        self.printer = Printer(arguments.thinking)
        self.session_id = ""
        self.model = ""
        # Of each agent, by the id of the call that started it.
        self.lines: dict[str | None, Lines] = {}
        self.denials_told = 0
        self.exit_code = 0  # for the latest prompt

    def emit(self, record: Json) -> None:
        write({**record, "session_id": self.session_id, "uuid": str(uuid4())})

    def show(self, event: Event, parent: Call | None = None) -> None:
        if self.format == "stream-json":
            self.stream(event, parent.id if parent else None)
        if self.verbose:
            if not parent:
                self.printer.show(event)
            elif isinstance(event, ToolStarted):
                self.printer.line(f"    [{parent.input['description']}] {event.title}")
        elif isinstance(event, Notice):
            complain(event.text)
        elif isinstance(event, Retrying):
            complain(f"Retrying in {event.seconds:.1f} s: {event.error}")

    def stream(self, event: Event, parent: str | None) -> None:
        if parent not in self.lines:
            model = "" if parent else self.model  # a sub-agent may have another
            self.lines[parent] = Lines(parent, model, partial=self.partial)
        for line in self.lines[parent].of(event):
            self.emit(line)

    def begin(self, chat: Chat, **more: object) -> None:
        self.session_id = chat.conversation.path.stem
        self.model = chat.project.models.name
        self.lines.clear()
        if self.format == "stream-json":
            self.emit({"type": "system", "subtype": "init", **set_up_of(chat), **more})

    async def perform(self, run: Run, typed: str, events: Events) -> None:
        """To interrupt the run, cancel this. It then returns as usual."""
        command = COMMAND.fullmatch(typed.strip()) and not self.verbose
        try:
            async with aclosing(events):
                async for event in events:
                    if command and isinstance(event, Notice) and not run.replies:
                        event = TextDelta(f"{event.text}\n")  # what a command says is its answer
                    run.follow(event)
                    self.show(event)
        except asyncio.CancelledError:
            run.stopped = Stopped("aborted", "Interrupted.")
            self.show(run.stopped)

    def finish(self, run: Run, chat: Chat) -> None:
        shape = chat.project.shape
        run.check(shape)
        self.exit_code = 1 if run.failed() else 0
        if self.format == "stream-json":
            self.stream(run.stopped, None)  # a command's words end with no event of their own
        if self.format != "text":
            self.session_id = chat.conversation.path.stem  # /clear and /resume change it
            denials = chat.project.audit.denials[self.denials_told :]
            self.denials_told += len(denials)
            spent = costs(chat.project.budget)
            self.emit(
                {"type": "result", **run.result(shape), **spent, "permission_denials": denials}
            )
        elif self.verbose:
            self.printer.line(end="")
        else:
            self.print_answer(run, shape)

    def print_answer(self, run: Run, shape: Shape | None) -> None:
        words = run.answer.words()
        if shape and not run.failed():
            print(json.dumps(shape.read(words)), flush=True)
        elif words and not shape:
            say(words)
        if run.failed():
            complain(run.why())
