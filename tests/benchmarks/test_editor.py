"""The editor's benchmark gets real output for each case, at a tiny size. No time is judged."""

import sys

import pytest

from benchmarks import editor
from benchmarks.launch import scratch


@pytest.mark.skipif(sys.platform == "win32", reason="the benchmarks need a POSIX shell")
def test_every_case_has_its_proof():
    with scratch() as work, editor.launched(work) as driver:
        assert editor.start_ms(driver) > 0
        for case, usual, _ in editor.CASES:
            assert editor.medians(driver, case, usual // 10, runs=1)
