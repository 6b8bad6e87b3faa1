"""The README's table of faults names only tests that exist."""

import re
from pathlib import Path

HERE = Path(__file__).parent


def test_every_fault_has_a_test_that_exists():
    table = (HERE / "README.md").read_text("utf-8").partition("| Kind | Fault | Tests |")[2]
    named = [re.findall(r"`([\w/]+\.py)::(\w+)`", row) for row in table.strip().splitlines()[1:]]
    assert named and all(named)
    missing = [
        f"{file}::{name}"
        for tests in named
        for file, name in tests
        if f"def {name}(" not in (HERE.parent / file).read_text("utf-8")
    ]
    assert missing == []
