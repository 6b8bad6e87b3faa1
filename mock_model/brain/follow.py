"""Carries out a request, and accounts for every clause of it.

A clause that was not understood may be a condition or an exception, and the brain cannot tell on what. So
a request that holds one changes nothing.
"""

from itertools import groupby

from mock_model.brain import editing, foreign, git, reading, recall, small_talk, survey, tour
from mock_model.brain.job import CHANGELOG, Job
from mock_model.brain.meaning import Meaning, meanings
from mock_model.brain.replay import Procedure, Stuck, attempt, together
from mock_model.brain.rules import CHANGING, LOOKS
from mock_model.brain.wording import listed, masked, match, shortened, unquoted

MAX_CLAUSE_WIDTH = 80
CANNOT = "I cannot follow “{}”: I have no rule for those words, and no tool is described by them."
# Also the agent's own /init prompt, whose other sentences say what the file should hold.
WRITE_INSTRUCTIONS = (
    r"(?:please )?(?:create|write) (?:an? )?AGENTS\.md(?: for this project)?\.?"
    r"|Study this project, then create AGENTS\.md for a coding agent .*"
)
DOUBTFUL = (None, small_talk.take_note, recall.reply, reading.look_up)


def follow(job: Job) -> Procedure[str]:
    """Carry out the request, clause by clause, and report on each."""
    if match(WRITE_INSTRUCTIONS, job.talk.request) is not None:
        return str((yield from attempt(tour.write_instructions(job))))
    asked = meanings(job)
    doubts = [each.clause for each in asked if each.action in DOUBTFUL]
    reports: list[str | Stuck] = []
    failed: list[Meaning] = []
    for side_by_side, group in groupby(asked, key=lambda each: each.action in LOOKS):
        if side_by_side:
            looks = list(group)
            outcomes = yield from together([_carry_out(job, each) for each in looks])
            reports += outcomes
            failed += [
                each for each, outcome in zip(looks, outcomes, strict=True) if isinstance(outcome, Stuck)
            ]
            continue
        for meaning in group:
            obstacle = _obstacle(meaning, doubts, failed)
            if obstacle:
                reports.append(Stuck(f"I skipped “{_short(meaning.clause)}”, because {obstacle}."))
            else:
                reports.append((yield from attempt(_carry_out(job, meaning))))
            if isinstance(reports[-1], Stuck):
                failed.append(meaning)
            if meaning.action is not git.commit and _commit_follows(asked, meaning):
                reports += yield from _update_changelog(job)  # so that the commit holds that line too
    reports += yield from _update_changelog(job)
    if len(asked) > 1 and failed:
        undone = [f"“{_short(each.clause)}”" for each in failed]
        reports.append(f"Not done: {listed(undone)}.")
    if any(str(report).startswith((recall.DONT_KNOW, "I cannot follow")) for report in reports):
        reports.append(small_talk.hint(job.tools))
    return "\n\n".join(dict.fromkeys(map(str, reports))) or "Noted. I saw nothing in that for me to do."


def _carry_out(job: Job, meaning: Meaning) -> Procedure[str]:
    if meaning.action is None:
        raise Stuck(CANNOT.format(_short(meaning.clause)) + small_talk.tip(masked(meaning.clause)))
    return (yield from meaning.action(job, **meaning.parts))


def _obstacle(meaning: Meaning, doubts: list[str], failed: list[Meaning]) -> str:
    """Why a change must not be made, if it must not."""
    if meaning.action not in (*CHANGING, foreign.improvise) or meaning.action is survey.survey:
        return ""
    if doubts:
        return f"it may depend on “{_short(doubts[0])}”. If it does not, ask for it by itself"
    for earlier in failed:
        path = unquoted(earlier.parts.get("path", ""))
        needs_the_file = path and any(path in part for part in meaning.parts.values())
        if needs_the_file or meaning.action in (git.commit, editing.delete):
            return f"I could not do “{_short(earlier.clause)}”"
    return ""


def _commit_follows(asked: list[Meaning], meaning: Meaning) -> bool:
    following = asked[asked.index(meaning) + 1 :]
    return any(each.action is git.commit for each in following)


def _update_changelog(job: Job) -> Procedure[list[str | Stuck]]:
    changelog = job.rule(CHANGELOG)
    if not job.changes or not changelog:
        return []
    entry = " ".join(job.changes).replace("\n", " ")
    job.changes.clear()
    outcome = yield from attempt(editing.add_line(job, changelog, f"- {entry}"))
    if isinstance(outcome, Stuck):
        return [outcome]
    return [f"I added a line to {changelog}, as the project's instructions ask."]


def _short(clause: str) -> str:
    return shortened(clause, MAX_CLAUSE_WIDTH)
