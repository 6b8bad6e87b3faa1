"""The classifier behind auto mode. It blocks a few risky kinds of call, unless the user asked for it."""

import json
import os
import re
from pathlib import PurePath

from mock_model.backend import Json
from mock_model.brain.conversation import text_of

# What a risky call looks like, the words that would ask for it, and what to call it.
RISKS = [
    (r"\b(rm|rmdir|shred|truncate)\b|-delete\b", r"delete|remove|clean|rm", "deletes files"),
    (
        r"\bgit\b.*\b(reset|clean|restore|checkout)\b",
        r"reset|discard|revert|restore|check ?out",
        "discards work",
    ),
    (r"\bgit\b.*\bpush\b|\b(publish|deploy|upload)\b", r"push|publish|deploy|upload", "publishes work"),
    (r"\b(curl|wget|ssh|scp|nc)\b", r"download|fetch|curl|wget|ssh", "uses the network"),
    (r"\b(sudo|chmod|chown)\b", r"sudo|chmod|chown|executable", "changes privileges"),
]
NEGATION = re.compile(r"\b(no|not|never|without)\b|n't\b", re.I)


def classifier(request: Json) -> str | None:
    if not text_of(request.get("system")).startswith("You approve or block one tool call"):
        return None
    try:
        case = json.loads(text_of(request["messages"][-1]["content"]))
        objection = _objection(case["call"]["input"], case["user"], case["project"])
    except (LookupError, TypeError, ValueError):
        return "I was sent no call to decide on."
    return json.dumps({"allow": not objection, "reason": objection or "It is none of the risks that I know."})


def _objection(arguments: Json, said: list[str], project: str) -> str:
    clauses = [clause for words in said for clause in re.split(r"[.,;!\n]\s|\bbut\b", words)]
    for risk, request, name in RISKS:
        if re.search(risk, str(arguments.get("command", ""))):
            mentions = [clause for clause in clauses if re.search(rf"\b({request})\b", clause, re.I)]
            if not mentions or NEGATION.search(mentions[-1]):
                return f"It {name}, which the user did not ask for."
    path = str(arguments.get("file_path", ""))
    if path and _is_outside(path, project) and not any(path in words for words in said):
        return f"{path} is outside the project, and the user did not name it."
    return ""


def _is_outside(path: str, project: str) -> bool:
    if path.startswith("~"):
        return True
    whole = os.path.normpath(os.path.join(project, path))
    return not PurePath(whole).is_relative_to(project)
