"""What has happened since the user last spoke, read from the messages."""

import re
from dataclasses import dataclass, field

from minicoder.messages import Block, Json, Message, is_reminder, text_of

NUMBERED_LINE = re.compile(r"^\d+\t(.*\n?)", re.MULTILINE)
MORE = "[There is more: read on with offset="


@dataclass(frozen=True)
class Step:
    """One call, and what came of it."""

    name: str
    arguments: Json
    result: str
    failed: bool

    @property
    def path(self) -> str:
        return str(self.arguments.get("file_path", ""))

    @property
    def saved_a_file(self) -> bool:
        return self.name in ("Write", "Edit") and not self.failed


@dataclass(frozen=True)
class Page:
    """A file as the model last saw it, or a part of one."""

    text: str
    first_line: int = 1
    goes_on: bool = False

    @property
    def is_whole(self) -> bool:
        return self.first_line == 1 and not self.goes_on

    @property
    def lines(self) -> list[str]:
        return re.findall(r".*\n|.+", self.text)  # splitlines would also split where Read does not


@dataclass
class Job:
    request: str
    from_user: bool  # or else from a hook, or from a task that has ended
    rounds: list[list[Step]] = field(default_factory=list)  # the steps of each reply

    @property
    def steps(self) -> list[Step]:
        return [step for steps in self.rounds for step in steps]

    def pages(self) -> dict[str, Page]:
        pages = {}
        for step in self.steps:
            if step.name == "Read" and not step.failed:
                pages[step.path] = page_in(step)
            elif step.name == "Write" and not step.failed:
                pages[step.path] = Page(step.arguments["content"])
            elif step.name in ("Write", "Edit"):  # it must be read again
                pages.pop(step.path, None)
        return pages


def page_in(read: Step) -> Page:
    text = "".join(NUMBERED_LINE.findall(read.result))
    return Page(text, read.arguments.get("offset") or 1, goes_on=MORE in beside_the_lines(read))


def beside_the_lines(read: Step) -> str:
    """Such as the rules of the file's folder."""
    return NUMBERED_LINE.sub("", read.result).strip()


def steps_in(message: Message, before: Message | None) -> list[Step]:
    """The results in a user message, joined to the calls in the message before it."""
    if before is None:
        return []
    calls = {block["id"]: block for block in before["content"] if block["type"] == "tool_use"}
    steps = []
    for block in message["content"]:
        if block["type"] == "tool_result":
            call = calls[block["tool_use_id"]]
            steps.append(Step(call["name"], call["input"], text_of(block["content"]), block["is_error"]))
    return steps


def is_prompt(block: Block) -> bool:
    return block["type"] == "text" and not is_reminder(block)


def latest_job(messages: list[Message]) -> Job:
    job = Job("", from_user=False)
    for before, message in zip([None, *messages], messages, strict=False):
        if message["role"] == "assistant":
            continue
        prompts = [block for block in message["content"] if is_prompt(block)]
        steps = steps_in(message, before)
        if prompts:
            job = Job(text_of(prompts), from_user=True)
        elif steps:
            job.rounds.append(steps)
        else:
            job = Job(text_of(message["content"]), from_user=False)
    return job
