"""What has happened since the user last spoke, read from the messages."""

import re
from dataclasses import dataclass, field

from minicoder.messages import Block, Json, Message, is_reminder, text_of

MORE = re.compile(r"^\[There is more: read on with offset=(\d+)\.\]$", re.MULTILINE)
SHORT_FILE_CHARS = 1500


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
    def next_offset(self) -> int | None:
        """Where a Read that was cut should go on."""
        found = MORE.search(self.result)
        if self.name == "Read" and found:
            return int(found[1])
        return None

    def is_same_call(self, other: "Step") -> bool:
        return (self.name, self.arguments) == (other.name, other.arguments)


@dataclass
class Job:
    prompt: str
    steps: list[Step] = field(default_factory=list)

    def in_view(self) -> set[str]:
        """The files that the model knows as they are now. To read one again would tell it nothing."""
        paths: set[str] = set()
        for step in self.steps:
            if step.name == "Bash":  # it may have changed any of them
                paths.clear()
            elif step.name in ("Read", "Write") and not step.failed:
                paths.add(step.path)
            else:
                paths.discard(step.path)
        return paths

    def opened(self) -> dict[str, bool]:
        """Each file that it has read or written, and whether that is short enough to write out whole."""
        is_short = {}
        for step in self.steps:
            if step.name == "Read" and not step.failed:
                is_whole = "offset" not in step.arguments and not step.next_offset
                is_short[step.path] = is_whole and len(step.result) <= SHORT_FILE_CHARS
            elif step.name == "Write" and not step.failed:
                is_short[step.path] = len(step.arguments["content"]) <= SHORT_FILE_CHARS
        return is_short

    def repeating(self) -> set[str]:
        """The tools with which it has made the very same call twice, since it last tried something new."""
        names = set()
        for index in reversed(range(len(self.steps))):
            step = self.steps[index]
            if not any(step.is_same_call(earlier) for earlier in self.steps[:index]):
                break
            names.add(step.name)
        return names


def is_prompt(block: Block) -> bool:
    return block["type"] == "text" and not is_reminder(block)


def latest_job(messages: list[Message]) -> Job:
    job = Job("")
    calls: dict[str, Block] = {}
    for message in messages:
        prompts = [block for block in message["content"] if is_prompt(block)]
        for block in message["content"]:
            if block["type"] == "tool_use":
                calls[block["id"]] = block
            elif block["type"] == "tool_result":
                call = calls[block["tool_use_id"]]
                job.steps.append(Step(call["name"], call["input"], text_of(block["content"]), block["is_error"]))
        if message["role"] == "user" and prompts:
            job = Job(text_of(prompts))
    return job
