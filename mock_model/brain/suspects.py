"""Which lines to suspect: those that the failing tests reach, and the passing ones mostly do not.

Nothing is run here. "Reach" goes by names alone, so two methods that share a name are suspected together.
"""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from mock_model.brain.outcome import Outcome, test_name

EACH_CALL_DEEPER = 0.8
IN_TRACEBACK = 3.0
IN_ENDLESS_LOOP = 5.0

Place = tuple[str, int]


@dataclass(frozen=True)
class Definition:
    path: str
    name: str
    lines: range
    uses: frozenset[str]


def is_test(path: str) -> bool:
    return bool(re.search(r"(^|/)(tests?/|test[^/]*\.py$|conftest\.py$)|_test\.py$", path))


@lru_cache(maxsize=32)  # every request replays the search from its start
def parsed(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def imported(source: str) -> set[str]:
    """The path endings that this file's imports could refer to."""
    modules: list[str] = []
    for node in ast.walk(parsed(source)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules += [node.module or "", *(f"{node.module or ''}.{alias.name}" for alias in node.names)]
    paths = [module.strip(".").replace(".", "/") for module in modules if module]
    return {f"/{path}{ending}" for path in paths for ending in (".py", "/__init__.py")}


def suspects(sources: dict[str, str], outcome: Outcome) -> tuple[dict[Place, float], dict[Place, set[str]]]:
    """For each suspect line, how suspect it is, and which of the failing tests reach it."""
    everything = [each for path, text in sources.items() for each in _definitions_in(path, text)]
    by_name = defaultdict(list)
    for definition in everything:
        by_name[definition.name].append(definition)
    tests = {each.name for each in everything if is_test(each.path) and each.name.startswith("test")}
    failing = tests if outcome.timed_out else {test_name(heading) for heading in outcome.failures}
    reach = {test: _reach(test, by_name) for test in tests}
    scores: dict[Place, float] = {}
    blamed: dict[Place, set[str]] = {}
    for each in everything:
        callers = {test for test in tests if each.name in reach[test]}
        guilty = callers & failing
        if guilty:
            depth = min(reach[test][each.name] for test in guilty)
            score = (len(guilty) / len(failing)) ** 2 * len(guilty) / len(callers) * EACH_CALL_DEEPER**depth
            scores |= {(each.path, line): score for line in each.lines}
            blamed |= {(each.path, line): guilty for line in each.lines}
    for path in sources:
        for line in {line for frame, line in outcome.frames if f"/{frame}".endswith(f"/{path}")}:
            for each in everything:
                if each.path == path and line in each.lines:
                    scores |= {(path, near): scores.get((path, near), 0.1) for near in each.lines}
            scores[path, line] = scores.get((path, line), 0.1) * IN_TRACEBACK
    if outcome.timed_out:
        looping = {(path, line) for path, text in sources.items() for line in _while_loops(text)}
        for place in looping & scores.keys():
            scores[place] *= IN_ENDLESS_LOOP
    return scores, blamed


def _while_loops(source: str) -> list[int]:
    loops = [node for node in ast.walk(parsed(source)) if isinstance(node, ast.While)]
    return [line for loop in loops for line in _lines(loop)]


def _lines(node: ast.AST) -> range:
    return range(getattr(node, "lineno", 0), getattr(node, "end_lineno", 0) + 1)


@lru_cache(maxsize=32)
def _definitions_in(path: str, source: str) -> tuple[Definition, ...]:
    return tuple(_definitions(path, parsed(source).body))


def _definitions(path: str, body: Sequence[ast.AST], owner: str = "") -> list[Definition]:
    found = []
    for node in body:
        if isinstance(node, ast.ClassDef):
            found += _definitions(path, node.body, node.name)
            found.append(Definition(path, node.name, range(0), _names(*node.bases)))
            continue
        if isinstance(node, ast.Try | ast.If | ast.ExceptHandler):
            inside = [each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.expr)]
            found += _definitions(path, inside, owner)
            continue
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            # Nobody calls __init__ or __eq__ by name: using the class is what reaches them.
            names = {owner if owner and node.name.startswith("__") else node.name}
        else:
            stored = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
            names = {each.id for each in stored if isinstance(each.ctx, ast.Store)}
            if names and owner:
                names.add(owner)
        uses = _names(node)
        if is_test(path):
            uses |= {"setUp", "setUpClass"}
        found += [Definition(path, name, _lines(node), uses) for name in sorted(names)]
    return found


def _names(*nodes: ast.AST) -> frozenset[str]:
    names = set()
    for node in nodes:
        for each in ast.walk(node):
            names |= {getattr(each, field) for field in ("id", "attr", "arg") if hasattr(each, field)}
    return frozenset(names)


def _reach(test: str, by_name: dict[str, list[Definition]]) -> dict[str, int]:
    """Every name that a test leads to, and through how many calls."""
    depths, queue = {test: 0}, [test]
    for name in queue:
        for definition in by_name.get(name, ()):
            for used in definition.uses.difference(depths):
                depths[used] = depths[name] + 1
                queue.append(used)
    return depths
