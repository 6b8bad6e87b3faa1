"""Things that a newcomer might type first. The requests are model-written and model-labelled."""

import pytest

# The request, what the answer includes, and the files that change.
REQUESTS = [
    ("hey there", "Hello.", []),
    ("what does this project do?", "Splits shared bills", []),
    ("Which files are in the tests folder?", "2 files in tests", []),
    ("show me money.py", "def parse_cents", []),
    ("How many lines does tally/ledger.py have?", "20 lines", []),
    ("can you run the tests for me", "Ran 3 tests", []),
    ("why is the test failing?", "failure in test_odd_cents", []),
    ("fix the bug please", "pass now", ["CHANGELOG.md", "tally/split.py"]),
    ("Where is split_evenly defined?", "tally/split.py:4: def split_evenly", []),
    ("what's in the csv file?", "train tickets", []),
    ("Summarize the README", "Splits shared bills", []),
    (
        'Add a line saying "Thanks for reading." to the end of README.md',
        "Added `Thanks for reading.`",
        ["README.md"],
    ),
    ("make a file called notes.txt that says buy milk", "Created notes.txt", ["notes.txt"]),
    ("Delete CHANGELOG.md", "Deleted CHANGELOG.md", ["CHANGELOG.md"]),
    ("Rename data/trip.csv to data/holiday.csv", "told not to edit", []),
    ("Write a unit test for the ledger", "I cannot follow", []),
    ("Refactor split.py to be cleaner", "I cannot follow", []),
    ("find all TODO comments", "no match for `TODO`", []),
    ("Who calls parse?", "only part of a longer word", []),
    ("what python version am I on?", "Python 3.", []),
    ("Is there a license?", "I don't know", []),
    ("Explain tally/split.py line by line", "I cannot follow", []),
    ("remember that I prefer tabs", "saved the user note", []),
    ("Translate the README into French", "I cannot follow", []),
    ("Add error handling to money.py", "I cannot follow", []),
    ("list all the functions in tally/money.py", "format_cents(cents)", []),
    ("Run ls -la", "README.md", []),
    ('Change "Tally" to "Splitter" in README.md', "I could not replace", []),
    ("Create a hello world script in Python and run it", "Hello, world!", ["CHANGELOG.md", "hello.py"]),
    (
        "Fix the failing test, then update the docs",
        "Not done: “Fix the failing test” and “update the docs”",
        [],
    ),
    ("what can you do?", "Run the tests", []),
    ("undo that", "I cannot follow", []),
    ("Count the Python files.", "6 files", []),
    ("Does anything import Counter?", "from collections import Counter", []),
    ("Read AGENTS.md and tell me the rules", "Not done: “tell me the rules”", []),
    ("Make the tests faster", "I cannot follow", []),
    ("Remove the unused imports", "I cannot follow", []),
    ("Show the first 3 lines of data/trip.csv", "room 2,groceries,37.15\n```", []),
    ("find the biggest file", "I cannot follow", []),
    ("find the longest Python file", "tally/ledger.py", []),
    ("Add a .gitignore", "I cannot follow", []),
    ("If the tests pass, delete the data folder", "I cannot follow", []),
]


@pytest.mark.parametrize(("request_", "shown", "changed"), REQUESTS)
def test_it_helps_or_declines(sample, request_, shown, changed):
    before = sample.files()
    assert shown in sample.ask(request_)
    after = sample.files()
    assert sorted(path for path in before | after if before.get(path) != after.get(path)) == changed
