"""Fixes failing tests: run them, open the code that they reach, and try one small repair at a time.

It has no idea what the code means. Only a test run that it has seen can make it claim success.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from mock_model.brain import code
from mock_model.brain.job import DEFAULT_TEST_COMMAND, Job
from mock_model.brain.outcome import Outcome, test_name
from mock_model.brain.repairs import Repair, repairs, smallest_edit
from mock_model.brain.replay import Procedure, Step, Stuck, attempt, together
from mock_model.brain.suspects import Place, imported, is_test, suspects
from mock_model.brain.toolbox import do, listed_paths
from mock_model.brain.trial import Bench, Edit
from mock_model.brain.wording import counted, quotation, unquoted

FIRST_WORDS = "I'll run the tests first."
MAX_TRIES = 80
MAX_FILES = 20
FIRST_RUN_MS = 30_000
SPARE_MS = 5_000  # a try may loop for ever, so it gets this plus ten times what the first run took
OTHER_COMMANDS = ("python -B -m pytest -q", "python -B -m unittest discover -s tests")


def fix_tests(job: Job, path: str = "", name: str = "") -> Procedure[str]:
    """A request that says where the bug is lets only that file be changed."""
    if name:
        path = (yield from code.the_definition(job, code.bare(name))).path
    if path and not is_test(unquoted(path)):
        job = replace(job, only=unquoted(path).removeprefix("./"))
    report = yield from _after_compaction(job)
    if report:
        return report
    command, outcome = yield from first_run(job, FIRST_WORDS)
    if outcome.passed:
        return f"The tests already pass, so I changed nothing:\n{quotation(outcome.output)}"
    sources = yield from _open_sources(job, outcome)
    first_run_ms = 1000 * min(round(outcome.seconds), 50)
    bench = Bench(job, job.tools.shell(command, SPARE_MS + 10 * first_run_ms))
    kept: list[str] = []
    ending = yield from attempt(_search(bench, command, sources, outcome, kept))
    if isinstance(ending, Stuck):
        if "Changed: " in job.talk.summary:
            kept.append("I made edits before the history was compacted, and they may still be there.")
        warning = yield from bench.undo()
        raise Stuck("\n".join([*kept, str(ending), warning]).rstrip("\n"))
    return "\n".join([*kept, f"The tests pass now ({ending.verdict or 'exit code 0'})."])


def first_run(job: Job, say: str) -> Procedure[tuple[str, Outcome]]:
    """Find the command that runs the tests, by running it."""
    named = job.test_command()
    commands = [named]
    if named == DEFAULT_TEST_COMMAND:
        commands += OTHER_COMMANDS
    for command in commands:
        if command != named:
            say = f"That found no tests. I'll try `{command}`."
        [result] = yield Step(say, (job.tools.shell(command, FIRST_RUN_MS),))
        outcome = Outcome.of(result)
        if outcome.refused:
            raise Stuck(f"I could not run the tests:\n{quotation(outcome.output)}")
        if not outcome.found_no_tests and (command == named or outcome.verdict):
            return command, outcome
    raise Stuck(f"I found no tests to run. The last thing I tried said:\n{quotation(outcome.output)}")


def _open_sources(job: Job, outcome: Outcome) -> Procedure[dict[str, str]]:
    """The files in the tracebacks, and whatever they import from the project."""
    failing = ", ".join(list(dict.fromkeys(map(test_name, outcome.failures)))[:3]) or "the test run"
    symptom = "The tests ran out of time" if outcome.timed_out else f"I see a failure in {failing}"
    say = f"{symptom}. I'll look for the code behind it."
    paths, more = listed_paths((yield from do(job.tools.listing(".", "**/*.py"), "list the files", say)))
    frames = {f"/{path}" for path, _ in outcome.frames}
    if more:  # too many to list, so ask for the files by name
        paths += yield from _named(job, frames)
    wanted = [path for path in paths if any(frame.endswith(f"/{path}") for frame in frames)]
    wanted = wanted or [path for path in paths if is_test(path) and outcome.timed_out]
    sources: dict[str, str] = {}
    while True:
        room = MAX_FILES - len(sources)
        wanted = sorted(set(wanted) - set(sources))[:room]
        if not wanted:
            return sources
        sources |= yield from code.read_all(job, wanted)
        endings = {ending for path in wanted for ending in imported(sources[path])}
        if more:
            paths += yield from _named(job, endings)
        wanted = [path for path in paths if f"/{path}".endswith(tuple(endings))]


def _named(job: Job, endings: set[str]) -> Procedure[list[str]]:
    names = sorted({ending.rpartition("/")[2] for ending in endings} - {"__init__.py"})
    calls = [do(job.tools.listing(".", f"**/{name}"), f"look for {name}") for name in names]
    listings = yield from together(calls, "The project is large, so I'll look for those files by name.")
    found = []
    for listing in listings:
        if not isinstance(listing, Stuck):
            paths, _ = listed_paths(listing)
            found += paths
    return found


def _search(
    bench: Bench, command: str, sources: dict[str, str], now: Outcome, kept: list[str]
) -> Procedure[Outcome]:
    """Try repairs, likeliest first, until the tests pass. Each result changes the odds on its line."""
    scores, blamed = suspects(sources, now)
    untried = list(_candidates(bench.job, sources, now, scores))
    last_growth = 0  # how much longer the last try made its file
    for tries in range(MAX_TRIES + 1):
        repair = max(untried, key=lambda each: each.odds * scores[each.path, each.line], default=None)
        if tries == MAX_TRIES or not repair:
            break
        untried.remove(repair)
        place, source = (repair.path, repair.line), sources[repair.path]
        padded = repair if " -B " in command else _of_a_new_size(repair, last_growth)
        last_growth = len(padded.new) - len(padded.old)
        old, new = _line(source, repair), _line(repair.applied_to(source), repair)
        say = "That did not fix it, so I'll undo it and" if bench.on_trial else "I'll"
        say += f" try `{new}` in {repair.path}:{repair.line}."
        after = yield from bench.trial(_edit(padded, source), say)
        if not _helped(now, after, blamed.get(place)):
            scores[place] *= _evidence(repair, now, after)
            continue
        if padded != repair:
            say = "That helped. I'll drop the extra space, which kept Python from using stale bytecode."
            after = yield from bench.trial(_edit(repair, source), say)
        bench.on_trial.clear()
        bench.job.changed(repair.path, f"Change `{old}` to `{new}` in {repair.path}.")
        kept.append(f"I changed `{old}` to `{new}` in {repair.path}:{repair.line}.")
        if after.passed:
            return after
        sources[repair.path], now = repair.applied_to(source), after
        scores, blamed = suspects(sources, now)
        untried = list(_candidates(bench.job, sources, now, scores))
    tried = f"I tried {counted(tries, 'small repair')}" if tries else "I found no small repair that I may try"
    raise Stuck(f"I could not fix the tests. {tried}, and they still fail:\n{quotation(now.output)}")


def _candidates(
    job: Job, sources: dict[str, str], outcome: Outcome, scores: dict[Place, float]
) -> Iterator[Repair]:
    pairs = re.findall(r"(?:Error:|assert) (-?[\d.]*\d) [!=]= (-?\d+(?:\.\d+)?)\b", outcome.output)
    mismatches = tuple((float(one), float(other)) for one, other in pairs[:1])
    for path, source in sources.items():
        if job.may_edit(path) and not is_test(path):
            yield from (each for each in repairs(path, source, mismatches) if (path, each.line) in scores)


def _helped(before: Outcome, after: Outcome, blamed: set[str] | None) -> bool:
    """All tests pass, or fewer fail and those cannot be this line's fault: there is a second bug."""
    if after.passed:
        return bool(after.verdict) or not before.verdict
    still_failing = {test_name(heading) for heading in after.failures}
    fewer = set() < after.failures.keys() < before.failures.keys()
    return fewer and bool(after.verdict) and blamed is not None and not blamed & still_failing


