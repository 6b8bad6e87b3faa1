"""A model that costs next to nothing, so that the time between its requests is all the agent's own.

Unlike the mock it checks nothing and counts no tokens. It speaks Messages, and enough of
OpenAI's two protocols.
"""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

from mock_model.backend import Json

Script = Callable[[Json, int], list[Json] | None]  # the blocks of reply number N; None ends the run
DELTA_CHARS = 16


def say(words: str) -> Json:
    return {"type": "text", "text": words}


@dataclass
class Visit:
    raw: bytes
    arrived: float
    answered: float = 0.0  # when the last byte of the reply was sent


@dataclass
class Scripted:
    script: Script
    aside: Callable[[Json], str | None] = lambda _: None  # answers requests without tools, such as a summary
    before: float = 0.0  # seconds of silence before a reply's blocks
    after: float = 0.0  # and between them and its end
    input_tokens: int = 100
    visits: list[Visit] = field(default_factory=list)  # the requests with tools
    over: threading.Event = field(default_factory=threading.Event)

    def gaps_ms(self) -> list[float]:
        return [1000 * (second.arrived - first.answered) for first, second in pairwise(self.visits)]


def with_ids(blocks: list[Json]) -> list[Json]:
    named = []
    for index, block in enumerate(blocks):
        if "input" in block:
            block = {**block, "id": f"toolu_{time.time_ns()}_{index}"}
        named.append(block)
    return named


def message(blocks: list[Json], tokens: int) -> Json:
    why = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
    whose = {"id": f"msg_{time.time_ns()}", "type": "message", "role": "assistant", "model": "scripted"}
    usage = {"input_tokens": tokens, "output_tokens": 10}
    return {**whose, "content": blocks, "stop_reason": why, "stop_sequence": None, "usage": usage}


def as_messages(whole: Json) -> tuple[list[Json], list[Json]]:
    """The events that carry the blocks, and those that end the reply."""
    events: list[Json] = [{"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}}]
    for index, block in enumerate(whole["content"]):
        if block["type"] == "text":
            empty, words = say(""), block["text"]
            starts = range(0, len(words), DELTA_CHARS)
            deltas = [{"type": "text_delta", "text": words[at : at + DELTA_CHARS]} for at in starts]
        else:
            empty = {**block, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    why = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    return events, [
        {"type": "message_delta", "delta": why, "usage": whole["usage"]},
        {"type": "message_stop"},
    ]


def as_responses(whole: Json) -> tuple[list[Json], list[Json]]:
    events: list[Json] = [{"type": "response.created", "response": {"id": whole["id"]}}]
    for index, call in enumerate(block for block in whole["content"] if block["type"] == "tool_use"):
        item = {"type": "function_call", "call_id": call["id"], "name": call["name"]}
        item["arguments"] = json.dumps(call["input"])
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    usage = {**whole["usage"], "total_tokens": sum(whole["usage"].values())}
    return events, [{"type": "response.completed", "response": {"id": whole["id"], "usage": usage}}]


def as_chat(whole: Json) -> tuple[list[Json], list[Json]]:
    deltas: list[Json] = []
    for index, block in enumerate(whole["content"]):
        if block["type"] == "text":
            deltas.append({"content": block["text"]})
        else:
            function = {"name": block["name"], "arguments": json.dumps(block["input"])}
            deltas.append({"tool_calls": [{"index": index, "id": block["id"], "function": function}]})
    counts = whole["usage"]
    usage = {"prompt_tokens": counts["input_tokens"], "completion_tokens": counts["output_tokens"]}
    why = "tool_calls" if whole["stop_reason"] == "tool_use" else "stop"
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    return chunks, [{"choices": [{"delta": {}, "finish_reason": why}], "usage": usage}]


def in_protocol(path: str, whole: Json) -> tuple[list[Json], list[Json]]:
    if "responses" in path:
        return as_responses(whole)
    if "completions" in path:
        return as_chat(whole)
    return as_messages(whole)


def frame(event: Json) -> bytes:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: "Server"

    def log_message(self, format: str, *args: object) -> None:
        """Writing a log would be charged to the agent."""

    def handle(self) -> None:
        with suppress(ConnectionError):  # an agent is killed when its run is over
            super().handle()

    def do_POST(self) -> None:
        model = self.server.model
        visit = Visit(self.rfile.read(int(self.headers.get("content-length", 0))), time.perf_counter())
        request = json.loads(visit.raw or "{}")
        if "count_tokens" in self.path:
            self.send("application/json", [json.dumps({"input_tokens": model.input_tokens}).encode()])
        elif not request.get("tools"):
            self.answer(request, message([say(model.aside(request) or "Noted.")], 100))
        elif not model.over.is_set():
            model.visits.append(visit)
            blocks = model.script(request, len(model.visits) - 1)
            if blocks is None:
                model.over.set()
                return
            time.sleep(model.before)
            visit.answered = self.answer(request, message(with_ids(blocks), model.input_tokens), model.after)

    def answer(self, request: Json, whole: Json, pause: float = 0.0) -> float:
        if not request.get("stream"):
            return self.send("application/json", [json.dumps(whole).encode()], pause)
        blocks, ending = in_protocol(self.path, whole)
        return self.send("text/event-stream", [*map(frame, blocks), b"".join(map(frame, ending))], pause)

    def send(self, kind: str, parts: list[bytes], pause: float = 0.0) -> float:
        """Returns when the last part left. The clock is read first, so that no gap can look too short."""
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(sum(map(len, parts))))
        self.end_headers()
        for part in parts[:-1]:
            self.wfile.write(part)
        if pause:
            time.sleep(pause)
        sent = time.perf_counter()
        self.wfile.write(parts[-1])
        return sent


class Server(ThreadingHTTPServer):
    request_queue_size = 128  # sub-agents connect all at once
    model: Scripted


@contextmanager
def serving(model: Scripted) -> Iterator[str]:
    with Server(("127.0.0.1", 0), Handler) as server:
        server.model = model
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
