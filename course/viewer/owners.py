"""Which request each of the probe's notes belongs to. Agents run side by side, so a time alone cannot say."""

from bisect import bisect_right

from course.viewer.conversations import MAIN_AGENT, Conversation, calls_in
from mock_model.backend import Json
from mock_model.exchange import Exchange


class Owners:
    def __init__(self, exchanges: list[Exchange], held_in: list[Conversation]) -> None:
        self.exchanges = exchanges
        self.callers: dict[str, list[int]] = {}  # the requests whose reply has a call with this id
        self.agents: dict[str, list[int]] = {}  # each agent's requests, by the call that started it, or ""
        for index, conversation in enumerate(held_in):
            for call in calls_in(exchanges[index].content):
                self.callers.setdefault(call["id"], []).append(index)
            if conversation.call or conversation.lane == MAIN_AGENT:
                self.agents.setdefault(conversation.call, []).append(index)

    def candidates(self, note: Json) -> list[int]:
        within = note.get("within", "")
        if note["kind"] == "tool" and note["id"] in self.callers:
            return self.callers[note["id"]]
        if within in self.callers and (note["kind"] == "question" or within not in self.agents):
            return self.callers[within]
        return self.agents.get(within) or self.agents.get("") or [0]

    def sent_by(self, requests: list[int], time: float) -> int:
        """How many of these requests had been sent by then."""
        return bisect_right(requests, time, key=lambda index: self.exchanges[index].arrived)

    def of(self, note: Json, next_stop: float) -> int:
        """A notice, such as of a recall or a compaction, is about the request to come, if one does."""
        requests = self.candidates(note)
        sent = self.sent_by(requests, note["start"])
        if note["kind"] == "notice" and self.sent_by(requests, next_stop) > sent:
            return requests[sent]
        return requests[max(sent - 1, 0)]


def placed(notes: list[Json], exchanges: list[Exchange], held_in: list[Conversation]) -> list[Json]:
    """The notes, each with the index of its `request`."""
    if not exchanges:
        return []
    owners = Owners(exchanges, held_in)
    next_stop: dict[str, float] = {}  # of each agent
    found = []
    for note in reversed(notes):
        within = note.get("within", "")
        if note["kind"] == "stopped":
            next_stop[within] = note["start"]
        found.append(note | {"request": owners.of(note, next_stop.get(within, float("inf")))})
    return found[::-1]
