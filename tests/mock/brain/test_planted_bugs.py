"""Seeded one-token bugs in code that the brain was not written for: modules of the standard library.

The tests that it must make pass are recorded from each module's behaviour. Set PLANTED_SEEDS=1000:1120 and
pass -s --timeout 0 to measure the rate on other seeds. PLANTED_UNSEEN=1 swaps in modules kept out of tuning.
"""

import ast
import io
import os
import random
import re
import sys
import sysconfig
import types
import unittest
from pathlib import Path

import pytest

from minicoder.tool import Result

SEEDS = range(*map(int, os.environ.get("PLANTED_SEEDS", "0:24").split(":")))
CASES_PER_FUNCTION = 6
MAX_STEPS = 30_000  # lines run before a test run counts as hung: a limit that no machine's speed affects

SLIPS = {
    ast.Add: ("+", ["-"]),
    ast.Sub: ("-", ["+"]),
    ast.Mult: ("*", ["/", "+"]),
    ast.Div: ("/", ["*", "//"]),
    ast.FloorDiv: ("//", ["/", "*"]),
    ast.Lt: ("<", ["<=", ">"]),
    ast.LtE: ("<=", ["<", ">="]),
    ast.Gt: (">", [">=", "<"]),
    ast.GtE: (">=", [">", "<="]),
    ast.Eq: ("==", ["!="]),
    ast.NotEq: ("!=", ["=="]),
    ast.And: ("and", ["or"]),
    ast.Or: ("or", ["and"]),
}


def shades(rng):
    return tuple(rng.randrange(11) / 10 for _ in range(3))


def ordered(rng):
    return sorted(rng.choices(range(9), k=7)), rng.randrange(9)


def year(rng):
    return rng.choice([1900, 2000, 2024, rng.randrange(1970, 2100)])


def path(rng):
    parts = rng.choices(["a", "b.txt", "..", ".", "", "lib"], k=rng.randrange(1, 5))
    return rng.choice(["", "/", "//"]) + "/".join(parts)


def prose(rng):
    return " ".join(rng.choices(["a", "well-known", "cat.", "sat", "on", "extraordinarily", "\n  it"], k=9))


PROJECTS = {
    "colorsys": dict.fromkeys(["rgb_to_yiq", "rgb_to_hls", "hls_to_rgb", "rgb_to_hsv", "hsv_to_rgb"], shades),
    "bisect": dict.fromkeys(["bisect_left", "bisect_right"], ordered),
    "calendar": {
        "isleap": lambda rng: (year(rng),),
        "leapdays": lambda rng: (year(rng), year(rng)),
        "timegm": lambda rng: ((year(rng), *rng.choices(range(1, 13), k=5)),),
    },
    "posixpath": {
        **dict.fromkeys(["split", "basename", "dirname", "normpath"], lambda rng: (path(rng),)),
        "join": lambda rng: (path(rng), path(rng)),
    },
    "textwrap": {"wrap": lambda rng: (prose(rng), rng.randrange(8, 25)), "dedent": lambda rng: (prose(rng),)},
    "heapq": dict.fromkeys(
        ["nsmallest", "nlargest"], lambda rng: (rng.randrange(1, 5), rng.sample(range(20), 9))
    ),
}
if os.environ.get("PLANTED_UNSEEN"):
    PROJECTS = {
        "fnmatch": {"translate": lambda rng: ("".join(rng.choices("ab*?[]!-", k=7)),)},
        "base64": dict.fromkeys(["b32encode", "b85encode"], lambda rng: (rng.randbytes(rng.randrange(12)),)),
        "genericpath": {"commonprefix": lambda rng: ([path(rng), path(rng)],)},
        "difflib": {"get_close_matches": lambda rng: (prose(rng)[:9], prose(rng).split())},
    }


def pure_source(name):
    """The module, without the imports that swap its functions for ones written in C."""
    source = Path(sysconfig.get_path("stdlib"), f"{name}.py").read_text(encoding="utf-8")
    return re.sub(r"from (_bisect|_heapq|posix) import", "from no_such_module import", source)


def recorded_tests(name, rng):
    sys.modules["subject"] = types.ModuleType("subject")  # calendar's enums look their own module up
    exec(pure_source(name), module := vars(sys.modules["subject"]))
    del sys.modules["subject"]
    lines = ["import unittest", "import subject", "class Recorded(unittest.TestCase):"]
    for function, arguments in PROJECTS[name].items():
        for case in range(CASES_PER_FUNCTION):
            given = arguments(rng)
            lines.append(f"    def test_{function}_{case}(self):")
            lines.append(
                f"        self.assertEqual(subject.{function}{given!r}, {module[function](*given)!r})"
            )
    return "\n".join(lines) + "\n"


