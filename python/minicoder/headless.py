"""`minicoder -p`: one prompt, no questions, and an answer in a form that a script can read."""

import argparse
import asyncio
import json
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import aclosing, redirect_stdout
from dataclasses import astuple, dataclass, field
from uuid import uuid4

from minicoder.chat import COMMAND, Chat, open_chat
from minicoder.console import say
from minicoder.events import (
    Again,
    Event,
    Notice,
    Reply,
    Retrying,
    Stopped,
    TextDelta,
    ToolFinished,
    ToolStarted,
    Usage,
)
from minicoder.full.common.encoding import decode
from minicoder.full.terminal.printer import Printer
from minicoder.messages import Json, text_of
from minicoder.options import first_line, options_from
from minicoder.tool import Call

MAX_INPUT_BYTES = 10_000_000
SUBTYPES = {
    "finished": "success",
    "turn_limit": "error_max_turns",
    "budget": "error_max_budget_usd",
}
USAGE = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
MODEL_USAGE = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def piped() -> str:
    """All of standard input. A slow producer is waited for, or the answer would be wrong."""
    if not sys.stdin or sys.stdin.isatty():
        return ""
    hint = threading.Timer(
        3, complain, ["Waiting for standard input to end. If there is none, add < /dev/null."]
    )
    hint.start()
    try:
        data = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    finally:
        hint.cancel()
    if len(data) > MAX_INPUT_BYTES:
        raise ValueError(
            f"Standard input is over {MAX_INPUT_BYTES:,} bytes. Name a file in the prompt instead."
        )
    return decode(data, errors="replace")


def complain(words: str) -> None:
    with redirect_stdout(sys.stderr):
        say(words)


def named(names: tuple[str, ...], usage: Usage) -> dict[str, int]:
    return dict(zip(names, astuple(usage), strict=True))


def set_up_of(chat: Chat) -> Json:
    project = chat.project
    servers = []
    for link in project.servers.links:
        status = "connected" if link.working() else "failed"
        servers.append({"name": link.server.name, "status": status})
    return {
        "tools": [tool.name for tool in chat.conversation.tools],
        "mcp_servers": servers,
        "cwd": str(project.root),
        "model": project.models.name,
        "permissionMode": project.policy.mode,
    }


