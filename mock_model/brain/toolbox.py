"""Reading, searching, writing and running, with whichever tools the request advertises.

This is the only module that knows what agents call their file and shell tools, and what those return.
"""

import re
import shlex
from dataclasses import dataclass
from itertools import takewhile

from mock_model.backend import Json
from mock_model.brain.conversation import NOTICE, Call, Result
from mock_model.brain.replay import Procedure, Step, Stuck
from mock_model.brain.wording import quotation

MAX_PAGES = 20  # of one long file

NAMES = {
    "reads files": ("read", "read_file", "view"),
    "writes files": ("write", "write_file", "create_file"),
    "edits files": ("edit", "edit_file"),
    "runs commands": ("bash", "exec_command", "shell", "shell_command", "run_shell_command", "run_command"),
    "searches files": ("grep",),
    "lists files": ("glob",),
    "starts sub-agents": ("agent", "task"),
    "keeps notes": ("memory",),
}
ALIASES = {
    "file_path": ("path", "filePath", "filename"),
    "command": ("cmd",),
    "old_string": ("oldText", "oldString", "old_text"),
    "new_string": ("newText", "newString", "new_text"),
}
NUMBERED = re.compile(r" *\d+(?:\t|→|$)")
EMPTY = re.compile(r"\[The file is empty\.\]|\(no output\)")
EXIT_CODE = re.compile(r"^(?:Exit code:?|(?:Process|Command) exited with code) (-?\d+)\s*$", re.M)


def parameters(tool: Json) -> Json:
    return dict(tool.get("input_schema", {}).get("properties", {}))


@dataclass(frozen=True)
class Toolbox:
    tools: list[Json]

    def find(self, job: str) -> Json | None:
        return next((tool for tool in self.tools if tool["name"].lower() in NAMES[job]), None)

    def require(self, job: str) -> Json:
        tool = self.find(job)
        if not tool:
            raise Stuck(f"I have no tool that {job}.")
        return tool

    def can(self, job: str) -> bool:
        """Whether there is a tool for the job, or a shell that can stand in for one."""
        through_shell = job in ("reads files", "lists files", "searches files")
        return bool(self.find(job) or (through_shell and self.find("runs commands")))

    def takes(self, job: str, parameter: str) -> bool:
        return parameter in parameters(self.find(job) or {})

    def call(self, job: str, **arguments: object) -> Call:
        """A call in the tool's own terms. Arguments that it does not take are left out."""
        tool = self.require(job)
        return Call(tool["name"], _fitted(arguments, parameters(tool)))

    def shell(self, command: str, timeout_ms: int | None = None) -> Call:
        schema = parameters(self.find("runs commands") or {})
        if schema.get("command", {}).get("type") == "array":
            return self.call("runs commands", command=["bash", "-lc", command])
        in_seconds = re.search(r"\bseconds", str(schema.get("timeout")))
        timeout = timeout_ms // 1000 if timeout_ms and in_seconds else timeout_ms
        return self.call("runs commands", command=command, timeout=timeout)

    def edit(self, path: str, old: str, new: str, everywhere: bool = False) -> Call:
        change = {"old_string": old, "new_string": new}
        nested = parameters(self.find("edits files") or {}).get("edits", {}).get("items", {})
        edits = [_fitted(change, nested["properties"])] if "properties" in nested else None
        return self.call("edits files", file_path=path, **change, edits=edits, replace_all=everywhere or None)

    def or_shell(self, job: str, command: str, **arguments: object) -> Call:
        if self.find(job) or not self.find("runs commands"):
            return self.call(job, **arguments)
        return self.shell(command)

    def reading(self, path: str, offset: int | None = None) -> Call:
        return self.or_shell("reads files", f"cat {shell_word(path)}", file_path=path, offset=offset)

    def listing(self, folder: str, pattern: str) -> Call:
        name = shlex.quote(pattern.rpartition("/")[2])
        command = f"find {shell_word(folder)} -type f -name {name} -not -path '*/.*'"
        if folder != "." and not self.takes("lists files", "path"):
            pattern = f"{folder.rstrip('/')}/{pattern}"
        return self.or_shell("lists files", command, pattern=pattern, path=None if folder == "." else folder)

    def searching(self, text: str, folder: str, any_case: bool = False) -> Call:
        flags = "-rnHIFi" if any_case else "-rnHIF"
        command = f"grep {flags} -e {shlex.quote(text)} {shell_word(folder)}"
        pattern = re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)
        path = None if folder == "." else folder
        if any_case:
            pattern = f"(?i){pattern}"
        if path and self.find("searches files") and not self.takes("searches files", "path"):
            raise Stuck(f"I have no tool that searches only {folder}.")
        return self.or_shell("searches files", command, pattern=pattern, path=path, output_mode="content")

    def read(self, path: str, say: str = "") -> Procedure[str]:
        """A file's whole text, without line numbers, fetched page by page if need be."""
        first_page = yield from do(self.reading(path), f"read {path}", say)
        return (yield from self.read_on(path, first_page, say))

    def read_on(self, path: str, output: str, say: str = "") -> Procedure[str]:
        """The same, when the first page has been fetched."""
        lines: list[str] = []
        for _ in range(MAX_PAGES):
            page, more = file_lines(output)
            lines += page
            if not more:
                return "\n".join(lines)
            if not (page and self.takes("reads files", "offset")):
                break
            output = yield from do(self.reading(path, len(lines) + 1), f"read {path}", say)
        raise Stuck(f"I could not read all of {path}: it is too long.")

    def search(self, text: str, folder: str, any_case: bool = False) -> Procedure[str]:
        what = f"search {'the project' if folder == '.' else folder} for `{text}`"
        [result] = yield Step(f"I'll {what}.", (self.searching(text, folder, any_case),))
        result = unwrapped(result)
        if not EXIT_CODE.sub("", result.text).strip():
            return ""  # grep reports finding nothing as a failure
        return checked(result, what)


