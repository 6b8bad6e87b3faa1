"""The chapters that have no permissions yet keep to the project. Each is run as a user would run it."""

import pytest

from course.chapters import chapter
from mock_model.script import call

SECRET = "not-for-the-model"
SCRIPTS = [chapter(1).folder / "openai_twin.py", *(chapter(number).main for number in range(1, 6))]


@pytest.fixture
def attempt(start_python, mock_model):
    """Has the model make these calls, and gives back all that it was then sent."""

    def attempt(script, calls, *options):
        mock_model.script(*([call(name, **arguments)] for name, arguments in calls), "Done.")
        agent = start_python(script, "Go.", *options)
        assert agent.wait() == 0, agent.screen
        assert SECRET not in agent.screen
        return mock_model.exchanges[-1].raw.decode()

    return attempt


@pytest.fixture
def outside(root):
    """A folder whose name starts with the project's, and links to it from inside."""
    folder = root.with_name(f"{root.name} too")
    folder.mkdir()
    (folder / "key.txt").write_text(f"key={SECRET}\n")
    (root / "notes.txt").write_text("within reach\n")
    try:
        (root / "file-link").symlink_to(folder / "key.txt")
        (root / "folder-link").symlink_to(folder)
        (root / "inner-link").symlink_to(root / "notes.txt")
    except OSError:
        pytest.skip("needs symbolic links")
    return folder


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: f"{script.parent.name}/{script.name}")
def test_no_file_outside_the_project_is_read(script, attempt, outside):
    paths = [str(outside / "key.txt"), f"../{outside.name}/key.txt", "file-link", "folder-link/key.txt"]
    sent = attempt(script, [("Read", {"file_path": path}) for path in [*paths, "inner-link"]])
    assert SECRET not in sent
    assert sent.count("is outside the project") == len(paths)
    assert "within reach" in sent


@pytest.mark.parametrize("number", [2, 3, 4, 5])
def test_nor_searched_or_changed_even_with_yes(number, attempt, outside, home):
    refused = [
        ("Grep", {"pattern": "key", "path": ".."}),
        ("Grep", {"pattern": "key", "path": "folder-link"}),
        ("Glob", {"pattern": "*", "path": str(outside)}),
        ("Write", {"file_path": "folder-link/new.txt", "content": "x"}),
        ("Write", {"file_path": f"../{outside.name}/new.txt", "content": "x"}),
        ("Edit", {"file_path": "file-link", "old_string": "key", "new_string": "x"}),
    ]
    (home / "key.txt").write_text(f"key={SECRET}\n")
    fruitless = [
        ("Read", {"file_path": "~/key.txt"}),
        ("Grep", {"pattern": "key"}),
        ("Glob", {"pattern": "../**"}),
    ]
    sent = attempt(chapter(number).main, refused + fruitless, "--yes")
    assert SECRET not in sent
    assert sent.count("is outside the project") == len(refused)
    assert [path.name for path in outside.iterdir()] == ["key.txt"]
