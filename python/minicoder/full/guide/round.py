"""What each stage of a guided job is given, and what it gives back."""

from dataclasses import dataclass, field

from minicoder.full.guide.files import Files
from minicoder.full.guide.interview import Interview
from minicoder.full.guide.job import Job
from minicoder.messages import Json
from minicoder.tool import Tool

MAX_RESTATED_CHARS = 1000


@dataclass(frozen=True)
class Situation:
    interview: Interview
    job: Job
    files: Files
    tools: dict[str, Tool]
    rules: str  # the project's
    disguised: set[str]  # the files that a Read did not show as they are, such as one with a hidden password

    @property
    def request(self) -> str:
        if len(self.job.request) > MAX_RESTATED_CHARS:
            return "the last one above."
        return self.job.request

    @property
    def brief(self) -> str:
        """Said again before each question, since a small model heeds only what is near."""
        brief = f"The user's request: {self.request}"
        if len(self.rules) > MAX_RESTATED_CHARS:
            return f"{brief}\nFollow the project's rules too."
        if self.rules:
            return f"{brief}\nThe project's rules, which you must follow too:\n{self.rules}"
        return brief


@dataclass
class Round:
    """What one reply says and does."""

    plan: str = ""
    calls: list[tuple[str, Json]] = field(default_factory=list)  # each is a tool's name and its arguments
