"""`--trace`: each request as the message list grows, then the stream and the tools on one timeline."""

import json
from collections.abc import Iterator
from itertools import takewhile, zip_longest
from pathlib import Path

from course.demo import Outcome
from course.live import known_keys
from course.viewer.page import page
from course.viewer.record import SIDE_REQUEST, lanes, record
from mock_model.backend import Json, as_blocks
from mock_model.exchange import Exchange

LABEL_WIDTH, BAR_WIDTH = 30, 40
INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def messages_of(exchange: Exchange) -> list[Json]:
    return list(exchange.request.get("messages", ()))


def lineage(exchanges: list[Exchange]) -> Iterator[tuple[int, int]]:
    """For each request: how many of its messages an earlier one had too, and that one's number (or 0)."""
    for index, exchange in enumerate(exchanges):
        shared = [(0, 0)]
        for number in range(max(0, index - 60), index):  # sub-agents' requests come in between
            if exchanges[number].request.get("system") == exchange.request.get("system"):
                pairs = zip(messages_of(exchanges[number]), messages_of(exchange), strict=False)
                shared.append((len(list(takewhile(lambda pair: pair[0] == pair[1], pairs))), number + 1))
        yield max(shared)


def brief(text: str, width: int) -> str:
    line = "".join(char if char.isprintable() else " " for char in " ".join(text[: width * 4].split()))
    return line if len(line) <= width else line[: width - 3] + "..."


def describe(block: Json) -> str:
    match block:
        case {"type": "tool_use"}:
            return f"tool_use #{block['id'][-4:]} {block['name']} {json.dumps(block['input'])}"
        case {"type": "tool_result"}:
            words = " ".join(part.get("text", "[image]") for part in as_blocks(block.get("content")))
            return f"tool_result #{block['tool_use_id'][-4:]} {words}"
    return f"{block['type']} {block.get('text', '')}"


def by(sender: str) -> str:
    return "" if sender == "Agent" else f", {sender.lower()}"


def followed(notes: list[Json]) -> Iterator[Json]:
    """The reasons to go round again, less those that a limit or Ctrl+C overruled at once."""
    for note, following in zip_longest(notes, notes[1:], fillvalue=Json()):
        overruled = following.get("kind") == "stopped" and following["reason"] not in ("finished", "error")
        if note["kind"] == "again" and not overruled:
            yield note


def requests(outcome: Outcome) -> Iterator[str]:
    reasons, senders = list(followed(outcome.notes)), list(lanes(outcome.exchanges))
    for number, (exchange, (kept, _)) in enumerate(
        zip(outcome.exchanges, lineage(outcome.exchanges), strict=True), 1
    ):
        sender = senders[number - 1]
        # Each reason leads to one request, from an agent that has spoken before.
        goes_on = sender != SIDE_REQUEST and sender in senders[: number - 1]
        due = goes_on and reasons and reasons[0]["start"] <= exchange.arrived
        why = f" (again: {reasons.pop(0)['reason']})" if due else ""
        messages, usage = messages_of(exchange), exchange.usage
        sent = sum(usage.get(key) or 0 for key in INPUT_COUNTS)
        cached = usage.get("cache_read_input_tokens") or 0
        size = (
            f"{len(messages)} message{'s' * (len(messages) != 1)}, {sent} tokens in, {cached} from the cache"
        )
        yield f"Request {number}{by(sender)}{why}: {size}"
        for index, message in enumerate(messages[kept:], kept + 1):
            for place, block in enumerate(as_blocks(message["content"])):
                head = f"+ {index} {message['role']}" if place == 0 else ""
                yield f"  {head:<15} {brief(describe(block), 72)}"
        ending = f"{exchange.stop_reason}, {usage.get('output_tokens', 0)} tokens out"
        yield f"  = {ending if exchange.stop_reason else brief(exchange.error or 'the stream broke off', 80)}"


def timeline(outcome: Outcome) -> Iterator[str]:
    spans, callers = [], dict[object, str]()
    for number, (each, sender) in enumerate(zip(outcome.exchanges, lanes(outcome.exchanges), strict=True), 1):
        spans.append((each.arrived, each.ended or each.arrived, f"reply {number}", "=", sender))
        callers |= {block.get("id"): sender for block in each.content}
    for note in outcome.noted("tool"):
        spans.append((note["start"], note["end"], note["title"], "#", callers.get(note["id"], "Agent")))
    if not spans:
        return
    zero = min(span[0] for span in spans)
    length = max(max(span[1] for span in spans) - zero, 0.001)
    yield f"\n{'Timeline (= stream, # tool)':<{LABEL_WIDTH}}  0{f'{length:.2f} s':>{BAR_WIDTH - 1}}"
    for start, end, label, mark, sender in sorted(spans):
        left, right = (min(int((time - zero) / length * BAR_WIDTH), BAR_WIDTH - 1) for time in (start, end))
        bar = " " * left + mark * (right - left + 1)
        name = "  " * (mark == "#") + brief(label, LABEL_WIDTH - 2)
        yield f"{name:<{LABEL_WIDTH}} |{bar:<{BAR_WIDTH}}| {(end - start) * 1000:.0f} ms{by(sender)}"


def show_trace(outcome: Outcome, file: str) -> None:
    print("", *requests(outcome), *timeline(outcome), sep="\n")
    if file:
        try:
            Path(file).touch(0o600)  # it holds a whole conversation
            Path(file).write_text(page(record(outcome), known_keys()), "utf-8", newline="\n")
        except OSError as error:
            raise ValueError(f"Could not write the trace to {file}: {error.strerror}.") from error
        print(f"\nWrote {file}. Open it in a browser.")