def _fitted(arguments: dict[str, object] | dict[str, str], schema: Json) -> Json:
    fitted: Json = {}
    for ours, value in arguments.items():
        names = [name for name in (ours, *ALIASES.get(ours, ())) if name in schema]
        if names and value is not None:
            fitted[names[0]] = value
    return fitted


def shell_word(path: str) -> str:
    return shlex.quote("./" + path if path.startswith("-") else path)


def do(call: Call, what: str, say: str = "") -> Procedure[str]:
    """Make one call and return its output. `what` completes both "I'll …" and "I could not …"."""
    [result] = yield Step(say or f"I'll {what}.", (call,))
    return checked(unwrapped(result), what)


def checked(result: Result, what: str) -> str:
    if result.cleared:
        raise Stuck(f"I tried to {what}, but the result is no longer in my context.")
    if result.failed:
        raise Stuck(f"I could not {what}:\n{quotation(result.text)}")
    return result.text


def unwrapped(result: Result) -> Result:
    """Some shell tools put a header with the exit code above the output, and never flag an error."""
    header, found, output = result.text.partition("\nOutput:\n")
    code = EXIT_CODE.search(header)
    if found and code and "Wall time" in header:
        if code[1] == "0":
            return Result(output)
        return Result(f"{output}\nExit code {code[1]}", failed=True)
    last_line = result.text.rstrip().rpartition("\n")[2]
    code = EXIT_CODE.match(last_line)
    return Result(result.text, result.failed or bool(code and code[1] != "0"))


def file_lines(output: str) -> tuple[list[str], bool]:
    """The lines in a read's result, up to the first gap, and whether there are more."""
    lines = output.rstrip("\n").split("\n")
    if EMPTY.fullmatch(output.strip()):
        return [], False
    if re.match(r" *\d+[\t→]", output):
        numbered = list(takewhile(NUMBERED.match, lines))
        rest = [line for line in lines[len(numbered) :] if line]
        if len(rest) > 1:  # the middle was cut out, perhaps in mid-line
            numbered.pop()
        return [NUMBERED.sub("", line, count=1) for line in numbered], bool(rest)
    if NOTICE.fullmatch(lines[-1]) and "offset=" in lines[-1]:
        return "\n".join(lines[:-1]).removesuffix("\n").split("\n"), True
    return lines, False


def listed_paths(output: str) -> tuple[list[str], bool]:
    """The paths in a listing, and whether the tool said that there are more."""
    lines = [line for line in output.splitlines() if line.strip()]
    remarks = [line for line in lines if re.match(r"\[.*\]$|\(.*\)$|No (files|match)|Found \d", line)]
    more = any(re.search(r"more|truncated|offset|showing|not shown", remark, re.I) for remark in remarks)
    return [with_slashes(line).removeprefix("./") for line in lines if line not in remarks], more


def with_slashes(line: str) -> str:
    """On Windows, ripgrep lists `.\\tally\\split.py`. What follows a line number is text, and stays."""
    path, *rest = re.split(r"(?=:\d+:)", line, maxsplit=1)
    return "".join([path.replace("\\", "/"), *rest])


def matching_paths(output: str) -> list[str]:
    """The files in a search's result, whether it shows their lines or only their names."""
    lines, _ = listed_paths(output)
    return sorted({re.split(r":\d+:", line)[0] for line in lines})
