"""`--trace`: each request as the message list grows, then the stream and the tools on one timeline."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from course.demo import Outcome
from course.live import known_keys
from course.viewer.changes import compare
from course.viewer.conversations import MAIN_AGENT, conversations, fresh_starts, messages_of, predecessors
from course.viewer.owners import placed
from course.viewer.page import page
from course.viewer.record import record
from mock_model.backend import Json, as_blocks
from mock_model.exchange import Exchange

LABEL_WIDTH, BAR_WIDTH = 30, 40
INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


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
    return "" if sender == MAIN_AGENT else f", {sender.lower()}"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def reasons_to_go_on(notes: list[Json]) -> dict[int, str]:
    """Why each request was not the last, less the reasons that a limit or Ctrl+C overruled."""
    reasons = {}
    for note in notes:
        if note["kind"] == "again":
            reasons[note["request"]] = note["reason"]
        if note["kind"] == "stopped":
            reasons.pop(note["request"], None)
    return reasons


def size(exchange: Exchange) -> str:
    sent = sum(exchange.usage.get(key) or 0 for key in INPUT_COUNTS)
    cached = exchange.usage.get("cache_read_input_tokens") or 0
    return f"{counted(len(messages_of(exchange)), 'message')}, {sent} tokens in, {cached} from the cache"


def message_lines(head: str, blocks: list[Json], prefix: str = "") -> Iterator[str]:
    for block in blocks:
        yield f"  {head:<15} {brief(prefix + describe(block), 72)}"
        head = ""


def changed_lines(before: list[Json], now: list[Json]) -> Iterator[str]:
    """A new message has a +, and one that is not as it was has a ~."""
    changes = compare(before, now)
    if changes.removed:
        yield f"  - {counted(len(changes.removed), 'message')} removed"
    for edit in changes.edited:
        old, new = as_blocks(before[edit.was]["content"]), as_blocks(now[edit.index]["content"])
        blocks = [old[place] for place in edit.lost] or new[len(old) :]
        yield from message_lines(f"~ {edit.index + 1} {now[edit.index]['role']}", blocks, f"{edit.how}: ")
    for index in changes.added:
        yield from message_lines(f"+ {index + 1} {now[index]['role']}", as_blocks(now[index]["content"]))


def ending(exchange: Exchange) -> str:
    if exchange.stop_reason:
        return f"{exchange.stop_reason}, {exchange.usage.get('output_tokens', 0)} tokens out"
    return brief(exchange.error or "the stream broke off", 80)


def requests(outcome: Outcome) -> Iterator[str]:
    exchanges = outcome.exchanges
    held_in = conversations(exchanges)
    reasons = reasons_to_go_on(placed(outcome.notes, exchanges, held_in))
    starts = fresh_starts(exchanges, held_in)
    for index, previous in enumerate(predecessors(held_in)):
        exchange, why = exchanges[index], ""
        if index in starts:
            why = " (a new conversation)"
        elif previous in reasons:
            why = f" (again: {reasons[previous]})"
        yield f"Request {index + 1}{by(held_in[index].lane)}{why}: {size(exchange)}"
        before = [] if previous is None else messages_of(exchanges[previous])
        yield from changed_lines(before, messages_of(exchange))
        yield f"  = {ending(exchange)}"


def timeline(outcome: Outcome) -> Iterator[str]:
    spans, held_in = [], conversations(outcome.exchanges)
    for index, each in enumerate(outcome.exchanges):
        ended = each.ended or each.arrived
        spans.append((each.arrived, ended, f"reply {index + 1}", "=", held_in[index].lane))
    for note in placed(outcome.noted("tool"), outcome.exchanges, held_in):
        spans.append((note["start"], note["end"], note["title"], "#", held_in[note["request"]].lane))
    if not spans:
        return
    zero = min(span[0] for span in spans)
    length = max(max(span[1] for span in spans) - zero, 0.001)
    yield f"\n{'Timeline (= stream, # tool)':<{LABEL_WIDTH}}  0{f'{length:.2f} s':>{BAR_WIDTH - 1}}"
    for start, end, label, mark, sender in sorted(spans):
        left, right = (min(int((time - zero) / length * BAR_WIDTH), BAR_WIDTH - 1) for time in (start, end))
        bar = " " * left + mark * (right - left + 1)
        name = brief(label, LABEL_WIDTH - 2)
        if mark == "#":
            name = f"  {name}"
        yield f"{name:<{LABEL_WIDTH}} |{bar:<{BAR_WIDTH}}| {(end - start) * 1000:.0f} ms{by(sender)}"


def make_file(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)  # it holds a whole conversation


def check_writable(file: str) -> None:
    """For before the run, which may be long and cost money. It makes the folder, and leaves the file be."""
    path = Path(file).expanduser()
    try:
        existed = path.exists()
        make_file(path)
        path.open("a").close()
        if not existed:
            path.unlink()
    except OSError as error:
        raise ValueError(f"Cannot write the trace to {file}: {error.strerror}.") from error


def save_page(html: str, file: str) -> str:
    """Says where it went. A run cannot be had again, so the temporary folder is better than nowhere."""
    path = Path(file).expanduser()
    try:
        make_file(path)
        path.write_text(html, "utf-8", newline="\n")
        return f"Wrote {file}."
    except OSError as error:
        failure = f"Could not write the trace to {file}: {error.strerror}."
    try:
        with tempfile.NamedTemporaryFile(prefix="trace-", suffix=".html", delete=False) as spare:
            spare.write(html.encode())
    except OSError as error:
        raise ValueError(failure) from error
    return f"{failure}\nWrote {spare.name} instead."


def show_trace(outcome: Outcome, file: str) -> None:
    saved = ""
    if file:  # first, since printing fails if the output goes to `head`
        saved = save_page(page(record(outcome), known_keys()), file)
    print("", *requests(outcome), *timeline(outcome), sep="\n")
    if saved:
        print(f"\n{saved} Open it in a browser.")
