"""Keep the model's rules and date current, although its system prompt is frozen.

What the model knows is read from the conversation itself, so it is right after any resume, rewind or crash.
Only the difference from today is appended.
"""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from minicoder.full.common.redact import redact
from minicoder.full.common.transcript import Transcript
from minicoder.full.compaction.prune import STILL_TRUE
from minicoder.full.instructions.loader import FOLDER_FILES, HardenedInstructions
from minicoder.messages import Message, is_reminder, text_of

UPDATE = "Project rules as they are now. Each part replaces all that you were given from the same file."
WITHDRAWN = "This file's earlier rules no longer apply."
FILE_TOOLS = ("Read", "Write", "Edit")  # a folder's rules arrive with their results

ENVIRONMENT = "\n\n# Environment\nProject folder: "
HEADING = re.compile(r"^## From ((?:/|\\\\|[A-Za-z]:\\).*)\n", re.MULTILINE)
DATE = re.compile(r"^Date: (\d{4}-\d\d-\d\d)$", re.MULTILINE)
REMINDER = re.compile(r"^<system-reminder>\n(.*?)\n</system-reminder>", re.DOTALL | re.MULTILINE)

Rules = dict[str, str]  # the text of each file, by its path


class Briefing:
    def __init__(
        self, transcript: Transcript, todays_system: str, instructions: HardenedInstructions, keys: list[str]
    ) -> None:
        self.transcript = transcript
        self.instructions = instructions
        self.keys = keys
        self.at_start, _ = read_system_prompt(todays_system)
        self.checked_on: date | None = None
        known, _ = self.known()
        for name, body in known.items():
            if body != WITHDRAWN:
                self.load_again(Path(name))

    def load_again(self, path: Path) -> None:
        """Rules that had come with some file still hold when the conversation is reopened."""
        instructions = self.instructions
        rules = ""
        if path in instructions.waiting:
            rules = instructions.fit(instructions.stop_waiting(path))
        elif path.name in FOLDER_FILES and ".." not in path.parts and str(path) not in self.at_start:
            rules = instructions.for_file(path)
        if rules:
            instructions.added += f"{rules}\n"

    def known(self) -> tuple[Rules, str]:
        """The rules and the date, as the model last heard them."""
        rules, day = read_system_prompt(self.transcript.system)
        for words in briefings(self.transcript.history.messages):
            rules.update(by_file(words))
            found = DATE.search(HEADING.split(words)[0])
            if found:
                day = found[1]
        return rules, day

    def catch_up(self) -> str:
        """What to say before a request. Once said, there is nothing more until the next day."""
        if self.checked_on == date.today():
            return ""
        self.checked_on = date.today()
        return self.changes_from(*self.known())

    def check_again(self) -> None:
        self.checked_on = None

    def beyond_system_prompt(self) -> str:
        """What must outlive a compaction."""
        return self.changes_from(*read_system_prompt(self.transcript.system))

    def changes_from(self, known: Rules, day: str) -> str:
        today = dict.fromkeys(known, WITHDRAWN)
        today.update(self.at_start)
        today.update(by_file(redact(self.instructions.added, self.keys)))
        parts = [f"## From {name}\n{body}" for name, body in today.items() if known.get(name) != body]
        if parts:
            parts.insert(0, UPDATE)
        if day != str(date.today()):
            parts.insert(0, f"Date: {date.today()}")
        return "\n\n".join(parts)


def read_system_prompt(system: str) -> tuple[Rules, str]:
    layers, _, environment = system.rpartition(ENVIRONMENT)
    found = DATE.search(environment)
    return by_file(layers), found[1] if found else ""


def by_file(words: str) -> Rules:
    _, *pieces = HEADING.split(words)
    names, bodies = pieces[0::2], pieces[1::2]
    return {name: body.strip() for name, body in zip(names, bodies, strict=True)}


def briefings(messages: list[Message]) -> Iterator[str]:
    """The reminders that gave rules or a date, oldest first. Those that quote others' text do not count."""
    file_calls = set()
    for message in messages:
        for block in message["content"]:
            words = ""
            if block["type"] == "tool_use" and block["name"] in FILE_TOOLS:
                file_calls.add(block["id"])
            elif block["type"] == "tool_result" and block["tool_use_id"] in file_calls:
                words = text_of(block["content"])
            elif message["role"] == "user" and is_reminder(block):
                words = text_of([block])
            found = REMINDER.search(words)
            if found and found[1].startswith(("## From ", "Date: ", UPDATE, STILL_TRUE)):
                yield found[1]
