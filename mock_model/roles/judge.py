"""The judge behind prompt hooks, agent hooks and goals. It rules from the evidence that it was sent.

It knows three kinds of check: that the tests pass, that something quoted is absent, and that it is present.
"""

import json
import re
from collections.abc import Iterator

from mock_model.backend import Json
from mock_model.brain.conversation import text_of

INPUT = re.compile(r"<input>(.*?)</input>", re.S)
FORBIDS = re.compile(r"\b(no|not|never|block|deny|refuse|reject|without)\b|n't\b", re.I)
TEST_RUN = re.compile(r"\b(pytest|unittest|(npm|cargo|go|make) test)\b")
CANNOT = "I am a mock model. I can only check that the tests pass, or look for text in backticks."


def judge(request: Json) -> str | None:
    if not re.search(r'You judge.*"ok"', text_of(request.get("system")), re.S):
        return None
    sent = "\n".join(text_of(message["content"]) for message in request.get("messages", []))
    try:
        evidence = json.loads(INPUT.findall(sent)[-1])
    except (IndexError, ValueError):
        return json.dumps({"ok": False, "reason": "I was sent no evidence."})
    reason = _objection(INPUT.sub("", sent), evidence if isinstance(evidence, dict) else {})
    return json.dumps({"ok": not reason, "reason": reason or "The evidence bears it out."})


def _objection(check: str, evidence: Json) -> str:
    if re.search(r"\btests?\b.*\b(pass|green)", check, re.I):
        return _about_tests(evidence.get("calls", []))
    quoted = re.findall(r"`([^`]+)`", check)
    if not quoted:
        return CANNOT
    # Of a whole conversation, only the calls that worked count: the agent's own words prove nothing.
    worked = [call for call in evidence.get("calls", []) if not call.get("failed")]
    shown = "\n".join(_strings(worked if "calls" in evidence else evidence))
    if FORBIDS.search(re.sub(r"`[^`]+`", "", check)):
        return " ".join(f"It contains `{text}`." for text in quoted if text in shown)
    return " ".join(f"There is no sign of `{text}`." for text in quoted if text not in shown)


def _about_tests(calls: list[Json]) -> str:
    for call in reversed(calls):
        if TEST_RUN.search(call["input"].get("command", "")):
            return "The last test run failed. Fix the failing tests." if call.get("failed") else ""
        if call["tool"] in ("Edit", "Write") and not call.get("failed"):
            return "The last change is untested. Run the tests."
    return "There is no test run in the record. Run the tests."


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
    else:
        yield str(value)
