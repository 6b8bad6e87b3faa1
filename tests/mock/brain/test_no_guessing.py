"""The mock acts only on what it understood exactly, and says what it left undone."""

import re

import pytest

from minicoder.tool import Result

LOOKING = {"Read", "Grep", "Glob"}
NOTES = (
    '<system-reminder><note name="branches" scope="project">Name each branch after its ticket.</note>'
    '<note name="commits" scope="user">Put my name in each commit.</note>{}</system-reminder>'
)


def tools_used(agent):
    return {name for name, _ in agent.calls}


@pytest.fixture
def repository(sample, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(sample.root.parent / "no-such-config"))
    sample.git("init", "-q")
    sample.git("config", "user.name", "Test")
    sample.git("config", "user.email", "test@example.org")
    sample.git("add", "-A")
    sample.git("commit", "-qm", "Start")
    return sample


@pytest.mark.parametrize(
    "request_",
    [
        "Add type hints to tally/money.py",
        "Can you add logging to tally/money.py?",
        "Append instructions to README.md",
        "Write tests in tests/test_money.py",
        "Create notes.md with installation instructions",
        "Create notes.md that says what the project does",
        "Create a requirements.txt",
        "Overwrite README.md with something better",
        "Replace Decimal with float in tally/money.py",
        "Change tally to uppercase in README.md",
        "Remove duplicates",
        "Run it",
        "Run the app",
        "Run git commit for all of that",
        "Remember it",
        "Remember my name",
        "Remember that it is slow",
        "Forget it",
        "Fix it",
        "Fix the test by changing the expected value",
        "Delete README.md unless it is needed",
    ],
)
def test_a_description_or_a_pronoun_is_declined_by_name(sample, request_):
    answer = sample.ask(request_)
    assert f"I cannot follow “{request_.removeprefix('Can you ')}”" in answer
    assert not sample.calls


@pytest.mark.parametrize(
    ("request_", "unclear"),
    [
        ("Delete README.md. Only if it is empty", "Only if it is empty"),
        ("Back up the docs, then delete README.md", "Back up the docs"),
        ("Delete README.md. First copy README.md to old.md", "First copy README.md to old.md"),
        ("Delete README.md. Is that safe?", "Is that safe?"),
        ("Rename balances to net. Leave the ledger alone", "Leave the ledger alone"),
        ("Fix the failing test, but don't use addition", "don't use addition"),
        ("Create fib.py and make it fast", "make it fast"),
        ("Read README.md and tally/money.py and delete it", "delete it"),
        ("Search for tally in README.md and delete it", "delete it"),
        ("Append `x` to README.md, then remove it", "remove it"),
        ("Create a.txt with `rm README.md` and run it", "run it"),
    ],
)
def test_a_clause_that_is_not_understood_stops_every_change(sample, request_, unclear):
    assert f"“{unclear}”" in sample.ask(request_)
    assert tools_used(sample) <= LOOKING


def test_words_that_only_set_the_order_are_no_clauses(sample):
    sample.ask("First, create a.txt with `1`. After that, append `2` to a.txt. Finally, read it.")
    assert sample.read("a.txt") == "1\n2\n"


def test_a_clause_that_lacks_a_tool_is_named(sample):
    del sample.specs["Bash"]
    assert sample.ask("Read README.md and run the tests").endswith("Not done: “run the tests”.")


def test_a_failed_command_stops_a_later_deletion(sample):
    assert "I skipped “delete README.md”" in sample.ask("Run `exit 1`, then delete README.md")
    assert "README.md" in sample.files()


@pytest.mark.parametrize(
    ("requests", "shown"),
    [
        (["Create hi.py with `print(6 * 7)` and run it"], "42"),
        (["Show me `parse_cents`", "thanks", "Where is it used?"], "tally/ledger.py:13"),
        (["Explain money.py", "How many lines does it have?"], "12 lines"),
        (["Run the tests", "why?"], "There is a failure"),
        (["My name is Ada, remember it"], "`name-ada`: My name is Ada"),
        (["Read README.md", "Who wrote Hamlet?", "Delete it"], "I cannot follow"),
    ],
)
def test_a_pronoun_means_the_one_thing_just_spoken_of(sample, requests, shown):
    answers = [sample.ask(request_) for request_ in requests]
    assert shown in answers[-1]


def test_a_note_that_only_shares_words_is_not_forgotten(sample):
    assert "I forgot nothing" in sample.ask(NOTES.format("") + "Forget my name")
    assert not sample.calls
    sample.ask("Forget the note `commits`")
    assert sample.calls == [("Memory", {"action": "forget", "name": "commits", "scope": "user"})]


def test_a_note_is_forgotten_by_its_subject(sample):
    sample.ask(NOTES.format('<note name="me" scope="user">My name is Ada</note>') + "Forget my name")
    assert sample.calls == [("Memory", {"action": "forget", "name": "me", "scope": "user"})]


def test_notes_that_begin_alike_do_not_replace_each_other(sample):
    for day in ("Monday", "Friday"):
        sample.ask(f"Remember that the big blue staging server restarts on {day}")
    assert len({arguments["name"] for _, arguments in sample.calls}) == 2


