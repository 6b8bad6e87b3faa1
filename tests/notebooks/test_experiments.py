"""Each notebook runs from top to bottom on the mock, and its output shows what its text claims."""

import re

import pytest

from course.chapters import chapters
from course.notebooks import build

SHOWS = {  # how many plots, and patterns that the output holds
    1: (
        1,
        r"forged: accepted\n.*\n.*\n.*penguins",
        "no call: refused",
        "no result: refused",
        r"cost [34]\.\d",
    ),
    2: (
        0,
        "Bad arguments",
        r"appears \d times",
        "has changed since",
        "Without Edit: not fixed",
        "Grep: fixed",
    ),
    3: (
        1,
        r"CLAUDE.md +sent in system +obeyed",
        r"tally/AGENTS.md +sent in messages +obeyed",
        r"tests/AGENTS.md +sent in nothing +not obeyed",
        r"README.md +sent in messages +not obeyed",
        r"rule lost\n.*rule sent",
    ),
    4: (2, "serial: 0 calls started", "together: 0 calls started", "early: 4 calls started during"),
    5: (
        1,
        r"resumed +file written\n(\w+ +\w+ +\w+ +finished +True\n){5,}2 faults",
        r"False +True +finished",
        "6 faults: 6 retries, then finished",
        "7 faults: 6 retries, then error",
    ),
    6: (
        1,
        r"(?s)(Deny {5}.*){3}Confirm +x=rm.*Confirm +python -c",
        "in bypassPermissions: Allow",
        "still there: True",
    ),
    7: (1, "last one did: False", "0 more: .* alone wins", "3 more: .* delegating wins"),
    8: (1, r"branch\? +MISSED.*found.*found", r"(\? +(MISSED.*){3}\n.*){2}", r"(?s)sent: True.*sent: False"),
    9: (1, "6,000: finished, 3 of 3", "still there: False", r"quotes \d\d? of 192", "no longer quote"),
    10: (
        0,
        "exit 1: .* CHANGED",
        "exit 2: .* intact",
        "by the shell: .* CHANGED",
        "no rule: .* CHANGED",
        "deny rule: .* intact",
    ),
    11: (1, '"isError": true', "protocol error -32602", "bill': used", "thing': not used", r"adds [1-9]\d"),
}


@pytest.mark.parametrize("chapter", chapters(), ids=lambda each: each.folder.name)
def test_the_notebook_shows_what_it_claims(chapter, execute):
    notebook = build(chapter)
    assert 6 <= len(notebook.cells) <= 12
    assert sum("\nLIVE = False\n" in cell.source for cell in notebook.cells) == 1
    printed, drawn = execute(notebook)
    plots, *patterns = SHOWS[chapter.number]
    assert [pattern for pattern in patterns if not re.search(pattern, printed)] == [], printed
    assert drawn == plots
