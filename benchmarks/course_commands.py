"""The grader, `eval` and `--diff`, as they are typed, and the trace viewer: each at two sizes.

`ms` is the whole wait. `own CPU ms` leaves out the agents and checks that a command starts. The text that
fills files and conversations is the standard library's source. Each request repeats the history, so a
trace of ten times the requests has a hundred times the bytes to go through.
"""

import io
import json
import re
import shutil
import sysconfig
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from shlex import quote

from playwright.sync_api import sync_playwright

from benchmarks.figures import Effort, Row, require
from benchmarks.launch import PYTHON, finish_ms, scratch
from benchmarks.reader import CHROMIUM
from course.chapters import PACKAGE, ROOT, chapters
from course.demo import Outcome
from course.trace import show_trace
from mock_model.backend import Json
from mock_model.exchange import Exchange
from mock_model.script import call

Figures = dict[str, float]

RESULT_CHARS = 2_000  # so that 400 results fill a window of 200,000 tokens
TASKS_IN_A_SAVED_RUN = 5
# Runs a script, and notes what this process alone has used. Where there is no /proc, memory goes unnoted.
METER = """\
import pathlib, runpy, sys, time
del sys.argv[0]
sys.path[0] = str(pathlib.Path(sys.argv[0]).parent)
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
finally:
    status = pathlib.Path("/proc/self/status")
    memory = status.read_text() if status.exists() else ""
    pathlib.Path("used.txt").write_text(f"{time.process_time()} {memory}")
"""
# It sends one request and does the task, so that nearly all the time is `eval`'s.
QUICK_AGENT = """\
import json, os, pathlib, sys
from http.client import HTTPConnection

server = HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://"))
body = {"model": "mock", "max_tokens": 500, "messages": [{"role": "user", "content": sys.argv[-1]}]}
headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"], "anthropic-version": "2023-06-01"}
server.request("POST", "/v1/messages", json.dumps(body), headers)
pathlib.Path("reply.json").write_bytes(server.getresponse().read())
"""


@cache
def library_source() -> str:
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return "".join(file.read_text("utf-8") for file in files)


def passage(number: int) -> str:
    return library_source()[number * RESULT_CHARS : (number + 1) * RESULT_CHARS]


def run_py(arguments: str, work: Path, proof: str, code: int = 0) -> Figures:
    line = f"exec {PYTHON} -c {quote(METER)} {quote(str(ROOT / 'run.py'))} {arguments}"
    ms = finish_ms(line, work, proof, code=code)
    used = (work / "used.txt").read_text()
    figures = {"ms": ms, "own CPU ms": 1000 * float(used.split()[0])}
    kilobytes = re.search(r"VmHWM:\s*(\d+)", used)
    if kilobytes:
        figures["MB"] = int(kilobytes[1]) / 1024
    return figures


def grade(work: Path, stages: int) -> Figures:
    agent = f"env PYTHONPATH={quote(str(PACKAGE.parent))} {PYTHON} -m minicoder --verbose -p"
    return run_py(f"grade {stages} --seed 1 -- {agent}", work, f"Stage {stages} is passed.")


def write_tasks(work: Path, count: int) -> None:
    (work / "agent").mkdir()
    (work / "agent" / "quick.py").write_text(QUICK_AGENT)
    for number in range(count):
        task = work / "tasks" / f"task-{number}"
        (task / "project").mkdir(parents=True)
        (task / "project" / "notes.txt").write_text(passage(number), "utf-8")
        (task / "task.toml").write_text('prompt = "Hello"')
        (task / "check.py").write_text('assert "mock model" in read("reply.json")')


def run_eval(work: Path, tasks: int, tries: int) -> Figures:
    arguments = f"eval --tasks tasks --out run --tries {tries} -- {PYTHON} -S agent/quick.py"
    return run_py(arguments, work, f"{tasks * tries} of {tasks * tries}   ")


def evaluate(work: Path, tasks: int) -> Figures:
    write_tasks(work, tasks)
    return run_eval(work, tasks, tries=1)


