"""Grades as words for a reader, and as JSON and JUnit XML for an autograder."""

import textwrap
from collections.abc import Iterator
from xml.etree import ElementTree

from course.chapters import chapter
from course.grader.checks import Verdict
from course.grader.grading import Grade
from mock_model.backend import Json

WIDTH = 100
INDENT = " " * 18


def plain(words: str) -> str:
    """What an agent printed or sent may hold control codes, which neither a terminal nor XML should get."""
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in words)


def reread(grade: Grade, verdict: Verdict) -> str:
    return f"{chapter(grade.stage).page}#{verdict.check.section}"


def explanation(grade: Grade, verdict: Verdict) -> dict[str, str]:
    return {"Expected": verdict.check.expected, "Seen": plain(verdict.seen), "Reread": reread(grade, verdict)}


def lines(grade: Grade) -> Iterator[str]:
    passed = [verdict for verdict in grade.verdicts if verdict.status == "passed"]
    unreached = [verdict.check.name for verdict in grade.verdicts if verdict.status == "not reached"]
    heading = f"{grade.stage:>2}  {grade.title:<31}"
    if len(unreached) == len(grade.verdicts):
        yield f"{heading}not run"
        return
    yield f"{heading}{'passed' if grade.passed else 'FAILED'}  {len(passed)} of {len(grade.verdicts)} checks"
    for verdict in grade.verdicts:
        if verdict.status == "failed":
            yield f"      x {verdict.check.name}"
            for label, words in explanation(grade, verdict).items():
                first, *printed = words.split("\n")
                opening = f"        {label + ':':<10}"
                yield textwrap.fill(first, WIDTH, initial_indent=opening, subsequent_indent=INDENT)
                yield from (INDENT + line[:200] for line in printed)
    if unreached:
        yield f"      Not reached: {', '.join(unreached)}"


def highest_passed(grades: list[Grade]) -> int:
    """Stages are cumulative, so this is the last of an unbroken run from stage 1."""
    passed = {grade.stage for grade in grades if grade.passed}
    highest = 0
    while highest + 1 in passed:
        highest += 1
    return highest


def as_json(grades: list[Grade], command: list[str], seed: int) -> Json:
    stages = []
    for grade in grades:
        checks = [
            {
                "name": verdict.check.name,
                "status": verdict.status,
                "expected": verdict.check.expected,
                "seen": verdict.seen,
                "reread": reread(grade, verdict),
            }
            for verdict in grade.verdicts
        ]
        stages.append({"stage": grade.stage, "title": grade.title, "passed": grade.passed, "checks": checks})
    return {
        "version": 1,
        "command": command,
        "seed": seed,
        "passed": all(grade.passed for grade in grades),
        "highest_passed": highest_passed(grades),
        "stages": stages,
    }


def as_junit(grades: list[Grade], seed: int) -> bytes:
    """A check that was not reached is a failure here, since an autograder may give marks for a skip."""
    suites = ElementTree.Element("testsuites", name=f"Minicoder, seed {seed}")
    for grade in grades:
        name = f"Stage {grade.stage}: {grade.title}"
        failed = [verdict for verdict in grade.verdicts if verdict.status != "passed"]
        counts = {"tests": str(len(grade.verdicts)), "failures": str(len(failed)), "errors": "0"}
        suite = ElementTree.SubElement(suites, "testsuite", counts, name=name, time=f"{grade.seconds:.2f}")
        for verdict in grade.verdicts:
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=verdict.check.name)
            if verdict in failed:
                failure = ElementTree.SubElement(case, "failure", message=verdict.status)
                parts = explanation(grade, verdict).items()
                failure.text = "\n".join(f"{label}: {words}" for label, words in parts if words)
    ElementTree.indent(suites)
    document: bytes = ElementTree.tostring(suites, "utf-8", xml_declaration=True)
    return document
