"""Goes through a folder one file at a time: a task that outlasts the context window.

It never relies on old tool results. Its whole state is the "Found:" and "Progress:" lines of its own replies,
or the copies of them in a summary, so it survives exactly the compaction that keeps those.
"""

import re
from dataclasses import dataclass, field

from mock_model.brain.conversation import Call
from mock_model.brain.job import Job
from mock_model.brain.reading import place
from mock_model.brain.replay import Procedure, Stuck, attempt
from mock_model.brain.toolbox import do, listed_paths, shell_word
from mock_model.brain.wording import counted, shortened, unquoted

PAGE = 40  # paths listed at a time, when one listing cannot show them all
MAX_FINDING = 200


@dataclass
class Progress:
    text: str
    files: int = 0
    matches: int = 0
    unread: int = 0
    paged: bool = False
    news: list[str] = field(default_factory=list)  # findings that no reply has mentioned yet

    def line(self) -> str:
        unread = f", {self.unread} unreadable" if self.unread else ""
        many = " of many" if self.paged else ""
        return (
            f"Progress: {counted(self.files, 'file')}{many} done{unread}, "
            f"{counted(self.matches, 'line')} with `{shortened(self.text, 60)}`."
        )

    def then(self, intention: str) -> str:
        return "\n".join([*self.news, self.line(), intention]) if self.files or self.paged else intention


def survey(job: Job, folder: str, text: str) -> Procedure[str]:
    folder, text = place(folder), unquoted(text)
    record = "\n".join([job.talk.summary, *job.talk.said])
    progress, since = _recalled(record, text)
    listings: dict[str, tuple[list[str], bool]] = {}
    announced = re.findall(r"^I'll read (.+) next\.$", since, re.M)
    if announced:
        path = announced[-1]
    else:
        path = yield from _next_path(job, folder, progress, listings)
    while path:
        content = yield from attempt(job.tools.read(path, progress.then(f"I'll read {path} next.")))
        if isinstance(content, Stuck):
            progress.unread += 1
            reason = " ".join(str(content).replace("```", "").split())
            progress.news.append(f"Skipped: {shortened(reason, MAX_FINDING)}")
        else:
            for number, line in enumerate(content.split("\n"), 1):
                if text in line:
                    progress.matches += 1
                    finding = f"{path}:{number}: {line.strip()}"
                    progress.news.append(f"Found: {shortened(finding, MAX_FINDING)}")
        progress.files += 1
        path = yield from _next_path(job, folder, progress, listings)
    return _report(progress, folder, "\n".join([record, *progress.news]))


def _recalled(record: str, text: str) -> tuple[Progress, str]:
    """How far the work had got, and what was said after that."""
    pattern = r"^Progress: (\d+) files?( of many)? done(?:, (\d+) unreadable)?, (\d+) lines? with "
    found = list(re.finditer(pattern + re.escape(f"`{shortened(text, 60)}`"), record, re.M))
    if not found:
        return Progress(text), record
    files, many, unread, matches = found[-1].groups()
    return Progress(text, int(files), int(matches), int(unread or 0), bool(many)), record[found[-1].end() :]


def _next_path(
    job: Job, folder: str, progress: Progress, seen: dict[str, tuple[list[str], bool]]
) -> Procedure[str]:
    start = progress.files // PAGE * PAGE if progress.paged else 0
    call = _page(job, folder, start) if progress.paged else job.tools.listing(folder, "**/*")
    if repr(call) not in seen:
        what = f"list the files in {folder}"
        seen[repr(call)] = listed_paths((yield from do(call, what, progress.then(f"I'll {what}."))))
    paths, more = seen[repr(call)]
    if more and not progress.paged:
        progress.paged = True
        return (yield from _next_path(job, folder, progress, seen))
    left = sorted(paths)[progress.files - start :]
    return left[0] if left else ""


def _page(job: Job, folder: str, start: int) -> Call:
    if job.tools.takes("searches files", "offset"):  # "^" matches in every file that has a line
        return job.tools.call("searches files", pattern="^", path=folder, offset=start, head_limit=PAGE)
    return job.tools.shell(f"find {shell_word(folder)} -type f | sort | sed -n '{start + 1},{start + PAGE}p'")


def _report(progress: Progress, folder: str, record: str) -> str:
    findings = list(dict.fromkeys(re.findall(r"^Found: (.*)", record, re.M)))
    findings = [line for line in findings if progress.text in line or line.endswith("…")]
    report = [
        f"I went through {counted(progress.files, 'file')} in {folder} "
        f"and found {counted(progress.matches, 'line')} with `{progress.text}`{':' if findings else '.'}",
        *(f"- {line}" for line in findings),
    ]
    lost = progress.matches - len(findings)
    if lost > 0:
        report.append(f"I can no longer quote {lost} of them: they were lost when the history was compacted.")
    if progress.unread:
        report.append(f"I could not read {progress.unread} of those files.")
        report += dict.fromkeys(re.findall(r"^Skipped: (.*)", record, re.M))
    return "\n".join(report)
