"""Everyday work as an editor asks for it, over ACP, at a usual size and at ten times that.

The text is the standard library's own source, so nobody has shaped it for these figures.
"""

import base64
import io
import json
import random
import subprocess
import sysconfig
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import median

from benchmarks.figures import Effort, Row, Unproven, require
from benchmarks.growth import WINDOW, leave_transcript
from benchmarks.launch import MINICODER, environment, peak_mb, scratch, started
from benchmarks.scripted import Scripted, say, serving
from mock_model.backend import Json
from mock_model.script import call

SERVE = f"{MINICODER} --acp --permission-mode acceptEdits --context-window {WINDOW}"
FILE_LINES = 200
Figures = dict[str, float]


class Editor:
    """One agent, the editor that drives it, and the replies that its model is to give next."""

    def __init__(self, agent: subprocess.Popen[bytes], work: Path, replies: list[Json]) -> None:
        self.agent = agent
        self.work = work
        self.replies = replies
        self.session = ""

    def clock(self) -> float:
        return time.perf_counter()

    def request(self, method: str, params: Json, proof: str) -> tuple[Json, float]:
        """The result, and the milliseconds until it came. The proof must be in what was sent by then."""
        assert self.agent.stdin and self.agent.stdout
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        lines = []
        began = self.clock()
        self.agent.stdin.write(json.dumps(message).encode() + b"\n")
        self.agent.stdin.flush()
        for line in self.agent.stdout:
            lines.append(line)
            answer = json.loads(line)
            if "result" in answer:
                ms = 1000 * (self.clock() - began)
                require(proof, b"".join(lines))
                return answer["result"], ms
            if "id" in answer:  # an error, or a question
                break
        raise Unproven(f"{method} had no result: {b''.join(lines)[-600:]!r}")

    def open(self) -> float:
        params = {"cwd": str(self.work), "mcpServers": []}
        result, ms = self.request("session/new", params, "sessionId")
        self.session = result["sessionId"]
        return ms

    def send(self, words: str, proof: str) -> float:
        params = {"sessionId": self.session, "prompt": [{"type": "text", "text": words}]}
        return self.request("session/prompt", params, proof)[1]

    def turn(self, block: Json, proof: str) -> float:
        """A prompt to which the model replies with this text or call."""
        self.replies.append(block)
        return self.send("Go on.", proof)


@contextmanager
def launched(work: Path) -> Iterator[Editor]:
    replies: list[Json] = []
    model = Scripted(lambda request, turn: [replies.pop() if replies else say("Done.")])
    pipe = subprocess.PIPE
    with serving(model) as url, started(SERVE, work, environment(work, url), pipe, pipe) as agent:
        yield Editor(agent, work, replies)


@cache
def library() -> list[str]:
    lines = []
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        lines += path.read_text("utf-8").splitlines(keepends=True)
    return lines


def code(count: int, piece: int = 0) -> list[str]:
    """So many lines. Each piece starts where the one before ended."""
    lines = library()
    return [lines[number % len(lines)] for number in range(piece * count, (piece + 1) * count)]


def reply(editor: Editor, tokens: int) -> Figures:
    words = "".join(code(tokens))[: 4 * tokens]
    return {"A turn, with one reply": editor.turn(say(words), "end_turn")}


def load(editor: Editor, messages: int) -> Figures:
    session = leave_transcript(editor.work, messages).stem
    params = {"cwd": str(editor.work), "mcpServers": [], "sessionId": session}
    _, ms = editor.request("session/load", params, f"old-{messages // 2 - 1}-result")
    editor.request("session/close", {"sessionId": session}, "result")
    return {"Load a session": ms}


