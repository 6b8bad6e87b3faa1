"""The built-in tasks are sound, and a faulty task of one's own is refused by name."""

import hashlib
import sys
from collections import defaultdict

import pytest

from course.evals.checker import fault_in_project, holds_word
from course.evals.task import BUILT_IN, load_tasks

TASKS = load_tasks([BUILT_IN])


def fault_in(project, task, answer):
    """The checker's own function, but in this process, which then forgets the project's modules."""
    before = set(sys.modules)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project)
        patch.setattr(sys, "path", [each for each in sys.path if each])
        try:
            return fault_in_project(task.check, task.kept, answer)
        finally:
            own = {path.stem for path in project.iterdir()}
            for name in set(sys.modules) - before:
                if name.partition(".")[0] in own:
                    del sys.modules[name]


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
def test_doing_nothing_fails_and_the_solution_passes(task, tmp_path):
    untouched, solved = tmp_path.resolve() / "untouched", tmp_path.resolve() / "solved"
    task.lay_out(untouched)
    assert not {"check.py", "task.toml", "solution"} & {path.name for path in untouched.iterdir()}
    for answer in ("", "Done. It all works now.", task.card.prompt):
        assert fault_in(untouched, task, answer)
    task.lay_out(solved)
    task.solve(solved)
    assert fault_in(solved, task, task.card.answer) == ""
    for name in list(task.kept)[:1]:
        (solved / name).write_text("changed")
        assert fault_in(solved, task, task.card.answer) == f"{name} had to stay as it was"


def test_the_halves_are_balanced_and_nobody_chose_them():
    pairs = defaultdict(list)
    for task in sorted(TASKS, key=lambda task: hashlib.sha256(task.name.encode()).hexdigest()):
        pairs[task.card.kind, task.card.level].append(task.card.half)
    assert list(pairs.values()) == [["tuning", "held-out"]] * 24


@pytest.mark.parametrize("text", ["37", "It is **37**.", "37MB", "37.0 MB", "(37, as set)"])
def test_a_number_is_found_as_people_write_it(text):
    assert holds_word(text, "37")


@pytest.mark.parametrize("text", ["137", "370", "37.5", "1.37", "37,000", "37.05"])
def test_a_number_is_not_found_in_another(text):
    assert not holds_word(text, "37")


@pytest.mark.parametrize(
    ("card", "complaint"),
    [
        ({"level": "tricky"}, "level: Input should be"),
        ({"kep": ["a.txt"]}, "kep: Extra inputs"),
        ({"prompt": " "}, "prompt: String should have"),
        ({"keep": ["b.txt"]}, "'b.txt' fits no file"),
        ({"removes": ["../check.py"]}, "is no file in project"),
        ({"check": "assert ("}, "check.py, line 1"),
    ],
)
def test_a_faulty_task_is_refused(bench, card, complaint):
    bench.task("mine", **card)
    with pytest.raises(ValueError, match=f"mine.*{complaint}"):
        load_tasks([bench.tasks])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_task_saved_on_windows_is_the_same_task(bench, encoding):
    folder = bench.task("mine", "Café?", "assert (\n  says('x'))\n")
    (folder / "task.toml").write_text('prompt = """Café?\nYes."""\n', encoding, newline="\r\n")
    (folder / "check.py").write_text("assert says('é')\n", encoding, newline="\r\n")
    [task] = load_tasks([folder])
    assert (task.card.prompt, task.check.strip()) == ("Café?\nYes.", "assert says('é')")


def test_verify_names_the_tasks_that_prove_nothing(bench):
    bench.task("lax", check="assert True")
    bench.task("sound", check="assert says('yes')", answer="Yes.")
    bench.task("unsolved")
    assert bench.command("--verify", "--tasks", bench.tasks, "--no-sandbox") == 1
    assert bench.printed.splitlines() == [
        "FAIL  lax: doing nothing passes",
        "ok    sound",
        "FAIL  unsolved: the solution fails: assert read('a.txt') == 'new'",
    ]
