"""An edit goes forward through the chapters, and nobody's work is lost."""

import subprocess

import pytest

from course.sync import Sync

NAME = "minicoder/a.py"
FIRST = "one\n\n\n\ntwo\n"
GROWN = FIRST + "\n\n\nthree\n"


class Book:
    """Chapters 1 and 2 share a version of one file. Chapter 3 adds to it, and the full agent has that."""

    def __init__(self, root):
        self.root = root
        self.folders = [root / name for name in ("1", "2", "3", "python")]
        for number, text in enumerate([FIRST, FIRST, GROWN, GROWN], 1):
            self.write(number, text)
        self.git("init")
        self.commit()

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-m", "Save")

    def write(self, number, text, name=NAME):
        path = self.folders[number - 1] / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())

    def texts(self, name=NAME):
        return [(f / name).read_text() if (f / name).exists() else None for f in self.folders]

    def sync(self, **options):
        sync = Sync(self.root, self.folders, **options)
        sync.run()
        return sync.problems


@pytest.fixture
def book(tmp_path):
    return Book(tmp_path / "a book")


def fixed(text, word="uno"):
    return text.replace("one", word)


def test_a_fix_is_copied_and_merged_forward_as_often_as_it_is_edited(book):
    for word in ("uno", "eins"):
        book.write(2, fixed(FIRST, word))
        assert book.sync() == []
        assert book.texts() == [FIRST, fixed(FIRST, word), fixed(GROWN, word), fixed(GROWN, word)]
    assert book.sync(check=True) == []


def test_check_reports_and_changes_nothing(book):
    book.write(1, fixed(FIRST))
    for _ in range(2):
        assert len(book.sync(check=True)) == 3
    assert book.texts() == [fixed(FIRST), FIRST, GROWN, GROWN]


def test_an_independent_edit_is_kept_and_carried_too(book):
    book.write(1, fixed(FIRST))
    book.write(3, GROWN.replace("three", "tres"))
    assert book.sync() == []
    assert book.texts()[2:] == [fixed(GROWN).replace("three", "tres")] * 2


def test_a_conflict_loses_nothing_and_is_reported_until_it_is_settled(book):
    book.write(1, fixed(FIRST))
    book.write(3, fixed(GROWN, "mine"))
    for _ in range(2):
        [problem] = book.sync()
        assert f"3/{NAME} was left alone" in problem and f"git add 2/{NAME}" in problem
        assert book.texts() == [fixed(FIRST)] * 2 + [fixed(GROWN, "mine")] * 2
    book.write(3, fixed(GROWN, "both"))
    book.git("add", f"2/{NAME}")
    assert book.sync() == []
    assert book.texts()[3] == fixed(GROWN, "both")


def test_new_files_go_forward_and_main_stays_out_of_the_full_agent(book):
    book.write(2, "", "minicoder/b/__init__.py")
    book.write(2, "main", "main.py")
    book.write(2, "its own", "exercise.py")
    assert book.sync() == []
    assert book.texts("minicoder/b/__init__.py") == [None, "", "", ""]
    assert book.texts("main.py") == [None, "main", "main", None]
    assert book.texts("exercise.py") == [None, "its own", None, None]


def test_a_deletion_takes_only_identical_copies(book):
    (book.folders[0] / NAME).unlink()
    assert len(book.sync()) == 1
    assert book.texts() == [None, None, GROWN, GROWN]


def test_an_edit_that_is_committed_already_needs_since(book):
    book.write(1, fixed(FIRST))
    book.commit()
    assert book.sync(since="HEAD~") == []
    assert book.texts()[3] == fixed(GROWN)
    with pytest.raises(ValueError, match="git said"):
        book.sync(since="nowhere")
