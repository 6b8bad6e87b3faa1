"""Requests that change files: create, replace, append, move and delete."""

import posixpath
import re
from itertools import takewhile

from mock_model.brain.conversation import Call
from mock_model.brain.job import HEADER, Job
from mock_model.brain.reading import MISSING, file_name, open_file
from mock_model.brain.replay import Procedure, Step, Stuck, attempt
from mock_model.brain.suspects import parsed
from mock_model.brain.toolbox import checked, do, shell_word
from mock_model.brain.wording import (
    LIST_JOINT,
    listed,
    occurs_once,
    split,
    unquoted,
)

SCRIPT_NAME = "hello.py"
UNREAD = re.compile(r"\bread\b.*\b(first|before|again)\b|not been read", re.I | re.S)
NO_MATCH = re.compile(r"not in the file|not found", re.I)  # reading it again would not mend the same edit


def create(job: Job, path: str, text: str = "", overwrite: str = "") -> Procedure[str]:
    path, content = file_name(path), _as_lines(text)
    job.check_editable(path)
    header = job.rule(HEADER)
    if header and path.endswith(".py") and not overwrite and not content.startswith(header):
        content = f"{header}\n{content}"
    call = job.tools.call("writes files", file_path=path, content=content)
    if overwrite:
        yield from attempt(job.tools.read(path))
    elif _was_opened(job, path, call):
        yield from _check_absent(job, path)
    yield from do(call, f"write {path}")
    job.changed(path, f"Rewrite {path}." if overwrite else f"Add {path}.")
    report = f"Rewrote {path}." if overwrite else f"Created {path}."
    return report if content else f"{report} It is empty."


def _was_opened(job: Job, path: str, write: Call) -> bool:
    """A Write tool refuses to replace a file that has not been read. After a read, nothing would stop it."""
    before = takewhile(lambda call: call != write, (call for call, _ in job.talk.past))
    return path in job.talk.touched or any(call.path == path for call in before)


def _check_absent(job: Job, path: str) -> Procedure[None]:
    text = yield from attempt(job.tools.read(path, f"I'll check that there is no {path} yet."))
    if not isinstance(text, Stuck):
        raise Stuck(f"{path} is already there, so I left it alone. To replace a file, say “overwrite”.")
    if not MISSING.search(str(text)):
        raise text


def create_script(job: Job, path: str = SCRIPT_NAME, text: str = "Hello, world!") -> Procedure[str]:
    if not file_name(path).endswith(".py"):
        raise Stuck(f"I can only write that in Python, so I did not create {path}.")
    program = f"print({unquoted(text)!r})".replace("`", "\\x60")
    return (yield from create(job, path, f"`{program}`"))


def make_folder(job: Job, path: str) -> Procedure[str]:
    path = unquoted(path)
    job.check_editable(path)
    yield from do(job.tools.shell(f"mkdir {shell_word(path)}"), f"create the folder {path}")
    return f"Created the folder {path}."


def move(job: Job, verb: str, path: str, target: str) -> Procedure[str]:
    verb, path, target = verb.lower(), file_name(path), file_name(target)
    if verb != "copy":
        job.check_editable(path)
    if verb == "rename" and "/" not in target:
        target = posixpath.join(posixpath.dirname(path), target)
    job.check_editable(target)
    program, done = ("cp", "Copied") if verb == "copy" else ("mv", "Moved")
    call = job.tools.shell(f"{program} {shell_word(path)} {shell_word(target)}")
    yield from _check_absent(job, target)
    yield from do(call, f"{verb} {path} to {target}")
    job.changed(target, f"{verb.title()} {path} to {target}.")
    warning = " I did not update any imports." if program == "mv" and path.endswith(".py") else ""
    return f"{done} {path} to {target}.{warning}"