def save_a_run(work: Path, results: int) -> int:
    """Each task is tried once, and its result is copied. Returns how many tries each then has."""
    evaluate(work, TASKS_IN_A_SAVED_RUN)
    tries = max(1, results // TASKS_IN_A_SAVED_RUN)
    for file in list(work.glob("run/tries/*.json")):
        result = json.loads(file.read_bytes())
        for number in range(2, tries + 1):
            copy = result | {"number": number, "answer": passage(number)}
            file.with_name(f"{result['task']}.{number}.json").write_text(json.dumps(copy))
    return tries


def report(work: Path, results: int) -> Figures:
    """Going on with a run that is complete only writes its report."""
    return run_eval(work, TASKS_IN_A_SAVED_RUN, save_a_run(work, results))


def compare(work: Path, results: int) -> Figures:
    save_a_run(work, results)
    shutil.copytree(work / "run", work / "other")
    return run_py("eval --compare run other", work, f"Of {TASKS_IN_A_SAVED_RUN} tasks")


def diff(work: Path, times: int) -> Figures:
    """The reader has a slip in every tenth line, and files that are this many times as long as the book's."""
    own_lines = iter(library_source().splitlines())
    for name, source in chapters()[-1].sources().items():
        lines = []
        for number, line in enumerate(source.splitlines()):
            lines.append(f"{line} # slip" if number % 10 == 0 else line)
            lines += [next(own_lines) for _ in range(times - 1)]
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text("\n".join(lines), "utf-8")
    return run_py(f"{chapters()[-1].number} --diff --mine .", work, "# slip", code=1)


def long_run(work: Path, requests: int) -> Outcome:
    """An agent reads one file after another. Each request is parsed anew, as the server does it."""
    tools = [{"name": "Read", "description": passage(0), "input_schema": {}}]
    messages: list[Json] = [{"role": "user", "content": "Read through the library."}]
    exchanges, notes = [], []
    for number in range(requests):
        read = call("Read", file_path=f"{number}.py") | {"id": f"toolu_{number:04}"}
        body = json.loads(json.dumps({"system": passage(1), "tools": tools, "messages": messages}))
        exchange = Exchange("messages", body=body, request=body, content=[read], stop_reason="tool_use")
        exchange.usage = {"input_tokens": number * RESULT_CHARS // 4}
        exchange.arrived, exchange.ended = number, number + 0.5
        exchanges.append(exchange)
        times = {"start": number + 0.5, "end": number + 0.9}
        notes.append({"kind": "tool", "id": read["id"], "title": "Read", "failed": False, **times})
        result = {"type": "tool_result", "tool_use_id": read["id"], "content": passage(number)}
        messages += [{"role": "assistant", "content": [read]}, {"role": "user", "content": [result]}]
    return Outcome(work, work, [0], exchanges, notes)


def write_trace(work: Path, requests: int) -> Figures:
    """All that `--trace FILE` does once the agent has ended."""
    run = long_run(work, requests)
    began, cpu = time.perf_counter(), time.process_time()
    with redirect_stdout(io.StringIO()) as printed:
        show_trace(run, str(work / "trace.html"))
    figures = {"ms": 1000 * (time.perf_counter() - began), "own CPU ms": 1000 * (time.process_time() - cpu)}
    require(f"Request {requests}:", printed.getvalue().encode())
    return figures


def open_trace(work: Path, requests: int) -> Figures:
    """At the last request, which has the most to draw. The CPU time is that of the page's own thread."""
    write_trace(work, requests)
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        devtools = tab.context.new_cdp_session(tab)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        began = time.perf_counter()
        tab.goto(f"{(work / 'trace.html').as_uri()}#request-{requests}")
        tab.evaluate("new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))")
        ms = 1000 * (time.perf_counter() - began)
        used = {each["name"]: each["value"] for each in devtools.send("Performance.getMetrics")["metrics"]}
        require(f"Request {requests} of {requests}", tab.inner_text("h1").encode())
    return {"ms": ms, "own CPU ms": 1000 * used["TaskDuration"]}


CASES: list[tuple[str, Callable[[Path, int], Figures], int, str]] = [
    ("Grade the full agent", grade, 1, "stages"),
    ("eval, of an agent that takes no time", evaluate, 5, "tasks"),
    ("eval's report", report, 150, "tries"),
    ("eval --compare", compare, 150, "tries each"),
    ("--diff --mine", diff, 1, "times the book"),
    ("Write a trace", write_trace, 40, "requests"),
    ("Open it in Chromium", open_trace, 40, "requests"),
]


def measure(effort: Effort) -> Iterator[Row]:
    """Once each, whatever the effort, so that the group takes under a minute."""
    for what, case, usual, unit in CASES:
        if case is open_trace and not CHROMIUM:
            yield {"what": what, "size": "not measured: there is no Chromium on PATH"}
            continue
        for size in effort.sizes(usual):
            with scratch() as work:
                yield {"what": what, "size": f"{unit}: {size:,}", **case(work, size)}