def source_file(editor: Editor, count: int) -> Figures:
    lines = code(count)
    lines[count // 2] = "LIMIT = 10  # for one page\n"
    (editor.work / "module.py").write_text("".join(lines), "utf-8")
    read = call("Read", file_path="module.py", offset=count // 2)
    edit = call("Edit", file_path="module.py", old_string="LIMIT = 10  #", new_string="LIMIT = 20  #")
    miss = call("Edit", file_path="module.py", old_string="LIMIT = 30  # for each page", new_string="")
    rename = call("Edit", file_path="module.py", old_string="return", new_string="yield", replace_all=True)
    return {
        "Read": editor.turn(read, "LIMIT = 10"),
        "Edit one line": editor.turn(edit, '"newText"'),
        "Edit that misses": editor.turn(miss, "LIMIT = 20"),
        "Edit everywhere": editor.turn(rename, '"newText"'),
    }


def plot() -> str:
    from PIL import Image

    file = io.BytesIO()
    Image.frombytes("L", (160, 120), random.Random(0).randbytes(160 * 120)).save(file, "png")
    return base64.b64encode(file.getvalue()).decode()


def notebook(editor: Editor, count: int) -> Figures:
    picture = {"output_type": "display_data", "metadata": {}, "data": {"image/png": plot()}}
    cells = []
    for number in range(count):
        printed = {"output_type": "stream", "name": "stdout", "text": code(20, count + number)}
        cell = {"cell_type": "code", "id": f"c{number}", "metadata": {}, "execution_count": number}
        outputs = [picture] if number % 5 == 0 else [printed]
        cells.append({**cell, "source": [f"step_{number} = 1\n", *code(10, number)], "outputs": outputs})
    whole = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    (editor.work / "study.ipynb").write_text(json.dumps(whole, indent=1))
    edit = call("Edit", file_path="study.ipynb", old_string="step_0 = 1", new_string="step_0 = 2")
    return {
        "Read a notebook": editor.turn(call("Read", file_path="study.ipynb"), "step_0 = 1"),
        "Edit a notebook": editor.turn(edit, '"newText"'),
    }


def pdf_of(pages: int) -> str:
    """It has no table of offsets, which a reader makes up for by going through the file."""
    kids = " ".join(f"{3 + 2 * page} 0 R" for page in range(pages))
    font = "/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Courier>> >> >>"
    objects = ["<</Type /Catalog /Pages 2 0 R>>", f"<</Type /Pages /Count {pages} /Kids [{kids}]>>"]
    for page in range(pages):
        shown = " ".join(f"<{line.rstrip().encode().hex()}> '" for line in code(50, page))
        drawing = f"BT /F 9 Tf 14 TL 40 760 Td {shown} ET"
        box = "/MediaBox [0 0 612 792]"
        objects.append(f"<</Type /Page /Parent 2 0 R {box} {font} /Contents {4 + 2 * page} 0 R>>")
        objects.append(f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream")
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer <</Root 1 0 R>>\n%%EOF\n"


def pdf(editor: Editor, pages: int) -> Figures:
    (editor.work / "paper.pdf").write_bytes(pdf_of(pages).encode())
    return {"Read a PDF": editor.turn(call("Read", file_path="paper.pdf"), f"Page 1 of {pages}")}


def commit_files(work: Path, count: int) -> None:
    """One file in twenty then has a change on every tenth line."""
    paths = [work / f"part{number // 50}" / f"unit{number}.py" for number in range(count)]
    for number, path in enumerate(paths):
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(code(FILE_LINES, number)), "utf-8")
    who = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for arguments in (["init"], ["add", "part*"], [*who, "commit", "-m", "Start"]):
        subprocess.run(["git", *arguments], cwd=work, env=environment(work), check=True, capture_output=True)
    for number in range(0, count, 20):
        lines = code(FILE_LINES, number)
        lines[::10] = [f"revised_{row} = True\n" for row in range(0, FILE_LINES, 10)]
        paths[number].write_text("".join(lines), "utf-8")


def repository(editor: Editor, count: int) -> Figures:
    if not (editor.work / ".git").exists():
        commit_files(editor.work, count)
    rare = call("Grep", pattern="revised_0 = ", glob="unit*.py")
    common = call("Grep", pattern=r"\w+ = ", glob="unit*.py", output_mode="content")
    return {
        "Grep for a name": editor.turn(rare, "unit0.py"),
        "Grep for common lines": editor.turn(common, "unit0.py"),
        "/diff, one file in 20 changed": editor.send("/diff", "+revised_0 = True"),
    }


CASES: list[tuple[Callable[[Editor, int], Figures], int, str]] = [
    (reply, 500, "tokens"),
    (load, 400, "messages"),
    (source_file, 2_000, "lines"),
    (notebook, 100, "cells"),
    (pdf, 30, "pages"),
    (repository, 100, "files"),
]


def medians(editor: Editor, case: Callable[[Editor, int], Figures], size: int, runs: int) -> Figures:
    samples = []
    for _ in range(runs):
        editor.open()  # a history that is empty, whatever ran before
        samples.append(case(editor, size))
        editor.request("session/close", {"sessionId": editor.session}, "result")
    return {what: median(sample[what] for sample in samples) for what in samples[0]}


def start_ms(editor: Editor) -> float:
    _, ms = editor.request("initialize", {"protocolVersion": 1}, "minicoder")
    return ms + editor.open()


def measure(effort: Effort) -> Iterator[Row]:
    starts = []
    rows: list[Row] = []
    for case, usual, unit in CASES:
        figures = []
        peaks = []
        for size in effort.sizes(usual):
            with scratch() as work, launched(work) as editor:
                starts.append(start_ms(editor))
                figures.append(medians(editor, case, size, effort.runs))
                peaks.append(peak_mb(editor.agent.pid))
        small, large = figures
        for what, ms in small.items():
            row: Row = {"what": what, "ms": ms, "size": f"{effort.size(usual):,} {unit}"}
            row |= {"ms at 10 times": large[what], "ratio": large[what] / ms}
            rows.append({**row, "peak MB": peaks[0], "MB at 10 times": peaks[1]})
    yield {"what": "Start, and open a session", "ms": median(starts)}
    yield from rows
