import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicoder.full.agents.plan import MAX_STEPS, PLANNER, Step, parse_plan
from mock_model.roles.planner import plan

IDS = st.sampled_from("abcd")
STEPS = st.fixed_dictionaries({"id": IDS, "task": st.just("t"), "depends_on": st.lists(IDS, max_size=2)})
KEYS = st.sampled_from(["steps", "id", "task", "files", "depends_on"])
JUNK = st.recursive(
    st.none() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
GRAPHS = st.lists(STEPS, min_size=3, max_size=4, unique_by=lambda step: step["id"])
PLANS = st.fixed_dictionaries({"steps": GRAPHS | st.lists(STEPS | JUNK, max_size=4)})


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(PLANS.map(json.dumps) | JUNK.map(json.dumps) | st.text('{}[]:,steps"'))
def test_any_answer_is_refused_or_can_be_run_in_order(source):
    try:
        steps = parse_plan(source)
    except ValueError as error:
        assert str(error)
        return
    seen = set()
    for step in steps:
        assert step.id not in seen and seen >= set(step.depends_on)
        seen.add(step.id)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([], "at least 1"),
        ([{"id": n} for n in range(MAX_STEPS + 1)], "at most 50"),
        ([{"id": 1}, {"id": "1"}], "Two steps"),
        ([{"id": "a", "depends_on": ["z"]}], "do not exist: z"),
        ([{"id": "a", "depends_on": ["b"]}, {"id": "b", "depends_on": ["a"]}], "wait for each other"),
        ([{"id": "a", "dependsOn": ["b"]}], "dependsOn"),
    ],
)
def test_a_bad_plan_is_told_why(steps, cause):
    with pytest.raises(ValueError, match=cause):
        parse_plan(json.dumps({"steps": [{"task": "t", **step} for step in steps]}))


@pytest.mark.parametrize(
    ("files", "overlaps"),
    [
        *(([name], True) for name in ("./SRC//a.py", "src\\a.py", "src/", "src/*.py", "x/../src/a.py", "/p")),
        *(([name], False) for name in ("src/b.py", "src/a.pyi", "docs/*", "a.py")),
        ([], True),
    ],
)
def test_which_steps_might_touch_the_same_file(files, overlaps):
    one, other = Step(id="a", task="t", files=["src/a.py"]), Step(id="b", task="t", files=files)
    assert one.overlaps(other) is other.overlaps(one) is overlaps


@pytest.mark.parametrize(
    ("goal", "needs"),
    [
        ("Read a.py and read b.py", [(), ()]),
        ("Read a.py, then read b.py and read c.py", [(), ("s1",), ("s1",)]),
        ("Read a.py. After that, read b.py", [(), ("s1",)]),
        ("Create a.py with 'x, then b.py'. Read b.py. Append 'y' to `a.py`.", [(), (), ("s1",)]),
        ("We use tabs. Read a.py. Read b.py. Run the tests.", [(), (), ("s1", "s2")]),
    ],
)
def test_the_mock_plans_from_the_goals_own_words(goal, needs):
    steps = parse_plan(plan({"system": PLANNER, "messages": [{"role": "user", "content": goal}]}))
    assert [step.depends_on for step in steps] == needs
    assert all(step.task in goal for step in steps)
