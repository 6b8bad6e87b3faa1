"""The folder in which a reader types the book: is it fit to run, and where does it differ?"""

import ast
import difflib
import os
from collections.abc import Iterator
from pathlib import Path

from course.chapters import IN_CHECKOUT, ROOT, Chapter, source_paths
from course.diff import show_lines


def folder_of(given: str) -> Path:
    default = (ROOT if IN_CHECKOUT else Path.cwd()) / "work" / "mine"
    folder = Path(given).expanduser() if given else default
    if os.path.isdir(folder):
        return folder.resolve()
    if given:
        raise ValueError(f"{given!r} is not a folder. If it is a prompt, put it before --mine.")
    raise ValueError(f"There is no {folder} yet. Make that folder, and type chapter 1's main.py into it.")


def read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not saved as UTF-8. Save it again with that encoding.") from error


def parse(path: Path) -> ast.Module:
    try:
        return ast.parse(read(path))
    except SyntaxError as error:
        line = (error.text or "").rstrip()
        raise ValueError(f"{path}, line {error.lineno}, is not Python: {error.msg}\n{line}") from error


def imported(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        if isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def check_import(folder: Path, importer: Path, module: str) -> None:
    """Python would otherwise take what is missing from an installed Minicoder, and the demo could pass."""
    if module.partition(".")[0] != "minicoder":
        return
    path = folder.joinpath(*module.split("."))
    needed = path / "__init__.py" if path.is_dir() or module == "minicoder" else path.with_suffix(".py")
    for file in (needed, folder / "minicoder" / "__init__.py"):
        if not file.is_file():
            raise ValueError(f"{importer.name} imports {module}, but there is no {file}.")


def runnable(folder: Path, chapter: Chapter) -> Path:
    """The reader's main.py, once nothing is known to stop it from starting."""
    main = folder / "main.py"
    if not main.is_file():
        raise ValueError(f"There is no {main}. Chapter 1 starts that file.")
    for path in source_paths(folder):
        for module in imported(parse(path)):
            check_import(folder, path, module)
    missing = [name for name in chapter.sources() if not (folder / name).is_file()]
    if missing:
        print(f"Chapter {chapter.number} has files that you do not have yet: {', '.join(missing)}.")
    return main


def tidy(source: str) -> list[str]:
    """Without the white space that changes nothing: blank lines, and the ends of the others."""
    return [line.rstrip() for line in source.split("\n") if line.strip()]


def differences(folder: Path, chapter: Chapter) -> Iterator[str]:
    book = chapter.sources()
    for name, source in book.items():
        if (folder / name).is_file():
            yours = tidy(read(folder / name))
            yield from difflib.unified_diff(yours, tidy(source), f"yours/{name}", f"book/{name}", lineterm="")
        else:
            yield f"You have no {name}."
    for path in source_paths(folder):
        name = path.relative_to(folder).as_posix()
        if name not in book:
            yield f"Chapter {chapter.number} has no {name}."


def show_differences(folder: Path, chapter: Chapter) -> int:
    lines = list(differences(folder, chapter))
    if not lines:
        print(f"Your files are the same as chapter {chapter.number}'s.")
        return 0
    print("A line with - is only in your file, and a line with + only in the book's.\n")
    show_lines(lines)
    return 1
