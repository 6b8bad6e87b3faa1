"""A .gitignore hides what it would hide from git, and nothing from above the project."""

import pytest

from minicoder.events import ToolFinished
from minicoder.full.terminal.completion import Suggestions
from mock_model.script import call
from tests.support import collect, only, put

NAMES = ["src/a.py", "src/made/b.py", "src/c.log", "src/out/d.py", "out/e.py"]
PROJECT = {".gitignore": "/src/made\n/out\n*.log\n", **dict.fromkeys(NAMES, "def needle(): pass\n")}
KEPT = ["src/a.py", "src/out/d.py"]


@pytest.fixture
def root(home):
    folder = home.resolve() / "code" / "my project"
    put(folder, PROJECT)
    return folder


@pytest.fixture
async def found(agent, mock_model):
    async def run(name, **arguments):
        mock_model.script(call(name, **arguments), "done")
        [event] = only(ToolFinished, await collect((await agent()).send("go")))
        return [each for each in NAMES if each in event.result.text]

    return run


@pytest.mark.parametrize("repositories", [["code/my project"], ["code"], [], ["."], [".", "code/my project"]])
async def test_a_gitignore_at_home_blinds_no_search(found, root, home, repositories):
    put(home, {".gitignore": "*\n", ".ignore": "*\n", **{f"{each}/.git/HEAD": "" for each in repositories}})
    assert await found("Grep", pattern="needle") == KEPT
    assert await found("Grep", pattern="needle", path="src") == KEPT
    assert await found("Glob", pattern="**/*.py") == KEPT
    assert await found("Glob", pattern="*.log", path="src") == ["src/c.log"]
    assert await found("Glob", pattern="*", path="out") == ["out/e.py"]
    assert await found("SearchCode", query="needle") == KEPT
    assert sorted(set(await Suggestions(root, dict).files()) & set(NAMES)) == KEPT


async def test_the_repositorys_gitignore_counts_in_a_project_below_its_top(found, root):
    put(root.parent, {".git/HEAD": "", ".gitignore": "d.py\n"})
    assert await found("Grep", pattern="needle") == ["src/a.py"]
