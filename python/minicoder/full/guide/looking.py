"""Before anything is changed or answered, the model must look."""

import re

from minicoder.full.guide.files import HIT, PAGE_LINES, first_hits
from minicoder.full.guide.round import Round, Situation
from minicoder.full.guide.schemas import list_of, object_of, one_of, words

MAX_READS = 6
MAX_READS_AFTER_SEARCH = 3
MAX_SEARCHES = 3
MAX_HITS = 15


async def look(now: Situation) -> Round | None:
    """The searches or the reads that are due, or None if it has seen enough to go on."""
    job = now.job
    if job.has_used("Write", "Edit", "Bash"):
        return None
    has_seen_a_part = any(page.goes_on for page in job.pages().values())
    if "Grep" in now.tools and not job.has_used("Grep") and (now.files.are_many or has_seen_a_part):
        return await search(now)
    has_just_searched = bool(job.rounds) and job.rounds[-1][0].name == "Grep"
    if "Read" in now.tools and (has_just_searched or not job.rounds):
        return await read(now)
    return None


async def search(now: Situation) -> Round:
    question = "List, as JSON, the names or words to search the project's code for. Each is a single word."
    answer = await now.interview.in_json(question, object_of(words=list_of(words(40), 1, MAX_SEARCHES)))
    searches = Round()
    for word in dict.fromkeys(answer["words"]):
        arguments = {"pattern": re.escape(word), "output_mode": "content", "-i": True, "head_limit": MAX_HITS}
        searches.calls.append(("Grep", arguments))
    return searches


def best_found(now: Situation) -> list[str]:
    """The files that the request names, and those with the line that holds most of the searched words."""
    searches = [step for step in now.job.steps if step.name == "Grep" and not step.failed]
    if not searches:
        return []
    searched = [str(step.arguments["pattern"]) for step in searches]
    scores: dict[str, int] = {}
    for step in searches:
        for hit in HIT.finditer(step.result):
            path, _, line = hit.groups()
            score = sum(pattern.lower() in re.escape(line).lower() for pattern in searched)
            scores[path] = max(score, scores.get(path, 0))
    best = max(scores.values(), default=0)
    found = [path for path, score in scores.items() if score == best]
    return list(dict.fromkeys([*now.files.named_in(now.job), *found]))


async def read(now: Situation) -> Round | None:
    choices = now.files.choices(now.job)
    most = MAX_READS
    found = best_found(now)
    if found:  # offered the rest as well, it takes the first few of the alphabet
        choices = found
        most = MAX_READS_AFTER_SEARCH
    if not choices:
        return None
    question = "List, as JSON, all the files that may have to do with this. You will be shown them."
    schema = object_of(files=list_of(one_of(choices), 1, min(most, len(choices))))
    answer = await now.interview.in_json(question, schema)
    reads = Round()
    for path in dict.fromkeys(answer["files"]):
        first_line = where_to_start(now, path)
        seen = now.job.pages().get(path)
        if seen is None or seen.first_line != first_line:
            reads.calls.append(("Read", now.files.read(path, first_line)))
    return reads if reads.calls else None


def where_to_start(now: Situation, path: str) -> int:
    """At the top, unless a search found something that the first page would miss or cut."""
    hit = first_hits(now.job).get(path, 1)
    if hit < PAGE_LINES * 3 // 4:
        return 1
    return hit - PAGE_LINES // 4