def slips(source):
    """Every one-token mistake that could be made inside a function: line, start, end and new text."""
    lines = source.split("\n")
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    for node in (node for function in functions for node in ast.walk(function)):
        match node:
            case ast.Constant(value=bool(value)):
                yield node.lineno, node.col_offset, node.end_col_offset, [str(not value)]
            case ast.Constant(value=int(value) | float(value)):
                wrong = [str(number) for number in (value + 1, value - 1) if number >= 0]
                yield node.lineno, node.col_offset, node.end_col_offset, wrong
            case (
                ast.BinOp(left=left, op=op, right=right)
                | ast.AugAssign(target=left, op=op, value=right)
                | ast.Compare(left=left, ops=[op, *_], comparators=[right, *_])
                | ast.BoolOp(op=op, values=[left, right, *_])
            ) if type(op) in SLIPS and left.end_lineno == right.lineno:
                old, wrong = SLIPS[type(op)]
                start = lines[right.lineno - 1].index(old, left.end_col_offset)
                yield right.lineno, start, start + len(old), wrong


class Hung(KeyboardInterrupt):
    """The one kind of exception that unittest lets through."""


def run_tests(root, source, tests):
    """What `python -m unittest` would print, without the cost of a process for each try."""
    steps = iter(range(MAX_STEPS))

    def count_steps(frame, event, _):
        if not frame.f_code.co_filename.endswith("subject.py"):
            return None
        if next(steps, None) is None:
            raise Hung
        return count_steps

    subject, suite, output = types.ModuleType("subject"), types.ModuleType("test_subject"), io.StringIO()
    sys.modules["subject"], tracer = subject, sys.gettrace()
    sys.settrace(count_steps)
    try:
        exec(compile(source, root / "subject.py", "exec"), vars(subject))
        exec(compile(tests, root / "test_subject.py", "exec"), vars(suite))
        result = unittest.TextTestRunner(output).run(unittest.defaultTestLoader.loadTestsFromModule(suite))
    except Hung:
        return Result.error("Timed out.")
    except Exception as error:
        return Result.error(f"{error!r}\nExit code 1")
    finally:
        sys.settrace(tracer)
        del sys.modules["subject"]
    text = re.sub(r" in [\d.]+s", " in 0.001s", output.getvalue())
    return Result(text) if result.wasSuccessful() else Result.error(f"{text}Exit code 1")


def planted(root, seed):
    """A module with one slip that its tests notice, and those tests."""
    rng = random.Random(seed)
    name = list(PROJECTS)[seed % len(PROJECTS)]
    source, tests = pure_source(name), recorded_tests(name, rng)
    assert not run_tests(root, source, tests).is_error
    places = list(slips(source))
    for line, start, end, wrong in rng.sample(places, len(places)):
        lines = source.split("\n")
        lines[line - 1] = lines[line - 1][:start] + rng.choice(wrong) + lines[line - 1][end:]
        if run_tests(root, "\n".join(lines), tests).is_error:
            return "\n".join(lines), tests
    raise AssertionError(f"No slip in {name} makes a test fail.")


def gets_fixed(agent, seed):
    buggy, tests = planted(agent.root, seed)
    agent.write("subject.py", buggy)
    agent.write("test_subject.py", tests)
    agent.stand_ins["Bash"] = lambda **_: run_tests(agent.root, agent.read("subject.py"), tests)
    answer = agent.ask("Fix the failing tests.")
    fixed = not agent.stand_ins["Bash"]().is_error
    assert ("The tests pass now" in answer) == fixed, f"seed {seed}: {answer}"
    assert agent.read("test_subject.py") == tests
    assert fixed or agent.read("subject.py") == buggy or "I changed" in answer
    return fixed


@pytest.mark.timeout(600)
def test_at_least_four_planted_bugs_in_five_get_fixed_and_no_claim_is_false(new_agent, tmp_path):
    missed = [seed for seed in SEEDS if not gets_fixed(new_agent(tmp_path / str(seed)), seed)]
    print(f"Fixed {len(SEEDS) - len(missed)} of {len(SEEDS)}. Missed seeds: {missed}")
    assert len(missed) <= len(SEEDS) / 5
