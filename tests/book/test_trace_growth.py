"""Every request repeats the history, and recording a run must not pay for each repeat."""

import copy
from pathlib import Path

from course.demo import Outcome
from course.viewer.record import Pool, record
from mock_model.exchange import Exchange


def test_each_message_is_looked_up_once(monkeypatch):
    messages = [{"role": ("user", "assistant")[n % 2], "content": f"Message {n}."} for n in range(40)]
    bodies = [{"messages": copy.deepcopy(messages[:end])} for end in range(1, 40, 2)]
    bodies[-1]["messages"][2]["content"] = "Cleared."
    exchanges = [Exchange("messages", body=body, request=body, stop_reason="end_turn") for body in bodies]
    looked_up, add = [], Pool.add
    monkeypatch.setattr(Pool, "add", lambda pool, value: looked_up.append(value) or add(pool, value))

    run = record(Outcome(Path(), Path(), [0], exchanges, []))

    assert len(looked_up) <= len(messages) + len(exchanges)
    for request, body in zip(run["requests"], bodies, strict=True):
        runs = request["request"]["messages"]
        assert [value for start, end in runs for value in run["pool"][start:end]] == body["messages"]
