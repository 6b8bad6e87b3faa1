import re

from course.chapters import PACKAGE, STEPS, chapters
from course.sync import copies, sync


def test_every_copy_is_its_original_byte_for_byte():
    assert sync(STEPS, copies(), write=False) == []


def test_a_chapter_holds_what_the_manifest_says_and_no_more():
    for each in chapters():
        assert set(each.sources()) == {"main.py", *(f"minicoder/{name}" for name in each.library)}


def test_the_last_chapter_is_the_full_agent_but_for_one_draft():
    drafts = [name for name, original in chapters()[-1].library.items() if original != PACKAGE / name]
    assert drafts == ["mcp/connection.py"]


def test_the_loop_has_few_versions_and_other_files_at_most_two():
    for name in chapters()[-1].library:
        versions = {each.library[name] for each in chapters() if name in each.library}
        assert len(versions) <= (4 if name == "loop.py" else 2)


def test_the_full_agent_does_not_know_that_it_is_in_a_book():
    assert not [p for p in PACKAGE.rglob("*.py") if re.search(r"(?i)\bchapters?\b", p.read_text("utf-8"))]


def test_sync_updates_and_removes_copies_but_leaves_edits_alone(tmp_path):
    original, steps = tmp_path / "original.py", tmp_path / "steps"
    wanted = dict.fromkeys(["1/a.py", "2/a.py", "3/a.py"], original)
    original.write_text("one")
    assert sync(steps, wanted, write=True) == []
    (steps / "2/a.py").write_text("mine")
    original.write_text("two")
    del wanted["3/a.py"]
    assert len(sync(steps, wanted, write=False)) == 3
    for _ in range(2):
        assert ["2/a.py has been edited" in each for each in sync(steps, wanted, write=True)] == [True]
    assert [path.read_text() for path in sorted(steps.glob("*/a.py"))] == ["two", "mine"]
