import pytest

from course.evals.compare import compare
from course.evals.results import Result, Setup, begin, write_whole
from course.evals.scores import score, sign_test, wilson
from course.evals.summary import PLUMBING, totals
from mock_model.gateway import TOKENS

STATUS = {"+": "passed", "-": "failed", "?": "unscored"}
SETUP = Setup(
    agent="an agent",
    agent_digest="",
    model="a-model",
    base_url=None,
    protocol=None,
    price=(2, 10, 0.2, 2.5),
    sandbox=True,
    timeout=1,
    max_requests=1,
)


def results(digest="same", **marks):
    blank = dict.fromkeys(["prompt", "reason", "ending", "answer", "printed"], "")
    labels = {"kind": "fix", "level": "easy", "half": "tuning", "digest": digest}
    used = {"requests": 2, "seconds": 1, "tokens": dict(zip(TOKENS, [1000, 100, 5000, 400], strict=True))}
    made = []
    for task, tries in marks.items():
        for number, mark in enumerate(tries, 1):
            made.append(Result(task=task, number=number, status=STATUS[mark], **blank, **labels, **used))
    return made


def stored(folder, tries):
    begin(folder, SETUP, [])
    for each in tries:
        write_whole(folder / "tries" / f"{each.task}.{each.number}.json", each.model_dump_json())
    return folder


@pytest.mark.parametrize(
    ("passes", "count", "interval"),
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (12, 24, (0.3143, 0.6857)), (20, 20, (0.8389, 1))],
)
def test_wilson(passes, count, interval):
    assert wilson(passes / count, count) == pytest.approx(interval, abs=1e-4)


def test_the_sign_test():
    assert [sign_test(0, 0), sign_test(3, 3), sign_test(5, 0), sign_test(0, 6)] == [1, 1, 1 / 16, 1 / 32]
    assert sign_test(8, 2) == 112 / 1024


def test_each_task_counts_once_and_an_outage_not_at_all():
    figures = score(results(a="+++", b="-?", c="??"))
    assert (figures.tasks, figures.tries, figures.passes, figures.rate) == (2, 4, 3, 0.5)
    assert (figures.low, figures.high) == wilson(0.5, 2)


def test_totals():
    lines = totals(SETUP, results(a="+-"))
    assert lines[1:3] == ["Tokens: 12,800 in (10,000 from the cache), 200 out", "Cost: $0.0100"]
    assert PLUMBING not in lines
    assert "Cost: unknown without --price" in totals(SETUP.model_copy(update={"price": None}), results(a="+"))


def test_runs_are_compared_on_the_tasks_that_they_share(tmp_path):
    first = stored(tmp_path / "a", results(up="-", down="+", same="+", alone="+", out="+", edited="-"))
    second = stored(
        tmp_path / "b", results(up="++", down="+-", same="+", out="?") + results("new", edited="+")
    )
    lines = compare(first, second)
    assert ["Pass", "rate", "67%", "83%"] in [line.split() for line in lines]
    assert lines[-3:] == [
        "Of 3 tasks, B did better on 1 and worse on 1.",
        "Chance could explain that (sign test, p = 1).",
        "Left out: 3 tasks that only one run scored, or that changed.",
    ]
    with pytest.raises(ValueError, match="no scored task in common"):
        compare(first, second, {"alone"})
