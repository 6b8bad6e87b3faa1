"""What every procedure is handed: the conversation, the tools, and the project's rules.

Rules come from the system prompt and from reminders. A file that merely gets read sets none.
"""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatch

from mock_model.brain.conversation import SUMMARY, Conversation
from mock_model.brain.replay import Stuck
from mock_model.brain.slots import TESTS
from mock_model.brain.toolbox import Toolbox
from mock_model.brain.wording import masked

DEFAULT_TEST_COMMAND = "python -B -m unittest"

VALUE = r"""(?:`([^`\n]+)`|"([^"\n]+)"|([\w.*/-]*[./][\w*/-]*[\w*/]))"""
CHANGELOG = r"after (?:you change|changing) (?:any |the )?code,? add a line to"
HEADER = r"(?:start|begin) (?:every|each) new Python file with(?: the line)?"
TEST_COMMAND = r"run (?:the )?tests with"
PROTECTED = r"(?:never|do not|don't|without) (?:edit|chang|modify|touch)(?:e|ing)?"
SIGN_OFF = r"end (?:every|each) (?:answer|reply) with"


@dataclass(frozen=True)
class Job:
    talk: Conversation
    tools: Toolbox
    changes: list[str] = field(default_factory=list)  # each change to code that really went through
    only: str = ""  # if set, the one file that may be changed

    def rules(self, form: str) -> list[str]:
        text = SUMMARY.sub("", "\n".join([self.talk.system, *self.talk.context]))
        return _values(form, text)

    def rule(self, form: str) -> str:
        """The last rule of this form, since later instructions are the more specific ones."""
        rules = self.rules(form)
        return rules[-1] if rules else ""

    def test_command(self) -> str:
        asked = re.findall(r"`([^`\n]*\b(?:pytest|unittest|test)\b[^`\n]*)`", self.talk.request)
        commands = [text for text in asked if " " in text or text == "pytest"]
        named = commands or _values(TEST_COMMAND, self.talk.request) or [self.rule(TEST_COMMAND)]
        default = "python -B -m pytest -q" if "pytest" in self.talk.request else DEFAULT_TEST_COMMAND
        return named[0] or default

    def may_edit(self, path: str) -> bool:
        path = "/" + path.replace("\\", "/")
        if self.only and not path.endswith(f"/{self.only}"):
            return False
        names = [
            name.removeprefix("./").strip("/") for name in self.rules(PROTECTED) + spared(self.talk.request)
        ]
        inside = any(fnmatch(path, f"*/{name}") or fnmatch(path, f"*/{name}/*") for name in names)
        return not inside and not any(f"/{name}".startswith(f"{path.rstrip('/')}/") for name in names)

    def check_editable(self, path: str) -> None:
        if not self.may_edit(path):
            raise Stuck(f"I left {path} alone: I was told not to edit it.")

    def changed(self, path: str, entry: str) -> None:
        """Note a change, worded for a changelog."""
        if not path.endswith((".md", ".txt", ".rst", ".log", ".csv")):
            self.changes.append(entry)


def spared(request: str) -> list[str]:
    """The paths that the request itself says not to edit. Words that it only quotes do not count."""
    starts = [found.start() for found in re.finditer(PROTECTED, masked(request), re.I)]
    names = [name for start in starts for name in _values(f"^{PROTECTED}", request[start:])]
    if re.search(f"{PROTECTED} {TESTS}(?![\\w/])", masked(request), re.I):
        names += ["tests", "test_*.py", "*_test.py"]
    return names


def _values(form: str, text: str) -> list[str]:
    pattern = form.replace(" ", r"\s+") + rf":?\s+{VALUE}"
    return ["".join(groups) for groups in re.findall(pattern, text, re.I)]
