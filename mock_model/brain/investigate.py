"""Answers "find out where…" by searching and reading, or by sending sub-agents to do that."""

import re

from mock_model.brain.job import Job
from mock_model.brain.reading import place
from mock_model.brain.replay import Procedure, Stuck, joined, together
from mock_model.brain.toolbox import do, matching_paths
from mock_model.brain.wording import QUOTE, counted, items, keywords, shortened, unquoted

MAX_FILES = 12
MAX_QUOTES = 8
MAX_QUOTE_WIDTH = 160

SUB_AGENT = re.compile(r"\byou(?: are|'re) (?:an?|the) (?:[\w-]+ ){0,2}sub-?agent", re.I)
FILLER = keywords("defined used called set works computed calculated handled file files function code")


def find_out(job: Job, question: str, folder: str = ".") -> Procedure[str]:
    names = [unquoted(quote) for quote in QUOTE.findall(question)] or re.findall(r"\w*_\w+", question)
    words = [word for word in re.findall(r"\w+", question) if keywords(word) - FILLER]
    if not names and len(items(question)) == len(question.replace(" and ", " ").split()):
        names = items(question)  # nothing but names
    if not names and len(words) != 1:
        raise Stuck(f"I cannot tell what to search for in “{question}”. Put a name in backticks.")
    names = [name.removesuffix("()") for name in names or words]
    return (yield from _investigate(job, names, items(folder)))


def explore(job: Job, folder: str, text: str) -> Procedure[str]:
    return (yield from _investigate(job, items(text), items(folder)))


def delegate(job: Job, task: str, title: str = "") -> Procedure[str]:
    task = unquoted(task)
    title = title or shortened(task, 40)
    call = job.tools.call("starts sub-agents", description=title, prompt=task[:1].upper() + task[1:])
    wish = title[:1].lower() + title[1:]
    summary = yield from do(call, f"get a sub-agent to {wish}", f"I'll ask a sub-agent to {wish}.")
    return f"A sub-agent reports:\n{summary.strip()}"


def _investigate(job: Job, topics: list[str], folders: list[str]) -> Procedure[str]:
    pairs = [(topic, place(folder)) for topic in topics for folder in folders]
    if not job.tools.find("starts sub-agents") or SUB_AGENT.search(job.talk.system):
        reports = yield from together([_look(job, topic, folder) for topic, folder in pairs])
    else:
        say = f"I'll share this out among {len(pairs)} sub-agents." if len(pairs) > 1 else ""
        reports = yield from together([_send(job, topic, folder) for topic, folder in pairs], say)
    return joined(reports)


def _send(job: Job, topic: str, folder: str) -> Procedure[str]:
    title = f"Find {topic}" if folder == "." else f"Find {topic} in {folder}"
    return delegate(job, f"Explore `{folder}` for `{topic}`.", title)


def _look(job: Job, topic: str, folder: str) -> Procedure[str]:
    output = yield from job.tools.search(topic, folder, any_case=True)
    paths = matching_paths(output)
    if re.match(r"\d+:", output):  # a search of one file does not name it
        paths = [folder]
    if not paths:
        return f"I found no mention of `{topic}` in {'the project' if folder == '.' else folder}."
    chosen = paths[:MAX_FILES]
    texts = yield from together([job.tools.read(path) for path in chosen], "I'll read the files that match.")
    hits = []
    for path, text in zip(chosen, texts, strict=True):
        if isinstance(text, Stuck):
            continue
        for number, line in enumerate(text.split("\n"), 1):
            if topic.lower() in line.lower():
                hits.append((path, number, line.strip()))
    name = re.escape(topic)
    definition = re.compile(rf"(async )?(def|class|function|func|fn) {name}\b|{name}\b\s*(:.*)?=", re.I)
    hits.sort(key=lambda hit: not definition.match(hit[2]))
    report = [f"`{topic}` is on {counted(len(hits), 'line')} of the {counted(len(chosen), 'file')} I opened:"]
    report += [f"- {path}:{n}: {shortened(line, MAX_QUOTE_WIDTH)}" for path, n, line in hits[:MAX_QUOTES]]
    if hits and not any(re.search(rf"(?<!\w){name}(?!\w)", line, re.I) for _, _, line in hits):
        report.append("Each time it is only part of a longer word.")
    if len(hits) > MAX_QUOTES:
        report.append(f"I left out {len(hits) - MAX_QUOTES} of them.")
    if len(paths) > MAX_FILES:
        report.append(f"At least {len(paths) - MAX_FILES} more files match.")
    return "\n".join(report + [str(text) for text in texts if isinstance(text, Stuck)])
