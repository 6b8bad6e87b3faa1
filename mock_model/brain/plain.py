"""The plain requests: read, list, search, create, replace, append, delete and run.

Each takes the parts of its clause as they were typed, and reports only what the results show.
"""

import re

from mock_model.brain.conversation import Call
from mock_model.brain.job import HEADER, Job
from mock_model.brain.replay import Procedure, Step, Stuck, attempt, together
from mock_model.brain.toolbox import EXIT_CODE, checked, do, file_lines, listed_paths, shell_word, unwrapped
from mock_model.brain.wording import counted, items, keywords, listed, quotation, unquoted

MAX_BEST_LINES = 5
UNREAD = re.compile(r"\bread\b.*\b(first|before|again)\b|not been read", re.I | re.S)
MISSING = re.compile(r"not exist|no such|not found|no file", re.I)


def read(job: Job, paths: str, question: str = "") -> Procedure[str]:
    def one(path: str) -> Procedure[str]:
        page, more = file_lines((yield from do(job.tools.reading(path), f"read {path}")))
        text = "\n".join(page)
        wanted = keywords(question.replace(path, ""))
        lines = dict(enumerate(text.split("\n"), 1))
        scores = {number: len(wanted & keywords(line)) for number, line in lines.items()}
        if best := [number for number, score in scores.items() if score == max(1, *scores.values())]:
            quotes = "\n".join(f"{path}:{number}: {lines[number]}" for number in best[:MAX_BEST_LINES])
            return f"These lines of {path} match your question best:\n{quotation(quotes)}"
        if more:
            return f"{path} is long. Its first {counted(len(page), 'line')}:\n{quotation(text)}"
        return f"{path} says:\n{quotation(text)}" if text.strip() else f"{path} is empty."

    names = ["README.md" if name.lower() == "readme" else name for name in items(paths)]
    reports = yield from together([one(path) for path in names])
    return "\n\n".join(map(str, reports))


def list_files(job: Job, folder: str = ".", kind: str = "", pattern: str = "") -> Procedure[str]:
    folder = place(folder)
    suffix = {"python": "py", "markdown": "md", "text": "txt"}.get(kind.lower(), kind.lower().lstrip("*."))
    pattern = unquoted(pattern) or ("**/*test*" if suffix == "test" else f"**/*.{suffix}" if kind else "**/*")
    where = "the project" if folder == "." else folder
    output = yield from do(job.tools.listing(folder, pattern), f"list the files in {where}")
    paths, more = listed_paths(output)
    if not paths:
        return f"I found no such files in {where}."
    about = "more than " if more else ""
    return f"I found {about}{counted(len(paths), 'file')} in {where}:\n{quotation(output)}"


def search(job: Job, text: str, folder: str = ".") -> Procedure[str]:
    def one(text: str) -> Procedure[str]:
        output = yield from job.tools.search(text, place(folder))
        if not listed_paths(output)[0]:
            return f"I found no match for `{text}`."
        return f"The search for `{text}` found:\n{quotation(output)}"

    return "\n\n".join(map(str, (yield from together([one(each) for each in items(text)]))))


def create(job: Job, path: str, text: str = "", overwrite: str = "") -> Procedure[str]:
    path, content = unquoted(path), _as_lines(text)
    job.check_editable(path)
    header = job.rule(HEADER)
    if header and path.endswith(".py") and not overwrite and not content.startswith(header):
        content = f"{header}\n{content}"
    if overwrite:
        yield from attempt(job.tools.read(path))
    yield from do(job.tools.call("writes files", file_path=path, content=content), f"write {path}")
    job.changed(path, f"Rewrite {path}." if overwrite else f"Add {path}.")
    return f"Rewrote {path}." if overwrite else f"Created {path}."


def replace(job: Job, path: str, old: str, new: str, every: str = "") -> Procedure[str]:
    path, old, new = unquoted(path), unquoted(old), unquoted(new)
    job.check_editable(path)
    call = job.tools.edit(path, old, new, everywhere=bool(every))
    yield from job.tools.read(path, f"I'll read {path} before I edit it.")
    yield from change(job, path, call, f"replace `{old}` with `{new}` in {path}")
    job.changed(path, f"Change `{old}` to `{new}` in {path}.")
    return f"Replaced `{old}` with `{new}` in {path}."


def append(job: Job, path: str, text: str) -> Procedure[str]:
    path, line = unquoted(path), _as_lines(text).removesuffix("\n")
    yield from add_line(job, path, line)
    job.changed(path, f"Add `{line}` to {path}.")
    return f"Added `{line}` to {path}."


def add_line(job: Job, path: str, line: str) -> Procedure[None]:
    job.check_editable(path)
    text = yield from attempt(job.tools.read(path, f"I'll read {path} before I add to it."))
    if isinstance(text, Stuck) and not MISSING.search(str(text)):
        raise text
    if isinstance(text, Stuck) or not text.strip():
        call = job.tools.call("writes files", file_path=path, content=line + "\n")
    else:
        lines = text.rstrip("\n").split("\n")
        tails = ("\n".join(lines[-size:]) for size in range(1, len(lines) + 1))
        tail = next(tail for tail in tails if text.count(tail) == 1)
        call = job.tools.edit(path, tail, f"{tail}\n{line}")
    yield from change(job, path, call, f"add a line to {path}")


def change(job: Job, path: str, call: Call, what: str) -> Procedure[None]:
    """Make an edit. A resumed agent may have forgotten that the file was read, so read again if asked to."""
    [result] = yield Step(f"I'll {what}.", (call,))
    if result.failed and UNREAD.search(result.text):
        yield from job.tools.read(path, f"I have to read {path} again first.")
        [result] = yield Step(f"I'll {what}.", (call,))
    checked(result, what)


def delete(job: Job, paths: str, folder: str = "") -> Procedure[str]:
    names = items(paths)
    for path in names:
        job.check_editable(path)
    recursive = "-r " if folder or any(path.endswith("/") for path in names) else ""
    yield from do(job.tools.shell(f"rm {recursive}{' '.join(map(shell_word, names))}"), f"delete {paths}")
    for path in names:
        job.changed(path, f"Remove {path}.")
    return f"Deleted {listed(names)}."


def run(job: Job, commands: str) -> Procedure[str]:
    def one(command: str) -> Procedure[str]:
        if re.fullmatch(r"[\w/.-]+\.py", command):
            command = f"python {command}"
        [result] = yield Step(f"I'll run `{command}`.", (job.tools.shell(command),))
        result = unwrapped(result)
        if result.failed and EXIT_CODE.search(result.text):
            return f"`{command}` failed:\n{quotation(result.text)}"
        output = checked(result, f"run `{command}`")
        return f"I ran `{command}`:\n{quotation(output)}" if output.strip() else f"I ran `{command}`."

    each = items(commands) if commands[0] in "`\"'“" else [commands]
    return "\n\n".join(map(str, (yield from together([one(command) for command in each]))))


def run_tests(job: Job) -> Procedure[str]:
    return (yield from run(job, f"`{job.test_command()}`"))


def place(folder: str) -> str:
    here = r"(the |this |my )?(current )?(project|folder|directory|repo|repository|code|codebase|files)|here"
    if re.fullmatch(here, folder, re.I):
        return "."
    return unquoted(re.sub(r"^the | (folder|directory)$", "", folder))


def _as_lines(text: str) -> str:
    content = unquoted(text) if text.startswith("`") else unquoted(text).replace("\\n", "\n")
    return content.removesuffix("\n") + "\n" if content else ""
