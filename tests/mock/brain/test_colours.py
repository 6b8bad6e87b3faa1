"""From 3.13 on, Python colours even a piped traceback if FORCE_COLOR is set."""

from mock_model.brain.conversation import Result
from mock_model.brain.outcome import Outcome

PRINTED = """\
\x1b[31mFAIL\x1b[0m\x1b[1;31m: test_a (tests.T.test_a)\x1b[0m
  File \x1b[35m"tests/test_a.py"\x1b[0m, line \x1b[35m17\x1b[0m, in \x1b[35mtest_a\x1b[0m
\x1b[1;35mAssertionError\x1b[0m: \x1b[35m1 != 2\x1b[0m
"""


def test_a_coloured_failure_is_read_as_a_plain_one():
    outcome = Outcome.of(Result(PRINTED, failed=True))
    assert outcome.frames == [("tests/test_a.py", 17)]
    assert outcome.failures == {"test_a (tests.T.test_a)": "AssertionError: 1 != 2"}
