"""The note selector: of the notes that it is sent, it picks those that share most words with the request."""

import json

from mock_model.backend import Json
from mock_model.brain.conversation import text_of
from mock_model.brain.wording import keywords

MAX_PICKED = 5


def select_notes(request: Json) -> str | None:
    if request.get("tools") or "You select notes" not in text_of(request.get("system")):
        return None
    try:
        job = json.loads(text_of(request["messages"][-1]["content"]))
        wanted = keywords(job["request"])
        shared = {n["number"]: len(wanted & keywords(f"{n['name']} {n['text']}")) for n in job["notes"]}
    except (ValueError, LookupError, TypeError):
        return "I was not sent a request and numbered notes, so I cannot select any."
    best = max(shared.values(), default=0)
    picked = sorted((number for number in shared if shared[number] > best / 2), key=lambda n: -shared[n])
    return json.dumps({"notes": picked[:MAX_PICKED]})
