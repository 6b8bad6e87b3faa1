"""Does the cost grow faster than the job? Each case runs the real agent, at two sizes."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from unittest.mock import patch

from benchmarks.figures import Effort, Row, Unproven
from benchmarks.launch import HEADLESS, MINICODER, environment, play, scratch, start_ms, watch
from benchmarks.scripted import Scripted, say
from benchmarks.tools import calls_ms, plant
from course.chapters import chapter
from minicoder.full.common.transcript import Transcript, choose
from minicoder.full.providers.choose import DEFAULT_MODEL
from minicoder.messages import text
from minicoder.tool import Result
from mock_model.backend import Json
from mock_model.roles.selector import select_notes
from mock_model.script import call

WINDOW = 10_000_000  # so that no history is compacted before the script says so
RESUMING = f"{HEADLESS} --continue --context-window {WINDOW}"
SECTION = (
    "## Sharing a bill\n\nThe **odd cents** go to the first people in `shares`, so that it all adds up.\n\n"
    "- one *short* point\n- and another\n\n"
    "```python\ndef split(total, n):\n    return divmod(total, n)\n```\n\n"
    "| payer | cents |\n|---|---|\n| first | 34 |\n| second | 33 |\n\n"
)
Figures = dict[str, float]


def render(work: Path, tokens: int) -> Figures:
    reply = SECTION * (4 * tokens // len(SECTION)) + "Finis\n"
    model = Scripted(lambda request, turn: [say(reply)])
    shown = watch(f'{MINICODER} "$PROMPT"', work, "Finis", model)
    return {"Show a reply in a terminal": 1000 * (shown - model.visits[0].arrived)}


def leave_transcript(work: Path, messages: int) -> Path:
    with patch.dict(os.environ, environment(work)):
        path = choose(work, None)
    with closing(Transcript(path, DEFAULT_MODEL, "You are a coding agent.", print)) as transcript:
        add = transcript.history.add
        add("user", [text("The first words.")])
        for n in range(messages // 2):
            add(
                "assistant",
                [{"type": "tool_use", "id": f"t{n}", "name": "Read", "input": {"file_path": f"{n}"}}],
            )
            add("user", [Result(f"old-{n}-result\n" + "one line of a file\n" * 25).block(f"t{n}")])
    return path


def resume(work: Path, messages: int) -> Figures:
    leave_transcript(work, messages)
    last = f"old-{messages // 2 - 1}-result"
    return {"Start, resuming": start_ms(RESUMING, work, "The first words.", "old-0-result", last)}


def compact(work: Path, messages: int) -> Figures:
    leave_transcript(work, messages)
    model = Scripted(lambda _, turn: None if turn else [call("Glob", pattern="*")], input_tokens=WINDOW)
    play(RESUMING, work, model, "The conversation was compacted.")
    if len(model.visits[1].raw) >= len(model.visits[0].raw):
        raise Unproven("Compaction left the request as long as it was.")
    return {"Compact, less the model's time": model.gaps_ms()[0]}


def recall(work: Path, notes: int) -> Figures:
    folder = Path(environment(work)["MINICODER_HOME"], "memory")
    folder.mkdir(parents=True)
    for number in range(notes):
        (folder / f"fact-{number}.md").write_text(f"Account {number} is settled on day {number % 28}.")
    (folder / "deposits.md").write_text("Refund deposits within a fortnight.")
    line = f"{MINICODER} -p 'When do we refund deposits?'"
    figures = {}
    for what in ("Start, indexing notes", "Start, recalling from indexed notes"):
        model = Scripted(lambda _, turn: None, select_notes)
        figures[what] = play(line, work, model, "a fortnight").start_ms
    return figures


def index(work: Path, files: int) -> Figures:
    plant(work, files)
    first, again = calls_ms(work, [(call("SearchCode", query="refund a deposit"), "rare.py")] * 2)
    return {"SearchCode, indexing": first, "SearchCode, indexed": again}


def delegate(work: Path, agents: int) -> Figures:
    def script(request: Json, turn: int) -> list[Json] | None:
        if not turn:
            return [call("Agent", description="Read", prompt=f"job-{n}.txt") for n in range(agents)]
        if "You are a sub-agent" not in str(request["system"]):
            return None
        last = str(request["messages"][-1])
        found = re.findall(r"found-\d+-here", last)
        if found:
            return [say(found[0])]
        return [call("Read", file_path=name) for name in re.findall(r"job-\d+\.txt", last)[:1]]

    for number in range(agents):
        (work / f"job-{number}.txt").write_text(f"found-{number}-here")
    model = Scripted(script)
    play(HEADLESS, work, model, *(f"found-{n}-here" for n in range(agents)))
    return {"Run sub-agents that read a file": 1000 * (model.visits[-1].arrived - model.visits[0].answered)}


def connect(work: Path, servers: int) -> Figures:
    server = {"command": sys.executable, "args": [str(chapter(11).folder / "server.py")]}
    (work / "mcp.json").write_text(json.dumps({"mcpServers": {f"s{n}": server for n in range(servers)}}))
    names = [f"mcp__s{n}__convert" for n in range(servers)]
    calls = [call(name, amount=n, source="EUR", target="EUR") for n, name in enumerate(names)]
    model = Scripted(lambda _, turn: None if turn else calls)
    proofs = [f"{n}.00 EUR is {n}.00 EUR" for n in range(servers)]
    played = play(f"{HEADLESS} {' '.join(names)} --mcp-config mcp.json", work, model, *proofs)
    return {"Start, with MCP servers": played.start_ms, "Call each MCP server": model.gaps_ms()[0]}


CASES: list[tuple[Callable[[Path, int], Figures], int, str]] = [
    (render, 5_000, "tokens"),
    (resume, 1_000, "messages"),
    (compact, 1_000, "messages"),
    (recall, 1_000, "notes"),
    (index, 1_000, "files"),
    (delegate, 5, "agents"),
    (connect, 2, "servers"),
]


def medians(case: Callable[[Path, int], Figures], size: int, effort: Effort) -> Figures:
    samples = []
    for _ in range(effort.runs):
        with scratch() as work:
            samples.append(case(work, size))
    return {what: median(sample[what] for sample in samples) for what in samples[0]}


def measure(effort: Effort) -> Iterator[Row]:
    with scratch() as work:
        yield {"what": "Start, with nothing to load", "ms": effort.median(lambda: start_ms(HEADLESS, work))}
    for case, usual, unit in CASES:
        small, large = (medians(case, size, effort) for size in effort.sizes(usual))
        for what, ms in small.items():
            size = f"{effort.size(usual):,} {unit}"
            yield {
                "what": what,
                "ms": ms,
                "size": size,
                "ms at 10 times": large[what],
                "ratio": large[what] / ms,
            }
