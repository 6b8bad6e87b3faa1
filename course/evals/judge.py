"""Decide whether a task was done, once the agent is gone."""

import json
import secrets
import subprocess
import sys
from pathlib import Path

from course.evals.desk import Desk
from course.evals.sandbox import Sandbox
from course.evals.task import Task
from course.grader.process import Process
from course.viewer.conversations import MAIN_AGENT, calls_in, conversations, texts_in
from mock_model.exchange import Exchange

CHECKER = Path(__file__).with_name("checker.py")
CHECK_SECONDS = 60


def final_answer(exchanges: list[Exchange]) -> str:
    """The model's last words, which some agents take through a tool. Output would include files it read."""
    for exchange, conversation in reversed(list(zip(exchanges, conversations(exchanges), strict=True))):
        if conversation.lane == MAIN_AGENT and exchange.content:
            words = texts_in(exchange.content)
            for call in calls_in(exchange.content):
                if isinstance(call["input"], dict):
                    words += [str(value) for value in call["input"].values()]
            return "\n".join(words)
    return ""


def fault_at(desk: Desk, task: Task, answer: str, sandbox: Sandbox | None) -> str:
    """What is wrong with the project or the answer, or "" if nothing is."""
    if not desk.project.is_dir():
        return "the project's folder is gone"
    password = secrets.token_hex(16)
    case = desk.folder / f"{secrets.token_hex(8)}.json"
    facts = {"check": task.check, "kept": task.kept, "answer": answer, "password": password}
    case.write_text(json.dumps(facts))
    argv = [sys.executable, "-I", "-B", "-u", "-X", "utf8", str(CHECKER), str(case)]
    if sandbox:
        argv = sandbox.around(argv, desk)
    checker = Process(argv, desk.project, desk.environment("http://127.0.0.1:0", "none"))
    try:
        checker.child.wait(CHECK_SECONDS)
    except subprocess.TimeoutExpired:
        return f"the check did not end within {CHECK_SECONDS} s"
    finally:
        checker.end()
    checker.reader.join(5)
    lines = checker.last_lines().splitlines()
    if password in lines:
        return ""
    return lines[-1] if lines else "the project's code ended the check before it was through"


def flaw_in(task: Task, desk: Desk, sandbox: Sandbox | None) -> str:
    """A check is worth having if doing nothing fails it, and the reference solution passes."""
    with desk.set_for(task):
        if not fault_at(desk, task, "", sandbox):
            return "doing nothing passes"
    with desk.set_for(task):
        task.solve(desk.project)
        fault = fault_at(desk, task, task.card.answer, sandbox)
    return f"the solution fails: {fault}" if fault else ""