def replace(job: Job, path: str, old: str, new: str, every: str = "") -> Procedure[str]:
    is_bare = unquoted(old) == old
    name, old, new = path, unquoted(old), unquoted(new)
    job.check_editable(file_name(name))
    job.tools.require("edits files")
    path, text = yield from open_file(job, name, f"I'll read {file_name(name)} before I edit it.")
    job.check_editable(path)
    what = f"replace `{old}` with `{new}` in {path}"
    if is_bare and len(re.findall(rf"(?<!\w){re.escape(old)}(?!\w)", text)) != text.count(old):
        raise Stuck(f"I did not {what}: it is part of a longer word there. Quote the exact text.")
    if every and old in text and not job.tools.takes("edits files", "replace_all"):
        yield from rewrite(job, path, text, text.replace(old, new), what)
    else:
        yield from change(job, path, job.tools.edit(path, old, new, everywhere=bool(every)), what)
    job.changed(path, f"Change `{old}` to `{new}` in {path}.")
    return f"Replaced `{old}` with `{new}` in {path}."


def rewrite(job: Job, path: str, before: str, after: str, what: str) -> Procedure[None]:
    """Turn one text into another with a single edit, which takes in just enough lines to be unique."""
    job.check_editable(path)
    _check_still_python(path, before, after)
    old, new = before.split("\n"), after.split("\n")
    head = _lines_in_common(old, new)
    tail = _lines_in_common(old[head:][::-1], new[head:][::-1])
    for margin in range(len(old) + 1):
        start, kept = max(head - margin, 0), max(tail - margin, 0)
        old_text = "\n".join(old[start : len(old) - kept])
        new_text = "\n".join(new[start : len(new) - kept])
        if old_text.strip() and occurs_once(old_text, before):
            break
    yield from change(job, path, job.tools.edit(path, old_text, new_text), what)


def _lines_in_common(one: list[str], other: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


def _check_still_python(path: str, before: str, after: str) -> None:
    if path.endswith(".py") and parsed(before).body and not parsed(after).body:
        raise Stuck(f"I left {path} alone: with that change it would not be valid Python.")


def append(job: Job, path: str, text: str) -> Procedure[str]:
    line = _as_lines(text).removesuffix("\n")
    path = yield from add_line(job, path, line)
    job.changed(path, f"Add `{line}` to {path}.")
    return f"Added `{line}` to {path}."


def add_line(job: Job, name: str, line: str) -> Procedure[str]:
    """Returns the path of the file, which is created if no folder has it."""
    path, text = file_name(name), ""
    job.check_editable(path)
    opened = yield from attempt(open_file(job, name, f"I'll read {path} before I add to it."))
    if not isinstance(opened, Stuck):
        path, text = opened
    elif not MISSING.search(str(opened)):
        raise opened
    job.check_editable(path)
    _check_still_python(path, text, f"{text}\n{line}")
    if not text.strip():
        call = job.tools.call("writes files", file_path=path, content=line + "\n")
    else:
        tail = _unique_ending(text)
        call = job.tools.edit(path, tail, f"{tail}\n{line}")
    yield from change(job, path, call, f"add a line to {path}")
    return path


def _unique_ending(text: str) -> str:
    lines = text.rstrip("\n").split("\n")
    for size in range(1, len(lines)):
        ending = "\n".join(lines[-size:])
        if occurs_once(ending, text):
            return ending
    return "\n".join(lines)


def change(job: Job, path: str, call: Call, what: str) -> Procedure[None]:
    """Make an edit. A resumed agent may have forgotten that the file was read, so read again if asked to."""
    [result] = yield Step(f"I'll {what}.", (call,))
    if result.failed and UNREAD.search(result.text) and not NO_MATCH.search(result.text):
        yield from job.tools.read(path, f"I have to read {path} again first.")
        [result] = yield Step(f"I'll {what}.", (call,))
    checked(result, what)


def delete(job: Job, paths: str, folder: str = "") -> Procedure[str]:
    names = [file_name(name) for name in split(paths, LIST_JOINT)]
    for path in names:
        if not path.strip("./~"):
            raise Stuck(f"I did not delete {path}: that holds the whole project, or more.")
        job.check_editable(path)
    recursive = "-r " if folder or any(path.endswith("/") for path in names) else ""
    yield from do(job.tools.shell(f"rm {recursive}{' '.join(map(shell_word, names))}"), f"delete {paths}")
    for path in names:
        job.changed(path, f"Remove {path}.")
    return f"Deleted {listed(names)}."


def _as_lines(text: str) -> str:
    content = unquoted(text) if text.startswith("`") else unquoted(text).replace("\\n", "\n")
    return content.removesuffix("\n") + "\n" if content else ""
