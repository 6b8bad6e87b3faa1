"""What each feature buys, and whether any costs the prompt cache.

No provider counts these tokens. They are the mock's model of tokens, or the agent's own estimate.
"""

import asyncio
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

from benchmarks.figures import Effort, Row, Unproven, require
from benchmarks.launch import HEADLESS, environment, scratch
from benchmarks.race import TURNS, as_cached, repeated, reused_pct, sleep_thrice, write_notes
from benchmarks.scripted import say
from course.demos import subagents
from minicoder.chat import Chat, open_chat
from minicoder.events import Notice, Stopped
from minicoder.full.common.budget import PRICES
from minicoder.full.compaction.prune import weigh
from minicoder.options import Options
from minicoder.tool import Result
from mock_model.backend import Json
from mock_model.brain import think
from mock_model.mock import Mock
from mock_model.script import call
from mock_model.server import Exchange, serve

PROMPTS = 10
INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


@contextmanager
def on_mock(replies: list[Json] | None = None) -> Iterator[tuple[Path, list[Exchange]]]:
    """The main agent gets these replies while they last. The mock's brain answers everything else."""

    def answer(request: Json) -> list[Json]:
        return [replies.pop(0)] if replies and request["tools"] else think(request)

    with (
        scratch() as work,
        serve(Mock(answer)) as server,
        patch.dict(os.environ, environment(work, server.url), clear=True),
    ):
        yield work, server.exchanges


async def tell(chat: Chat, line: str) -> str:
    """Returns the notices that the line led to."""
    events = [event async for event in chat.send(line)]
    last = events[-1]
    if isinstance(last, Stopped) and last.reason != "finished":
        raise Unproven(f"{line!r} stopped early: {last.detail}")
    return "\n".join(event.text for event in events if isinstance(event, Notice))


async def talk(options: Options, *lines: str) -> str:
    async with open_chat(options) as chat:
        return "\n".join([await tell(chat, line) for line in lines])


def gain(feature: str, job: str, unit: str, without: float, with_it: float) -> Row:
    saved = 100 * (1 - with_it / without)
    return {
        "feature": feature,
        "job": job,
        "unit": unit,
        "without": without,
        "with": with_it,
        "saved %": saved,
    }


def reads(paths: Sequence[Path]) -> list[Json]:
    return [*(call("Read", file_path=path.name) for path in paths), say("I have read them.")]


def early_execution(effort: Effort) -> Row:
    """Without it, calls reach the agent only as the reply ends. They still run side by side."""
    took, reply = [], 2 * effort.scale
    for before, after in ((reply, 0.0), (0.0, reply)):
        with scratch() as work:
            first, last = sleep_thrice(HEADLESS, work, effort.scale, before, after).visits
        took.append(1000 * (last.arrived - first.arrived))
    return gain("Early execution", f"a {reply:g} s reply, three {effort.scale:g} s commands", "ms", *took)


def caching(turns: int) -> Row:
    replies: list[Json] = []
    with on_mock(replies) as (work, exchanges):
        replies += reads(write_notes(work, turns))
        asyncio.run(talk(Options(work), "Read the notes."))
    require(f"proof-{turns - 1}-read", exchanges[-1].raw)
    full, _, reading, writing = PRICES[exchanges[-1].body["model"]]
    fresh, read, written = (sum(each.usage[key] for each in exchanges) for key in INPUT)
    cents = (fresh + read + written) * full / 1e4, (fresh * full + read * reading + written * writing) / 1e4
    return gain("Caching", f"{turns} reads", "input cents, from mock tokens", *cents)


