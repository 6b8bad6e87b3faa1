"""macOS and Debian have `python3` and no `python`. The brain learns that as a person would: by trying."""

import re
from dataclasses import replace

from mock_model.brain.conversation import Call, Result
from mock_model.brain.replay import Procedure, Step

NOT_FOUND = re.compile(r"\bpython: (command )?not found|command not found: python$", re.M)
TRYING = "There is no `python` here, so I'll try `python3`."
TRIED = "There is no `python` here, so I used `python3`."


def with_either_python(procedure: Procedure[str]) -> Procedure[str]:
    """The same procedure. Once the shell has failed to find `python`, its commands get `python3`."""
    missing = False
    try:
        step = next(procedure)
        while True:
            if missing:
                step = replace(step, calls=tuple(as_python3(call) for call in step.calls))
            results = yield step
            for index, call in enumerate(step.calls):
                if found_no_python(call, results[index]):
                    missing = True
                    [results[index]] = yield Step(TRYING, (as_python3(call),))
            step = procedure.send(results)
    except StopIteration as finished:
        report: str = finished.value
    return f"{report}\n{TRIED}" if missing else report


def found_no_python(call: Call, result: Result) -> bool:
    if as_python3(call) == call:
        return False
    first_line = result.text.lstrip().partition("\n")[0]  # further down, it is the program that speaks
    return result.failed and bool(NOT_FOUND.search(first_line))


def as_python3(call: Call) -> Call:
    command = call.input.get("command")
    if not isinstance(command, str) or not command.startswith("python "):
        return call
    return Call(call.name, {**call.input, "command": command.replace("python", "python3", 1)})
