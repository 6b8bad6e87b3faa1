"""Reads the output of unittest and pytest: did the tests pass, which failed, where, and with what message."""

import re
from dataclasses import dataclass
from functools import cached_property

from mock_model.brain.conversation import Result
from mock_model.brain.toolbox import EXIT_CODE, unwrapped

HEADING = re.compile(r"^(?:(?:FAIL|ERROR): (.+)|_+ (?!_ )(.+?) _+)$", re.M)
MESSAGE = re.compile(r"^(?:E  +(.*)|([\w.]+(?:Error|Exception|Exit)\b.*))", re.M)
FRAME = re.compile(r'File "(.+?\.py)", line (\d+)|^(\S+\.py):(\d+):', re.M)
NO_TESTS = re.compile(r"^Ran 0 tests|no tests ran|No module named '?pytest|not importable", re.M)
VERDICT = re.compile(r"^Ran \d+ tests?|^OK\b.*|^FAILED \(.*|\d+ (?:passed|failed|error).*?(?= in \d)", re.M)
COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # with FORCE_COLOR set, Python colours even a piped traceback


@dataclass(frozen=True)
class Outcome:
    output: str
    failed: bool

    @staticmethod
    def of(result: Result) -> "Outcome":
        result = unwrapped(result)
        return Outcome(COLOUR.sub("", result.text).replace("\r\n", "\n"), result.failed)

    @property
    def timed_out(self) -> bool:
        return self.failed and "timed out" in self.output.rstrip().rpartition("\n")[2].lower()

    @property
    def refused(self) -> bool:
        """The command never ran: it was denied, say."""
        return self.failed and not (self.timed_out or self.verdict or EXIT_CODE.search(self.output))

    @property
    def found_no_tests(self) -> bool:
        return bool(NO_TESTS.search(self.output))

    @property
    def verdict(self) -> str:
        return ", ".join(VERDICT.findall(self.output))

    @property
    def passed(self) -> bool:
        # The words count as well as the exit code, which a pipe or a stray sys.exit(0) would hide.
        return not (self.failed or self.found_no_tests or re.search("fail|error", self.verdict, re.I))

    @property
    def seconds(self) -> float:
        return max(map(float, re.findall(r" in (\d+\.\d+)s", self.output)), default=0)

    @cached_property
    def failures(self) -> dict[str, str]:
        """Each failing test's heading, and its message without the addresses that differ on every run."""
        parts = HEADING.split(self.output)[1:]
        messages = ["\n".join(map("".join, MESSAGE.findall(body))) for body in parts[2::3]]
        headings = [unittest or pytest for unittest, pytest in zip(parts[::3], parts[1::3], strict=True)]
        return {name: re.sub(r"0x\w+", "", text) for name, text in zip(headings, messages, strict=True)}

    @property
    def frames(self) -> list[tuple[str, int]]:
        found = [("".join(groups[::2]), "".join(groups[1::2])) for groups in FRAME.findall(self.output)]
        return [(path.replace("\\", "/"), int(line)) for path, line in found]


def test_name(heading: str) -> str:
    """The function's name in `test_a (tests.Cart.test_a)`, or in `Cart.test_a[1]`."""
    return re.split(r"[ \[]", heading)[0].rpartition(".")[2]