def delegating(copies: int) -> Row:
    """Chapter 7's demo, with each file's table repeated."""
    sizes = []
    for hidden in (["Agent"], []):
        with on_mock() as (work, exchanges):
            for name, content in subagents.DEMO.files.items():
                (work / name).parent.mkdir(exist_ok=True)
                (work / name).write_text(content + content.partition("\n")[2] * (copies - 1))
            asyncio.run(talk(Options(work, disallowed_tools=hidden), str(subagents.DEMO.runs[0].prompt)))
        require("card.py", str(exchanges[-1].content).encode())
        sizes.append(sum(exchanges[-1].usage[key] for key in INPUT))
    job = f"exploring 6 files of {120 * copies:,} lines"
    return gain("Sub-agents", job, "main context, mock tokens", *sizes)


def spilling(lines: int) -> Row:
    with on_mock([call("Bash", command=f"seq {lines}"), say("Done.")]) as (work, exchanges):
        asyncio.run(talk(Options(work, allowed_tools=["Bash"]), "Count."))
    result = exchanges[-1].body["messages"][-1]["content"][0]
    require(f"\n{lines}", result["content"][0]["text"].encode())
    whole = Result("\n".join(map(str, range(1, lines + 1)))).block("")
    return gain(
        "Compaction: spilling", f"{lines:,} lines of output", "estimated tokens", weigh(whole), weigh(result)
    )


def layers(turns: int) -> Iterator[Row]:
    """Each file is read twice, and then comes /compact. A layer starts from what the last one left."""
    replies: list[Json] = []
    with on_mock(replies) as (work, _):
        replies += reads(write_notes(work, turns // 2) * 2)
        options = Options(work, context_window=5_000 + 1_000 * turns)
        notice = asyncio.run(talk(options, "Read the notes twice.", "/compact")).replace(", ", ";")
    require("from the summary", notice.encode())
    found = re.findall(r"(\d+) from ([a-z ]+)", notice.replace(",", ""))
    left = int(re.findall(r"about (\d+)", notice.replace(",", ""))[0]) + sum(int(saved) for saved, _ in found)
    for saved, layer in found:
        yield gain(f"Compaction: {layer}", f"{turns} reads", "estimated tokens", left, left - int(saved))
        left -= int(saved)


def features(effort: Effort) -> Iterator[Row]:
    yield early_execution(effort)
    yield from map(caching, effort.sizes(20))
    yield from map(delegating, effort.sizes(1))
    yield from map(spilling, effort.sizes(20_000))
    for turns in effort.sizes(20):
        yield from layers(max(turns, 20))


async def with_breaks(work: Path, change: str) -> None:
    async with AsyncExitStack() as stack:
        chat = await stack.enter_async_context(open_chat(Options(work)))
        for number in range(PROMPTS):
            if change == "mode changes":
                chat.next_mode()
            if change == "recall":
                await chat.conversation.use("Memory", name=f"n{number}", text=f"Topic{number} is agreed.")
            if change == "resume" and number:
                await stack.aclose()
                chat = await stack.enter_async_context(open_chat(Options(work, resume="")))
            await tell(chat, f"Look into topic{number}.")


def reuse(effort: Effort) -> Iterator[Row]:
    """The race's 200 reads, as ten prompts with something in between."""
    step = effort.size(TURNS // PROMPTS)
    proofs = {
        "nothing": "topic9",
        "mode changes": "mode: plan",
        "recall": "Topic9 is agreed.",
        "resume": "topic0",
    }
    for change, proof in proofs.items():
        replies: list[Json] = []
        with on_mock(replies) as (work, exchanges):
            notes = write_notes(work, step * PROMPTS)
            replies += [reply for at in range(0, len(notes), step) for reply in reads(notes[at : at + step])]
            asyncio.run(with_breaks(work, change))
        for words in (proof, "proof-0-read", f"proof-{len(notes) - 1}-read"):
            require(words, str(exchanges[-1].body["messages"]).encode())
        texts = [as_cached(each.raw) for each in exchanges if each.body.get("tools")]
        broken = sum(repeated(first, second) < len(first) for first, second in pairwise(texts))
        yield {
            "between prompts": change,
            "requests": len(texts),
            "broken prefixes": broken,
            "reused_pct": reused_pct(texts),
        }
