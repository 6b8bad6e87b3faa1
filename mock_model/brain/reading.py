"""Requests that only look at files: read, list and search.

Each takes the parts of its clause as they were typed, and reports only what the results show.
"""

import re

from mock_model.brain.job import Job
from mock_model.brain.replay import Procedure, Stuck, attempt, joined, together
from mock_model.brain.slots import PROJECT
from mock_model.brain.toolbox import do, file_lines, listed_paths
from mock_model.brain.wording import LIST_JOINT, counted, items, keywords, listed, quotation, split, unquoted

MAX_BEST_LINES = 5
ENDINGS = {"python": "py", "markdown": "md", "text": "txt"}
MISSING = re.compile(r"not exist|no such|not found|no file", re.I)


def read(job: Job, paths: str) -> Procedure[str]:
    def one(name: str) -> Procedure[str]:
        path, output = yield from _first_page(job, name)
        return quoted_page(path, output)

    return joined((yield from together([one(name) for name in split(paths, LIST_JOINT)])))


def quoted_page(path: str, output: str) -> str:
    page, more = file_lines(output)
    text = "\n".join(page)
    if more:
        return f"{path} is long. Its first {counted(len(page), 'line')}:\n{quotation(text)}"
    return f"{path} says:\n{quotation(text)}" if text.strip() else f"{path} is empty."


def read_kind(job: Job, ending: str) -> Procedure[str]:
    """Read "the csv file", if there is exactly one."""
    paths = yield from _named(job, f"*.{ending.lower()}")
    if len(paths) != 1:
        raise Stuck(f"I cannot tell which {ending} file you mean: I found {listed(paths) or 'none'}.")
    return (yield from read(job, f"`{paths[0]}`"))


def read_part(job: Job, path: str, end: str, count: str) -> Procedure[str]:
    path, text = yield from open_file(job, path)
    lines = text.split("\n")
    part = lines[: int(count)] if end.lower() == "first" else lines[-int(count) :]
    return f"The {end.lower()} {counted(len(part), 'line')} of {path}:\n" + quotation("\n".join(part))


def look_up(job: Job, path: str, question: str) -> Procedure[str]:
    """Quote the lines of a file that hold all the other words of a question about it."""
    wanted = keywords(question.replace(path, ""))
    path, text = yield from open_file(job, path)
    lines = enumerate(text.split("\n"), 1)
    quotes = [f"{path}:{number}: {line}" for number, line in lines if wanted and wanted <= keywords(line)]
    if not quotes:
        raise Stuck(f"I cannot answer “{question}”: I can only quote, and no line of {path} has those words.")
    best = "\n".join(quotes[:MAX_BEST_LINES])
    return f"These lines of {path} match your question best:\n{quotation(best)}"


def open_file(job: Job, name: str, say: str = "") -> Procedure[tuple[str, str]]:
    """The path and the whole text of a file, which may have been named without its folder."""
    path, output = yield from _first_page(job, name, say)
    return path, (yield from job.tools.read_on(path, output))


def _first_page(job: Job, name: str, say: str = "") -> Procedure[tuple[str, str]]:
    path = file_name(name)
    output = yield from attempt(do(job.tools.reading(path), f"read {path}", say))
    if not isinstance(output, Stuck):
        return path, output
    if "/" in path or not MISSING.search(str(output)) or not job.tools.find("lists files"):
        raise output
    elsewhere = yield from attempt(_named(job, path))
    if isinstance(elsewhere, Stuck) or not elsewhere:
        raise output
    if len(elsewhere) > 1:
        raise Stuck(f"{path} could mean {listed(elsewhere, 'or')}. Say which.")
    return elsewhere[0], (yield from do(job.tools.reading(elsewhere[0]), f"read {elsewhere[0]}"))


def _named(job: Job, name: str) -> Procedure[list[str]]:
    output = yield from do(job.tools.listing(".", f"**/{name}"), f"look for {name} in every folder")
    return sorted(listed_paths(output)[0])


def find_file(job: Job, path: str) -> Procedure[str]:
    name = file_name(path)
    paths = yield from _named(job, name)
    return f"I found {listed(paths)}." if paths else f"I found no file called {name}."


def file_name(words: str) -> str:
    name = words.removeprefix("the ")
    return {"readme": "README.md", "changelog": "CHANGELOG.md"}.get(name.lower(), unquoted(name))


def list_files(job: Job, folder: str = ".", kind: str = "", pattern: str = "") -> Procedure[str]:
    folder = place(folder)
    pattern = unquoted(pattern) or _pattern_for(kind)
    where = "the project" if folder == "." else folder
    output = yield from do(job.tools.listing(folder, pattern), f"list the files in {where}")
    paths, more = listed_paths(output)
    if not paths:
        return f"I found no such files in {where}."
    about = "more than " if more else ""
    return f"I found {about}{counted(len(paths), 'file')} in {where}:\n{quotation(output)}"


def _pattern_for(kind: str) -> str:
    kind = kind.lower()
    if not kind:
        return "**/*"
    if kind == "test":
        return "**/*test*"
    return f"**/*.{ENDINGS.get(kind, kind.lstrip('*.'))}"


def search(job: Job, text: str, folder: str = ".") -> Procedure[str]:
    def one(text: str) -> Procedure[str]:
        output = yield from job.tools.search(text, place(folder))
        if not listed_paths(output)[0]:
            return f"I found no match for `{text}`."
        return f"The search for `{text}` found:\n{quotation(output)}"

    return joined((yield from together([one(each) for each in items(text)])))


def place(folder: str) -> str:
    if re.fullmatch(rf"{PROJECT}|here|everywhere", folder, re.I):
        return "."
    return unquoted(re.sub(r"^the | (folder|directory|package)$", "", folder))
