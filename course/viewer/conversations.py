"""Sort a run's requests into conversations. The server is not told who sent one, so this goes by content."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from mock_model.backend import Json, as_blocks
from mock_model.exchange import Exchange

MAIN_AGENT = "Agent"
SIDE_REQUEST = "Side request"  # one with no tools, such as for a summary


@dataclass(eq=False)
class Conversation:
    lane: str  # who holds it
    call: str = ""  # for a sub-agent, the id of the call that started it
    requests: list[int] = field(default_factory=list)  # indexes into the run's exchanges


def messages_of(exchange: Exchange) -> list[Json]:
    return list(exchange.request.get("messages", ()))


def calls_in(content: str | list[Json]) -> list[Json]:
    return [block for block in as_blocks(content) if block["type"] == "tool_use"]


def texts_in(content: str | list[Json]) -> list[str]:
    return [block["text"].strip() for block in as_blocks(content) if block["type"] == "text"]


def opening(exchange: Exchange) -> list[str]:
    """What a request says before the model's first word."""
    texts: list[str] = []
    for message in messages_of(exchange):
        if message["role"] == "assistant":
            break
        texts += texts_in(message["content"])
    return texts


def has_replies(exchange: Exchange) -> bool:
    return any(message["role"] == "assistant" for message in messages_of(exchange))


def quotes(exchange: Exchange, earlier: Exchange) -> bool:
    """Whether it opens with the earlier reply. One line will do, since agents trim a summary."""
    lines = "\n".join(texts_in(earlier.content)).splitlines()
    longest = max(lines, key=len, default="")
    return " " in longest and any(longest in text for text in opening(exchange))


class Sorter:
    def __init__(self, exchanges: list[Exchange]) -> None:
        self.exchanges = exchanges
        self.has_tools = any(each.request.get("tools") for each in exchanges)
        self.conversations: list[Conversation] = []  # the one that spoke last is last
        self.callers: dict[str, Conversation] = {}  # by the call's id, in the order of the calls
        self.briefs: dict[str, list[str]] = {}  # words that were handed to a tool, and the calls' ids

    def add(self, index: int) -> Conversation:
        exchange = self.exchanges[index]
        conversation = self.conversation_for(exchange, index)
        conversation.requests.append(index)
        if conversation.lane != SIDE_REQUEST and exchange.request:
            self.conversations = [each for each in self.conversations if each is not conversation]
            self.conversations.append(conversation)
        for call in calls_in(exchange.content):
            self.callers[call["id"]] = conversation
            if exchange.stop_reason and isinstance(call["input"], dict):
                for value in call["input"].values():
                    if isinstance(value, str) and value.strip():
                        self.briefs.setdefault(value.strip(), []).append(call["id"])
        return conversation

    def conversation_for(self, exchange: Exchange, index: int) -> Conversation:
        if not exchange.request:  # the server could not read it
            return Conversation(MAIN_AGENT)
        if self.has_tools and not exchange.request.get("tools"):
            return Conversation(SIDE_REQUEST)
        if has_replies(exchange):
            return self.continued(exchange) or Conversation(MAIN_AGENT)
        return (
            self.retried(exchange)
            or self.briefed(exchange)
            or self.forgetful(exchange)
            or self.summarised(exchange, index)
            or Conversation(MAIN_AGENT)
        )

    def newest_first(self) -> Iterator[tuple[Conversation, Exchange]]:
        for conversation in reversed(self.conversations):
            yield conversation, self.exchanges[conversation.requests[-1]]

    def continued(self, exchange: Exchange) -> Conversation | None:
        for message in reversed(messages_of(exchange)):
            for call in calls_in(message["content"]):
                if call["id"] in self.callers:
                    return self.callers[call["id"]]
        for conversation, last in self.newest_first():
            if opening(last) == opening(exchange):
                return conversation
        for conversation, last in self.newest_first():
            if last.request.get("system") == exchange.request.get("system"):
                return conversation
        return None

    def retried(self, exchange: Exchange) -> Conversation | None:
        for conversation, last in self.newest_first():
            answered = last.stop_reason in ("end_turn", "tool_use")
            if not answered and not has_replies(last) and set(opening(last)) <= set(opening(exchange)):
                return conversation
        return None

    def briefed(self, exchange: Exchange) -> Conversation | None:
        for text in opening(exchange):
            if self.briefs.get(text):
                return Conversation("Sub-agent", call=self.briefs[text].pop(0))
        return None

    def forgetful(self, exchange: Exchange) -> Conversation | None:
        """An agent that fails to keep the model's replies has not started over."""
        for conversation, last in self.newest_first():
            goes_on = last.stop_reason == "tool_use" or len(messages_of(exchange)) > len(messages_of(last))
            if goes_on and not has_replies(last) and set(opening(last)) <= set(opening(exchange)):
                return conversation
        return None

    def summarised(self, exchange: Exchange, index: int) -> Conversation | None:
        """A summary can replace every message, and the conversation is still the same one."""
        for conversation, last in self.newest_first():
            if last.request.get("system") == exchange.request.get("system"):
                since = self.exchanges[conversation.requests[-1] : index]
                if any(quotes(exchange, earlier) for earlier in since):
                    return conversation
        return None


def conversations(exchanges: list[Exchange]) -> list[Conversation]:
    """The conversation of each request."""
    sorter = Sorter(exchanges)
    found = [sorter.add(index) for index in range(len(exchanges))]
    children = {each.call: each for each in sorter.conversations if each.call}
    # In the order of the calls, since sub-agents race each other to the server.
    for number, call in enumerate([call for call in sorter.callers if call in children], 1):
        children[call].lane = f"Sub-agent {number}"
    return found


def predecessors(held_in: list[Conversation]) -> list[int | None]:
    """For each request, the one before it in its conversation."""
    last: dict[Conversation, int] = {}
    before = []
    for index, conversation in enumerate(held_in):
        before.append(last.get(conversation))
        last[conversation] = index
    return before


def fresh_starts(exchanges: list[Exchange], held_in: list[Conversation]) -> list[int]:
    """The requests with which the main agent starts over."""
    starts = []
    for index, conversation in enumerate(held_in):
        if conversation.lane == MAIN_AGENT and conversation.requests[0] == index and exchanges[index].request:
            starts.append(index)
    return starts[1:]