def _evidence(repair: Repair, before: Outcome, after: Outcome) -> float:
    """How much more suspect a failed try makes its line: more if it moves only the failing tests."""
    if before.timed_out or after.timed_out:
        return 0.7 if after.timed_out else 1
    was, now = before.failures, after.failures
    broke_others = not now or bool(now.keys() - was.keys())
    if any(now.get(test) != message for test, message in was.items()):
        factor = 0.85 if broke_others else 1
        mended_some = now and was.keys() - now.keys()
        return factor * 1.5 if mended_some else factor
    if broke_others:
        return 0.2
    # Moving only a boundary, as from < to <=, rarely shows, even on the right line.
    return 0.8 if repair.old.rstrip("=") == repair.new.rstrip("=") else 0.35


def _of_a_new_size(repair: Repair, last_growth: int) -> Repair:
    """Python trusts a cached .pyc if the source has the same size and was saved in the same second."""
    new = repair.new
    while len(new) - len(repair.old) in (0, last_growth):
        new += " "
    return replace(repair, new=new)


def _edit(repair: Repair, source: str) -> Edit:
    return Edit(repair.path, *smallest_edit(source, repair.applied_to(source), repair.line))


def _line(source: str, repair: Repair) -> str:
    return source.split("\n")[repair.line - 1].strip()


def _after_compaction(job: Job) -> Procedure[str]:
    """The search cannot be replayed once compaction has taken its results. End it with the files in order."""
    past, said = job.talk.past, "\n".join(job.talk.said)
    summarised = job.talk.summary and FIRST_WORDS not in said
    tries = [
        (edit.input, result)
        for (edit, made), (run, result) in pairwise(past)
        if "new_string" in edit.input and "command" in run.input and not made.failed
    ]
    if not tries or not (summarised or any(result.cleared for _, result in past)):
        return ""
    last, result = tries[-1]
    edit = Edit(last["file_path"], last["old_string"], last["new_string"])
    if not result.cleared and Outcome.of(result).passed:
        change = f"`{edit.old}` to `{edit.new}` in {edit.path}"
        job.changed(edit.path, f"Change {change}.")
        return f"I changed {change}.\nThe tests pass now ({Outcome.of(result).verdict or 'exit code 0'})."
    warning = yield from Bench(job, past[-1][0], [edit]).undo()
    reason = "I could not fix the tests: compaction removed results that I need, so I stopped."
    raise Stuck(f"{reason}\n{warning}".strip())
