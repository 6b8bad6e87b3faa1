"""What has happened since the user last spoke, read from the messages."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from minicoder.compaction.prune import CLEARED, SUPERSEDED
from minicoder.messages import Block, Json, Message, is_reminder, text_of

NUMBERED_LINE = re.compile(r"^\d+\t(.*\n?)", re.MULTILINE)
NUMBERED_START = re.compile(r"\A(\d+)\t.*\n?(?:\d+\t.*\n?)*")
REMINDER = "\n<system-reminder>\n"
MORE = re.compile(r"\[There is more: read on with offset=\d+\.\]")
EMPTY = "[The file is empty.]"
DENIED = ("Permission denied: ", "Blocked by the hook ")
REDIRECTED = "Permission denied: the user declined, and said: "
SHORT_FILE_CHARS = 2000


@dataclass(frozen=True)
class Page:
    """A text file as the model last saw it, or a part of one."""

    text: str
    first_line: int = 1
    goes_on: bool = False

    @property
    def is_short(self) -> bool:
        """Whole, and short enough to be written out again without a slip."""
        return self.first_line == 1 and not self.goes_on and len(self.text) <= SHORT_FILE_CHARS

    @property
    def lines(self) -> list[str]:
        return re.findall(r".*\n|.+", self.text)  # splitlines would also split where Read does not

    @property
    def last_line(self) -> int:
        return self.first_line + len(self.lines) - 1


@dataclass(frozen=True)
class Step:
    """One call, and what came of it."""

    name: str
    arguments: Json
    path: str  # of its file, from the project folder; or nothing
    result: str
    failed: bool

    @property
    def only_looks(self) -> bool:
        return self.name in ("Read", "Grep")

    @property
    def was_denied(self) -> bool:
        """With no word on what to do instead."""
        return self.failed and self.result.startswith(DENIED) and not self.result.startswith(REDIRECTED)

    @property
    def page(self) -> Page | None:
        """What a Read showed, unless that was no plain text: an image, a PDF or a notebook."""
        if self.name != "Read" or self.failed:
            return None
        if self.result.startswith(EMPTY):
            return Page("")
        shown = self.result.partition(REMINDER)[0]
        numbered = NUMBERED_START.match(shown)
        if not numbered:
            return None
        lines = NUMBERED_LINE.findall(numbered[0])
        rest = shown[numbered.end() :]
        if rest and not MORE.match(rest):  # the result was too long, and was cut in the middle of a line
            lines.pop()
        if not lines:
            return None
        return Page("".join(lines), first_line=int(numbered[1]), goes_on=bool(rest))

    @property
    def remarks(self) -> str:
        """What came with a file's lines or with "Saved", such as its folder's rules or a hook's objection."""
        if self.name in ("Write", "Edit"):
            return self.result.partition("\n")[2].strip()
        return NUMBERED_START.sub("", self.result).strip()


@dataclass
class Job:
    request: str
    from_user: bool  # or else it is only a reminder from the harness
    is_first: bool = True  # in what is left of the conversation
    rounds: list[list[Step]] = field(default_factory=list)  # the steps of each reply

    @property
    def steps(self) -> list[Step]:
        return [step for steps in self.rounds for step in steps]

    @property
    def last_round(self) -> list[Step]:
        return self.rounds[-1] if self.rounds else []

    def has_used(self, *names: str) -> bool:
        return any(step.name in names for step in self.steps)

    def pages(self) -> dict[str, Page]:
        pages = {}
        for step in self.steps:
            page = step.page
            if page:
                pages[step.path] = page
            elif step.name == "Write" and not step.failed:
                pages[step.path] = Page(step.arguments["content"])
            elif step.name in ("Write", "Edit"):  # it must be read again
                pages.pop(step.path, None)
        return pages

    def unusable(self) -> set[str]:
        """The files of which a Read brought no text. Another would not either."""
        reads = [step for step in self.steps if step.name == "Read"]
        return {step.path for step in reads if not step.page and step.result not in (CLEARED, SUPERSEDED)}


def from_root(path: str, root: Path) -> str:
    if Path(path).is_relative_to(root):
        return Path(path).relative_to(root).as_posix()
    return path


def steps_in(message: Message, before: Message | None, root: Path) -> list[Step]:
    """The results in a user message, joined to the calls in the message before it."""
    if before is None:
        return []
    calls = {block["id"]: block for block in before["content"] if block["type"] == "tool_use"}
    steps = []
    for block in message["content"]:
        if block["type"] == "tool_result":
            call = calls[block["tool_use_id"]]
            path = from_root(str(call["input"].get("file_path", "")), root)
            steps.append(
                Step(call["name"], call["input"], path, text_of(block["content"]), block["is_error"])
            )
    return steps


def is_prompt(block: Block) -> bool:
    return block["type"] == "text" and not is_reminder(block)


def latest_job(messages: list[Message], root: Path, steering: Collection[str]) -> Job:
    """`steering` is what the user typed while the agent worked. It adds to a request, and does not end it."""
    job = Job("", from_user=False)
    for before, message in zip([None, *messages], messages, strict=False):
        if message["role"] == "assistant":
            continue
        prompts = [block for block in message["content"] if is_prompt(block)]
        steps = steps_in(message, before, root)
        if prompts and steps and all(block["text"] in steering for block in prompts):
            job = Job(
                f"{job.request}\nThe user then added: {text_of(prompts)}", from_user=True, is_first=False
            )
        elif prompts:
            job = Job(text_of(prompts), from_user=True, is_first=before is None)
        elif steps:
            job.rounds.append(steps)
        else:
            job = Job(text_of(message["content"]), from_user=False, is_first=before is None)
    return job
