"""One try at one task: start the agent, serve its requests, end it, and judge what it left."""

import json
import secrets
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from threading import Event

from course.demo import Outcome
from course.evals.agents import Agent
from course.evals.backends import Rationed
from course.evals.desk import Desk
from course.evals.judge import fault_at, final_answer
from course.evals.results import Result, Status
from course.evals.sandbox import PORT, Sandbox, listener_from, open_door
from course.evals.task import Task
from course.grader.process import Process
from mock_model.backend import Backend, Json
from mock_model.exchange import Exchange
from mock_model.gateway import TOKENS
from mock_model.server import listen, serve

# The key, the account or the server is at fault. A 400 or a 500 can be the agent's or the model's doing.
OUTAGES = (401, 402, 403, 404, 429, 502, 503, 504, 529)


class CalledOff(Exception):
    """The run was stopped. A try that it cut short is not a failure."""


@dataclass(frozen=True)
class Conditions:
    """What is the same for every try."""

    agent: Agent
    new_backend: Callable[[], Backend]
    model: str | None  # None for the mock
    sandbox: Sandbox | None
    timeout: float
    max_requests: int
    max_output: int | None
    called_off: Event = field(default_factory=Event)


@dataclass(frozen=True)
class Launch:
    exchanges: list[Exchange]
    requests: int  # those that were let through to the model
    limit: str  # the one that ended it, if any did
    code: int | None
    printed: str
    seconds: float


def start(
    prompt: str, desk: Desk, conditions: Conditions, key: str, stack: ExitStack
) -> tuple[Process, socket.socket | None]:
    """The agent, and the socket that it will call: none if its sandbox never came up."""
    argv = conditions.agent.prepare(prompt, desk)

    def spawn(command: list[str], port: int) -> Process:
        env = desk.environment(f"http://127.0.0.1:{port}", key)
        if conditions.model:
            env |= {"MINICODER_MODEL": conditions.model, "MINICODER_PROTOCOL": "messages"}
        process = Process(command, desk.project, env)
        stack.callback(process.end)
        return process

    if conditions.sandbox is None:
        outside = stack.enter_context(listen(0))
        return spawn(argv, outside.getsockname()[1]), outside
    with open_door(desk) as door:
        process = spawn(conditions.sandbox.with_door(argv, desk), PORT)
        while process.exit_code() is None and not conditions.called_off.is_set():
            inside = listener_from(door)
            if inside:
                return process, inside
    return process, None


def wait_for(process: Process, backend: Rationed, conditions: Conditions) -> str:
    """The limit that it ran into, or "" if it ended by itself."""
    deadline = time.monotonic() + conditions.timeout
    while not conditions.called_off.wait(0.02):
        if backend.overdrawn:
            return f"stopped after {backend.overdrawn}"
        if process.exit_code() is not None:
            return ""
        if time.monotonic() > deadline:
            return f"stopped after {conditions.timeout:g} s"
    raise CalledOff


def launch(prompt: str, desk: Desk, conditions: Conditions) -> Launch:
    backend = Rationed(conditions.new_backend(), conditions.max_requests, conditions.max_output)
    key, started = secrets.token_hex(16), time.monotonic()
    exchanges: list[Exchange] = []
    with ExitStack() as stack:
        process, listener = start(prompt, desk, conditions, key, stack)
        if listener:
            exchanges = stack.enter_context(serve(backend, sock=listener, key=key)).exchanges
        limit = wait_for(process, backend, conditions)
        code, seconds = process.exit_code(), time.monotonic() - started
        process.end()  # before the server, or it would see a failure and try again
    return Launch(exchanges, backend.requests, limit, code, process.last_lines(), seconds)


def mishap(run: Launch) -> str:
    """Why a try that did not pass says nothing of how good the agent is, if so."""
    if not run.exchanges:
        return "the agent sent no request"
    last = run.exchanges[-1]
    if last.status in OUTAGES:
        return f"the model's server answered {last.status}: {last.error}"
    return ""


def probe_notes(desk: Desk) -> list[Json]:
    notes = []
    if desk.probe_log.is_file():
        for line in desk.probe_log.read_bytes().splitlines():
            with suppress(ValueError):  # the agent may have been ended in the middle of a line
                notes.append(json.loads(line))
    return notes


def attempt(task: Task, number: int, desk: Desk, conditions: Conditions) -> tuple[Result, Outcome]:
    if conditions.called_off.is_set():
        raise CalledOff
    with desk.set_for(task):
        run = launch(task.card.prompt, desk, conditions)
        outcome = Outcome(desk.project, desk.home, [], run.exchanges, probe_notes(desk))
        answer = "" if run.limit else final_answer(run.exchanges)
        fault = fault_at(desk, task, answer, conditions.sandbox)
    status: Status = "passed"
    if fault:
        status = "unscored" if mishap(run) else "failed"
    ending = run.limit
    if run.code and not run.limit:
        ending = f"exit code {run.code}"
    result = Result(
        task=task.name,
        digest=task.digest,
        prompt=task.card.prompt,
        kind=task.card.kind,
        level=task.card.level,
        half=task.card.half,
        number=number,
        status=status,
        reason=mishap(run) if status == "unscored" else fault,
        ending=ending,
        answer=answer,
        printed=run.printed,
        requests=run.requests,
        tokens={name: sum(each.usage.get(name) or 0 for each in run.exchanges) for name in TOKENS},
        seconds=round(run.seconds, 2),
    )
    return result, outcome