def test_fix_it_and_commit(repository):
    repository.write(".env", "KEY=1\n")
    repository.ask("Why does the test fail?")
    answer = repository.ask("Fix it and commit")
    assert "pass now" in answer and "I left out .env" in answer
    assert repository.git("show", "--name-only", "--format=").split() == ["CHANGELOG.md", "tally/split.py"]


def test_a_fix_that_failed_is_not_committed(repository):
    repository.write("README.md", "Changed.\n")
    answer = repository.ask("Fix the bug in money.py and commit")
    assert "I could not fix" in answer and "I skipped “commit”" in answer
    assert repository.git("status", "--short") == " M README.md\n"


def test_a_commit_stays_inside_the_folder(repository, new_agent):
    repository.write("README.md", "Changed.\n")
    repository.write("tally/money.py", "")
    new_agent(repository.root / "tally").ask('Commit with the message "It\'s empty"')
    assert repository.git("show", "--name-only", "--format=%s").split("\n\n") == [
        "It's empty",
        "tally/money.py\n",
    ]


def test_git_shows_what_changed(repository):
    assert "no changes" in repository.ask("git status")
    repository.write("README.md", "Changed.\n")
    assert "+Changed." in repository.ask("What changed?")
    assert "Start" in repository.ask("Show the git log")


@pytest.mark.parametrize(
    "request_",
    [
        "Create README.md",
        "Write `x` to README.md",
        "Rename CHANGELOG.md to README.md",
        "Add `type hints` to money.py",
        "Replace all with some in README.md",
        "Replace bill with note in README.md",
        "Rename parse_cents to format_cents",
        "Rename parse_cents to class",
        "Rename share to portion",
        "Add a docstring to split_evenly",
        "Delete `.`",
    ],
)
def test_a_change_that_would_do_harm_is_not_made(sample, request_):
    before = sample.files()
    sample.ask("Read README.md")
    sample.ask(request_)
    assert sample.files() == before


@pytest.mark.parametrize("other_use", ["balances = 1", "bank.balances()", "getattr(ledger, 'balances')"])
def test_a_name_that_may_mean_something_else_is_not_renamed(sample, other_use):
    sample.write("other.py", other_use + "\n")
    assert "I did not rename" in sample.ask("Rename balances to net")
    assert tools_used(sample) <= LOOKING


def test_a_renaming_that_is_denied_half_way_says_so(sample):
    sample.stand_ins["Edit"] = lambda file_path, **_: Result.error("No.") if "money" in file_path else None
    assert "half done: `to_cents` is in tally/ledger.py only" in sample.ask("Rename parse_cents to to_cents")


def test_changed_code_still_works(sample):
    sample.ask("Rename parse_cents to to_cents, add docstrings to money.py and fix the failing test")
    assert "parse_cents" not in sample.read("tally/ledger.py") + sample.read("tests/test_tally.py")
    assert 'def to_cents(amount):\n    """Take `amount`, and return' in sample.read("tally/money.py")
    assert "Ran 3 tests" in sample.ask("Run the tests") and "The tests pass" in sample.ask("Do they pass?")


def test_an_unfamiliar_tool_is_not_called_for_one_shared_word(sample):
    sample.offer("TodoWrite", lambda **_: "Done.", "Write the list of things to do.", todos="array")
    sample.offer("mcp__desk__close", lambda **_: "Done.", "Close a ticket.", ["id"], id="integer")
    for request_ in ("Write a parser", "Close ticket 7 if nobody minds", "Close ticket 7 tomorrow"):
        assert "I cannot follow" in sample.ask(request_)
    assert not sample.calls


def keep_only(agent, names):
    """Leave the named tools, with no optional parameters, as the early chapters have them."""
    agent.specs = {name: agent.specs[name] for name in names}
    for spec in agent.specs.values():
        schema = spec["input_schema"]
        if schema["required"]:
            schema["properties"] = {key: schema["properties"][key] for key in schema["required"]}


@pytest.mark.parametrize(
    "names",
    ["", "Read", "Bash", "Read Write Edit", "Read Grep Glob", "Read Write Edit Grep Glob Bash Memory"],
)
def test_every_suggestion_works_with_the_tools_on_offer(sample, names):
    keep_only(sample, names.split())
    hinted = re.findall("“(.+?)”", sample.ask("hello"))
    offered = re.findall("^- (.+)", sample.ask("What can you do?"), re.M)
    assert hinted and set(hinted) <= set(offered)
    for request_ in offered:
        answer = sample.ask(request_)
        assert not re.search("I (cannot|could not|have no|don't know|skipped|found no)", answer), request_
    for name, arguments in sample.calls:
        assert set(arguments) <= set(sample.specs[name]["input_schema"]["properties"])


def test_small_tools_are_enough(sample):
    keep_only(sample, ["Read", "Edit", "Grep", "Glob"])
    assert "2 files in tests" in sample.ask("List the files in tests/")
    assert "tally/money.py:6" in sample.ask("Where is parse_cents defined?")
    assert "no tool that searches only data/" in sample.ask("Search data/ for cents")
    sample.ask("Replace every `amount` with `sum_` in tally/money.py")
    assert "amount" not in sample.read("tally/money.py")
