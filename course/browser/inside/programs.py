"""The programs that can be started: Python, and a shell with its commands. Any other is not found."""

import io
import json
import linecache
import os
import platform
import runpy
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import host

from course.browser.inside import imports
from course.browser.inside.kernel import kernel

Program = Callable[[list[str]], int]

LIBRARY_PATH = [folder for folder in sys.path if folder.startswith("/lib/")]
# Output is never buffered and bytecode never written, so -u and -B ask for nothing new.
HARMLESS_FLAGS = ("-u", "-B", "-s", "-q")
PLUMBING = (str(Path(__file__).parent), "<frozen runpy>")


def find(name: str) -> Program:
    programs = {"python": python, "python3": python, "bash": shell, "sh": shell, "rg": ripgrep}
    if Path(name).name not in programs:
        raise FileNotFoundError(2, "The browser has only python, bash and rg, and so cannot run", name)
    return programs[Path(name).name]


def python(arguments: list[str]) -> int:
    keyboard, screen, errors = kernel.process.files
    sys.stdin = io.TextIOWrapper(io.BufferedReader(keyboard), "utf-8")
    sys.stdout = io.TextIOWrapper(screen, "utf-8", "replace", write_through=True)
    sys.stderr = io.TextIOWrapper(errors, "utf-8", "backslashreplace", write_through=True)
    vars(sys).update(__stdin__=sys.stdin, __stdout__=sys.stdout, __stderr__=sys.stderr)
    sys.modules["__main__"] = ModuleType("__main__")
    imports.forget_folders()
    linecache.clearcache()
    code = exit_code_of(lambda: interpret(arguments))
    for callback in reversed(kernel.process.at_exit):
        exit_code_of(callback)
    return code


def exit_code_of(work: Callable[[], object]) -> int:
    try:
        work()
    except SystemExit as ending:
        if ending.code is None or isinstance(ending.code, int):
            return int(ending.code or 0)
        print(ending.code, file=sys.stderr)
        return 1
    except BaseException as error:
        stack = error.__traceback__
        while stack and stack.tb_frame.f_code.co_filename.startswith(PLUMBING):
            stack = stack.tb_next
        report = traceback.print_exception if sys.excepthook is sys.__excepthook__ else sys.excepthook
        report(type(error), error.with_traceback(stack), stack)
        return -signal.SIGINT if isinstance(error, KeyboardInterrupt) else 1
    return 0


def interpret(arguments: list[str]) -> None:
    flags = []
    while arguments and arguments[0] in (*HARMLESS_FLAGS, "-P"):
        flags.append(arguments.pop(0))
    extra = [folder for folder in os.environ.get("PYTHONPATH", "").split(":") if folder]
    sys.path = [*extra, *LIBRARY_PATH]

    def begin(folder: str, argv: list[str]) -> None:
        sys.argv = argv
        if "-P" not in flags:
            sys.path.insert(0, folder)

    scope = vars(sys.modules["__main__"])
    match arguments:
        case ["-V" | "--version", *_]:
            print(f"Python {platform.python_version()}")
        case ["-m", module, *rest]:
            begin(os.getcwd(), ["-m", *rest])
            runpy._run_module_as_main(module)  # type: ignore[attr-defined]
        case ["-c", source, *rest]:
            begin("", ["-c", *rest])
            exec(compile(source, "<string>", "exec"), scope)
        case [] | ["-", *_]:
            begin("", arguments or [""])
            exec(compile(sys.stdin.read(), "<stdin>", "exec"), scope)
        case [option, *_] if option.startswith("-"):
            sys.exit(f"python: the option {option} does not work in the browser.")
        case [script, *_]:
            path = Path(script).resolve()
            if not path.is_file():
                print(f"python: can't open file '{path}': No such file", file=sys.stderr)
                sys.exit(2)
            begin(str(path.parent), arguments)
            scope["__file__"] = str(path)
            exec(compile(path.read_bytes(), path, "exec"), scope)


def shell(arguments: list[str]) -> int:
    if arguments[:1] == ["-c"] and len(arguments) == 2:
        return in_shell(arguments[1], [])
    return in_shell("bash", arguments)


def ripgrep(arguments: list[str]) -> int:
    return python(["-P", str(Path(__file__).with_name("ripgrep.py")), *arguments])


def in_shell(line: str, arguments: list[str]) -> int:
    keyboard, screen, errors = kernel.process.files
    given = b"" if keyboard.isatty() else keyboard.read()
    job = host.shell(
        json.dumps(
            {
                "pid": kernel.process.pid,
                "line": line,
                "args": arguments,
                "cwd": os.getcwd(),
                "env": dict(os.environ),
                "stdin": given.decode(errors="replace"),
            }
        )
    )
    kernel.wait(lambda: job.done)
    screen.write(job.stdout.encode(errors="replace"))
    errors.write(job.stderr.encode(errors="replace"))
    return int(job.exitCode)
