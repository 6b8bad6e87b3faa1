"""What the notebooks share, on the mock."""

import pytest

from course.chapters import chapter

OPEN = (
    "import os\nfrom course.lab import open_lab\nlab = open_lab(5, False, version=2)\nimport main, minicoder"
)


def test_without_the_switch_the_chapter_has_no_key_and_a_home_of_its_own(kernel):
    kernel.run(OPEN)
    assert str(chapter(5).folder) in kernel.run("print(minicoder.__file__)").printed
    assert "provider-key" not in kernel.run("print(dict(os.environ))").printed
    assert kernel.run("print(os.environ['HOME'].startswith(str(lab.scratch.resolve())))").printed == "True\n"


def test_an_experiment_inherits_nothing_even_from_one_that_crashed(kernel):
    kernel.run(OPEN)
    crash = """
with lab.fresh({"left.txt": "over"}, quiet=True):
    lab.mock.window, lab.mock.pace, lab.mock.faults = 10, 1, ["529"]
    1 / 0
"""
    look = """
with lab.fresh() as project:
    print(lab.mock.window, lab.mock.pace, lab.mock.faults, os.path.exists("left.txt"), main.ROOT == project)
"""
    assert "ZeroDivisionError" in kernel.attempt(crash).error
    assert kernel.run(look).printed == "200000 0 [] False True\n"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("'False'", "LIVE must be True or False, not 'False'."),
        ("True, max_requests=None", "max_requests must be a whole number above 0, not None."),
    ],
)
def test_a_slip_in_the_first_cell_spends_nothing(kernel, arguments, said):
    assert (
        kernel.attempt(f"from course.lab import open_lab\nopen_lab(5, {arguments}, version=2)").error == said
    )
