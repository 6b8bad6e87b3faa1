"""The reviewer: judges a step by its calls, results and diffs. It never reads the worker's own report."""

import json
import re

from mock_model.backend import Json
from mock_model.brain.conversation import text_of
from mock_model.brain.wording import FILE_NAME, masked, shortened

CHANGING = re.compile(r"(?:in \S+ )?(create|write|make|overwrite|replace|change|append|add|save)\b", re.I)


def review(request: Json) -> str | None:
    system = text_of(request.get("system"))
    if request.get("tools") or not ("the reviewer" in system and '"accept"' in system):
        return None
    try:
        case, _ = json.JSONDecoder().raw_decode(text_of(request["messages"][0]["content"]))
        fault = _fault(case["task"], case["calls"])
    except (ValueError, KeyError, TypeError):
        fault = "I was not shown the task and the calls."
    return json.dumps({"accept": not fault, "feedback": fault})


def _fault(task: str, calls: list[Json]) -> str:
    if not calls:
        return "The worker made no calls, so nothing shows that the task was done."
    # A failure is put right by a later call on the same file or command.
    latest = {_target(call): call for call in calls}
    for target, call in latest.items():
        if call["failed"]:
            said = call["result"].strip().rpartition("\n")[2]
            return f"{call['tool']} failed on {target}: {shortened(said, 200)}"
    if CHANGING.match(task):
        changed = [_target(c) for c in calls if not c["failed"] and (c["diff"] or c["tool"] == "Write")]
        for name in FILE_NAME.findall(masked(task))[-1:] or [""]:
            if not any(path.endswith(name.removeprefix("./")) for path in changed):
                return f"No call changed {name or 'any file'}."
    return ""


def _target(call: Json) -> str:
    return str(call["input"].get("file_path") or call["input"].get("command") or call["tool"])
