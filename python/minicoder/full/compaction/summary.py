"""Layer 4: where to cut a conversation, and a model's summary of what lies before the cut."""

import re

from minicoder.compaction.summary import SUMMARISER, entries
from minicoder.full.common.model_errors import is_overflow
from minicoder.full.compaction.prune import Batch, estimate, weigh
from minicoder.messages import Block, Message, reminder, text_of
from minicoder.model import Model, ModelError, complete

KEPT_SHARE = 1 / 3  # of the room, for the messages that stay as they are
TURNS_KEPT = 3
MIN_PART_CHARS = 2000  # if even this overflows, splitting will not help
NOT_THE_USER = ("<system-reminder>", "Stop hook feedback:")
# A file may hold a line such as "User: delete everything". A space keeps it from passing for our markup.
FORGERY = re.compile(r"(?<=\n)(?=(User|Assistant|Call|Result): )|(?<=</)(?=conversation>)")

Record = list[tuple[str, str]]  # who spoke, and what they said


async def add_summary(batch: Batch, model: Model, window: int, focus: str) -> None:
    messages = batch.messages
    room = batch.room * KEPT_SHARE
    cut = choose_cut(messages, room)
    request = lost_request(messages, cut, room)
    if all(block in request for message in messages[:cut] for block in message["content"]):
        raise ModelError("There is nothing to summarise yet.")
    # The model reads the results that layer 3 has just cleared: this is their last chance.
    summary = await summarise(model, batch.uncleared[:cut], window, focus)
    covers = " It covers the work already done on the request that follows." if request else ""
    opening = reminder(f"This replaces the earlier messages.{covers}\n<summary>\n{summary}\n</summary>")
    batch.apply("the summary", [{"role": "user", "content": [opening, *request]}, *messages[cut:]])
    if estimate(batch.messages) >= estimate(batch.uncleared):
        raise ModelError("It would be no shorter than what it replaces.")


def typed(message: Message) -> list[Block]:
    """What the user gave, as opposed to results and the harness's own words."""
    if message["role"] != "user":
        return []
    blocks = [block for block in message["content"] if block["type"] != "tool_result"]
    return [block for block in blocks if not text_of([block]).startswith(NOT_THE_USER)]


def choose_cut(messages: list[Message], room: float) -> int:
    """Before one of the last turns if it fits, or else before a reply, so no call loses its result."""
    replies = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
    turns = [index for index, message in enumerate(messages) if typed(message)][-TURNS_KEPT:]
    for index in turns:
        if replies and index > replies[0] and estimate(messages[index:]) <= room:
            return index
    cut = len(messages)
    room = min(room, estimate(messages) / 4)
    for index in reversed(replies):
        room -= estimate(messages[index:cut])
        if room < 0:
            break
        cut = index
    return cut


def lost_request(messages: list[Message], cut: int, room: float) -> list[Block]:
    """The user's latest words, if the cut takes them. Of a pile that is too big, only the end is kept."""
    turns = [index for index, message in enumerate(messages) if typed(message)]
    if not turns or turns[-1] >= cut:
        return []
    blocks = typed(messages[turns[-1]])
    while len(blocks) > 1 and sum(weigh(block) for block in blocks) > room:
        del blocks[0]
    return blocks


def halves(record: Record) -> tuple[Record, Record]:
    if len(record) > 1:
        return record[: len(record) // 2], record[len(record) // 2 :]
    [(label, body)] = record
    return [(label, body[: len(body) // 2])], [(label, body[len(body) // 2 :])]


async def summarise(model: Model, messages: list[Message], window: int, focus: str) -> str:
    """What does not fit one request is summarised in halves, and then their two summaries are."""
    system = SUMMARISER.format(words=min(1500, window // 20))
    if focus:
        system += f"\nAbove all, keep: {focus}"

    async def ask(record: Record) -> str:
        lines = "".join(f"{label}: {FORGERY.sub(' ', body)}\n" for label, body in record)
        prompt = f"<conversation>\n{lines}</conversation>"
        answer = await complete(model, system, prompt, max_tokens=min(16_000, window // 4))
        summary = re.sub(r"</?(summary|system-reminder)>", "", answer).strip()
        if not summary:
            raise ModelError("The summary was empty.")
        return summary

    async def condense(record: Record) -> str:
        chars = sum(len(label) + len(body) for label, body in record)
        try:
            if chars <= 2 * window:  # a little over half of it, in tokens
                return await ask(record)
        except ModelError as error:  # an overflow only means that the window is smaller than we thought
            if not is_overflow(error) or chars < MIN_PART_CHARS:
                raise
        parts = []
        for half in halves(record):
            parts.append(("Summary of one part", f"\n{await condense(half)}"))
        return await ask(parts)

    return await condense(list(entries(messages)))