@dataclass
class Run:
    """Follows one run's events, and writes them out in the format that was asked for."""

    arguments: argparse.Namespace
    printer: Printer
    session_id: str = ""
    stopped: Stopped = field(default_factory=lambda: Stopped("finished"))
    answer: list[str] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)  # the stop reason of each
    kept: int = 0  # how much of `answer` came in replies that were cut off and then continued
    asked: float = 0.0
    api_seconds: float = 0.0

    def emit(self, kind: str, **fields: object) -> None:
        record = {"type": kind, **fields, "session_id": self.session_id, "uuid": str(uuid4())}
        print(json.dumps(record), flush=True)

    def show(self, event: Event, parent: Call | None = None) -> None:
        if self.arguments.output_format == "stream-json":
            self.stream(event, parent.id if parent else None)
        if self.arguments.verbose and self.arguments.output_format == "text":
            if not parent:
                self.printer.show(event)
            elif isinstance(event, ToolStarted):
                self.printer.line(f"    [{parent.input['description']}] {event.title}")
        elif isinstance(event, Notice):
            complain(event.text)
        elif isinstance(event, Retrying):
            complain(f"Retrying in {event.seconds:.1f} s: {event.error}")

    def stream(self, event: Event, parent: str | None) -> None:
        match event:
            case Reply(content, stop_reason, usage, model):
                message = {
                    "role": "assistant",
                    "model": model,
                    "content": content,
                    "stop_reason": stop_reason,
                    "usage": named(USAGE, usage),
                }
                self.emit("assistant", message=message, parent_tool_use_id=parent)
            case ToolFinished(call, result):
                message = {"role": "user", "content": [result.block(call.id)]}
                self.emit("user", message=message, parent_tool_use_id=parent)
            case TextDelta(words) if self.arguments.include_partial_messages:
                delta = {
                    "type": "content_block_delta",
                    "index": 0,
                    "delta": {"type": "text_delta", "text": words},
                }
                self.emit("stream_event", event=delta, parent_tool_use_id=parent)

    def follow(self, event: Event) -> None:
        match event:
            case TextDelta(words):
                self.answer.append(words)
            case Reply(content, stop_reason):
                self.answer[self.kept :] = [text_of(content)]
                self.replies.append(stop_reason)
                self.api_seconds += time.perf_counter() - self.asked
            case Again(reason):
                if reason == "cut_reply":
                    self.kept = len(self.answer)
                elif reason != "raised_limit":
                    self.kept = 0
                self.asked = time.perf_counter()
                del self.answer[self.kept :]
            case Retrying():
                del self.answer[self.kept :]
            case Stopped():
                self.stopped = event

    async def perform(self, chat: Chat, typed: str, data: str) -> None:
        """Only the command line can name a /command. Standard input is always plain text."""
        self.session_id = chat.conversation.path.stem
        self.asked = time.perf_counter()
        if self.arguments.output_format == "stream-json":
            self.emit("system", subtype="init", **set_up_of(chat))
        command = COMMAND.fullmatch(typed.strip()) and not self.arguments.verbose
        try:
            async with aclosing(chat.send(typed, data)) as events:
                async for event in events:
                    if command and isinstance(event, Notice) and not self.replies:
                        event = TextDelta(f"{event.text}\n")  # what a command says is its answer
                    self.follow(event)
                    self.show(event)
        except asyncio.CancelledError:
            self.stopped = Stopped("aborted", "Interrupted.")
            self.show(self.stopped)

    def result(self, chat: Chat, seconds: float) -> Json:
        budget = chat.project.budget
        failed = self.stopped.reason != "finished"
        outcome: Json = {"errors": [self.why()]} if failed else {"result": self.words()}
        total = dict.fromkeys(USAGE, 0)
        by_model = {}
        for name, used in budget.used.items():
            by_model[name] = {**named(MODEL_USAGE, used), "costUSD": budget.cost(name)}
            for kind, tokens in named(USAGE, used).items():
                total[kind] += tokens
        return {
            "subtype": SUBTYPES.get(self.stopped.reason, "error_during_execution"),
            "is_error": failed,
            **outcome,
            "num_turns": len(self.replies),
            "duration_ms": round(seconds * 1000),
            "duration_api_ms": round(self.api_seconds * 1000),
            "stop_reason": self.replies[-1] if self.replies else None,
            "total_cost_usd": budget.usd(),
            "usage": total,
            "modelUsage": by_model,
            "permission_denials": chat.project.audit.denials,
        }

    def words(self) -> str:
        return "".join(self.answer).strip()

    def why(self) -> str:
        return f"Stopped ({self.stopped.reason}). {self.stopped.detail}".strip()

    def finish(self, chat: Chat, seconds: float) -> None:
        if self.arguments.output_format != "text":
            self.emit("result", **self.result(chat, seconds))
        elif self.arguments.verbose:
            self.printer.line(end="")
        else:
            if self.words():
                say(self.words())
            if self.stopped.reason != "finished":
                complain(self.why())


def answer_once(arguments: argparse.Namespace, started: Callable[[], None]) -> int:
    began = time.perf_counter()
    data = piped()
    signals: list[int] = []
    if not (arguments.prompt + data).strip():
        raise ValueError("There is no prompt. Give one right after -p, or on standard input.")
    run = Run(arguments, Printer(arguments.thinking))

    async def main() -> None:
        loop = asyncio.get_running_loop()
        task = asyncio.current_task()

        def stop(number: int, _: object) -> None:
            if task and not signals:  # a second cancellation would cut the cleaning up short
                loop.call_soon_threadsafe(task.cancel)
            signals.append(number)

        for each in signal.Signals:
            if each.name in ("SIGINT", "SIGTERM", "SIGHUP"):  # Windows lacks the last
                signal.signal(each, stop)
        async with open_chat(options_from(arguments), show=run.show) as chat:
            started()
            await run.perform(chat, first_line(arguments), data)
            run.finish(chat, time.perf_counter() - began)

    try:
        asyncio.run(main())
    except asyncio.CancelledError:
        complain("Interrupted.")
    if signals:
        return 128 + signals[0]
    return 0 if run.stopped.reason == "finished" else 1
