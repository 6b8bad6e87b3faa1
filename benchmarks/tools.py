"""Tools on large inputs, in the real agent: from the end of the reply that calls one to the next request."""

import shlex
import shutil
import sysconfig
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.figures import Effort, Row, Unproven, beside, require
from benchmarks.launch import HEADLESS, finish_ms, play, scratch
from benchmarks.scripted import Scripted
from minicoder.full.common.ripgrep import BASE_FLAGS
from mock_model.backend import Json
from mock_model.script import call

LINE = b"2026-01-01 09:00:00 INFO one more expense is in the ledger now.\n"


def calls_ms(
    work: Path, calls: Sequence[tuple[Json, str]], meanwhile: Callable[[], None] = lambda: None
) -> list[float]:
    """One call a turn, each with the words that its result must hold. `meanwhile` runs off the clock."""
    results: list[str] = []

    def script(request: Json, turn: int) -> list[Json] | None:
        results.append(str(request["messages"][-1]))
        meanwhile()
        return [calls[turn][0]] if turn < len(calls) else None

    model = Scripted(script)
    play(f"{HEADLESS} Edit", work, model)
    for (_, proof), result in zip(calls, results[1:], strict=True):
        require(proof, result.encode())
    return model.gaps_ms()


def load_ms(path: Path) -> float:
    began = time.perf_counter()
    path.read_bytes()
    return 1000 * (time.perf_counter() - began)


def files(effort: Effort) -> Iterator[Row]:
    for size in effort.sizes(10_000_000):
        lines = size // len(LINE)
        calls = []
        for run in range(effort.runs):
            edit = call("Edit", file_path="big.log", old_string=f"mark {run}", new_string=f"mark {run + 1}")
            calls.append((call("Read", file_path="big.log"), "one more expense"))
            calls.append((call("Read", file_path="big.log", offset=lines + 1), f"mark {run}"))
            calls.append((edit, "Saved big.log"))
        with scratch() as work:
            path = work / "big.log"
            path.write_bytes(LINE * lines + b"mark 0\n")
            gaps = calls_ms(work, calls)
            load = effort.median(partial(load_ms, path))
            if path.read_bytes() != LINE * lines + b"mark %d\n" % effort.runs:
                raise Unproven("Edit did not leave the file as it was asked to.")
        for index, what in enumerate(("Read the start of", "Read the end of", "Edit")):
            yield beside(f"{what} {size / 1e6:g} MB", median(gaps[index::3]), "loading its bytes", load)


def plant(work: Path, count: int) -> None:
    for number in range(count):
        folder = work / f"part{number // 100}"
        folder.mkdir(exist_ok=True)
        body = "".join(f"def step_{number}_{n}(total):\n    return total + {n}\n\n\n" for n in range(4))
        (folder / f"unit{number}.py").write_text(body)
    (work / "part0" / "rare.py").write_text("def refund_deposit(tenant):\n    return tenant.deposit\n")


def search_ms(work: Path, asked: Json, flags: list[str], proof: str, runs: int) -> tuple[float, float]:
    """The tool's time and bare ripgrep's. They take turns, after one run that warms the disk cache."""
    program = shutil.which("rg", path=sysconfig.get_path("scripts")) or "rg"
    line = f"exec {shlex.join([program, *flags, *BASE_FLAGS, '.'])}"
    bare: list[float] = []
    # The folder is spelled differently each time, or the agent would stop a model that seems stuck.
    calls = [({**asked, "input": {**asked["input"], "path": "./" * (n + 1)}}, proof) for n in range(runs)]
    ours = calls_ms(work, calls, lambda: bare.append(finish_ms(line, work, proof)))
    return median(ours), median(bare[1:])


def search(effort: Effort) -> Iterator[Row]:
    cases = {
        "Grep, one match": (call("Grep", pattern="refund"), ["-l", "refund"], "rare.py"),
        "Grep, all match": (call("Grep", pattern="return"), ["-l", "return"], "rare.py"),
        "Grep for lines, all match": (
            call("Grep", pattern="return", output_mode="content"),
            ["-n", "return"],
            "tenant.deposit",
        ),
        "Glob, one match": (call("Glob", pattern="**/rare.py"), ["--files", "--glob=**/rare.py"], "rare.py"),
        "Glob, all match": (call("Glob", pattern="**/*.py"), ["--files", "--glob=**/*.py"], "rare.py"),
    }
    for count in effort.sizes(10_000):
        with scratch() as work:
            plant(work, count)
            for what, (asked, flags, proof) in cases.items():
                ours, bare = search_ms(work, asked, flags, proof, effort.runs)
                yield beside(f"{what}, {count:,} files", ours, "bare ripgrep", bare)
