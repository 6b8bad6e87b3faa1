"""The words that a run ends with, put together from its events."""

from minicoder.events import Again, Event, Reply, Retrying, TextDelta
from minicoder.messages import text_of


class LastAnswer:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.kept = 0  # how many came in replies that were cut off and then continued

    def follow(self, event: Event) -> None:
        match event:
            case TextDelta(words):
                self.pieces.append(words)
            case Reply(content):
                self.pieces[self.kept :] = [text_of(content)]
            case Again(reason):
                if reason == "cut_reply":
                    self.kept = len(self.pieces)
                elif reason != "raised_limit":
                    self.kept = 0
                del self.pieces[self.kept :]
            case Retrying():
                del self.pieces[self.kept :]

    def words(self) -> str:
        return "".join(self.pieces).strip()
