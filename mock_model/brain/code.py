"""Questions about Python code. The brain parses what its tools fetch, and reports what is there."""

import ast
import shlex
import sys
from dataclasses import dataclass

from mock_model.brain import investigate, reading
from mock_model.brain.job import Job
from mock_model.brain.replay import Procedure, Stuck, together
from mock_model.brain.suspects import is_test, parsed
from mock_model.brain.toolbox import do, listed_paths, matching_paths
from mock_model.brain.wording import counted, listed, quotation, unquoted

MAX_FILES = 30

Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Definition:
    path: str
    source: str  # of the whole file
    node: Function | ast.ClassDef

    @property
    def place(self) -> str:
        return f"{self.path}:{self.node.lineno}"


def bare(name: str) -> str:
    return unquoted(name).removesuffix("()")


def functions(source: str) -> list[Function]:
    found = [node for node in ast.walk(parsed(source)) if isinstance(node, Function)]
    return sorted(found, key=lambda node: node.lineno)


def read_all(job: Job, paths: list[str]) -> Procedure[dict[str, str]]:
    if len(paths) > MAX_FILES:
        raise Stuck(f"That would mean reading more than {MAX_FILES} files, so I stopped. Name one file.")
    texts = yield from together([job.tools.read(path) for path in paths])
    sources = {}
    for path, text in zip(paths, texts, strict=True):
        if isinstance(text, Stuck):
            raise text
        sources[path] = text
    return sources


def definitions(job: Job, name: str, path: str = "") -> Procedure[list[Definition]]:
    if path:
        sources = yield from _sources(job, path)
    else:
        paths = matching_paths((yield from job.tools.search(name, ".")))
        sources = yield from read_all(job, [each for each in paths if each.endswith(".py")])
    found = []
    for each, source in sources.items():
        for node in ast.walk(parsed(source)):
            if isinstance(node, Function | ast.ClassDef) and node.name == name:
                found.append(Definition(each, source, node))
    return found


def the_definition(job: Job, name: str, path: str = "") -> Procedure[Definition]:
    found = yield from definitions(job, name, path)
    if not found:
        raise Stuck(f"I found no Python function or class called `{name}`, so I did nothing with it.")
    if len(found) > 1:
        places = listed([each.place for each in found])
        raise Stuck(
            f"`{name}` is defined at {places}. I cannot tell which you mean, so I did nothing with it."
        )
    return found[0]


def explain(job: Job, name: str, path: str = "") -> Procedure[str]:
    name = bare(name)
    found = yield from definitions(job, name, path)
    if not found:
        mentions = yield from investigate.find_out(job, f"`{name}`")
        return f"I found no Python function or class called `{name}` in {path or 'the project'}.\n{mentions}"
    return "\n\n".join(map(_described, found))


def _described(definition: Definition) -> str:
    node = definition.node
    sentences = [f"`{node.name}` is defined at {definition.place}."]
    docstring = ast.get_docstring(node)
    if docstring:
        sentences.append(f"Its docstring says: “{docstring.splitlines()[0]}”")
    calls = [each.func for each in ast.walk(node) if isinstance(each, ast.Call)]
    called = [f"`{each.id}`" for each in calls if isinstance(each, ast.Name)]
    if called:
        sentences.append(f"It calls {listed(list(dict.fromkeys(called)))}.")
    lines = definition.source.split("\n")[node.lineno - 1 : node.end_lineno]
    return " ".join(sentences) + "\n" + quotation("\n".join(lines))


def explain_file(job: Job, path: str) -> Procedure[str]:
    path, source = yield from reading.open_file(job, path)
    names = [f"`{node.name}`" for node in functions(source)] if path.endswith(".py") else []
    if not names:
        return f"{path} says:\n{quotation(source)}" if source.strip() else f"{path} is empty."
    return f"{path} defines {listed(names)}:\n{quotation(source)}"


def list_functions(job: Job, path: str = "") -> Procedure[str]:
    sources = yield from _sources(job, path)
    lines = []
    for each, source in sources.items():
        lines += [
            f"- {each}:{node.lineno}: {node.name}({ast.unparse(node.args)})" for node in functions(source)
        ]
    return "\n".join(
        [f"I found {counted(len(lines), 'Python function')} in {path or 'the project'}.", *lines]
    )


def count_tests(job: Job) -> Procedure[str]:
    paths = yield from _python_files(job)
    sources = yield from read_all(job, [path for path in paths if is_test(path)])
    lines = []
    for path, source in sources.items():
        lines += [
            f"- {path}:{node.lineno}: {node.name}"
            for node in functions(source)
            if node.name.startswith("test")
        ]
    return "\n".join([f"I found {counted(len(lines), 'Python test')}.", *lines])


def count_lines(job: Job, path: str = "") -> Procedure[str]:
    sources = yield from _sources(job, path)
    counts = {each: len(source.split("\n")) if source else 0 for each, source in sources.items()}
    lines = [f"{each} has {counted(count, 'line')}." for each, count in counts.items()]
    if path:
        return lines[0]
    total = f"The Python files have {counted(sum(counts.values()), 'line')}, blank ones included."
    return "\n- ".join([total, *lines])


def longest_file(job: Job) -> Procedure[str]:
    sources = yield from _sources(job, "")
    if not sources:
        return "I found no Python files to compare."
    path = max(sources, key=lambda each: sources[each].count("\n"))
    length = counted(len(sources[path].split("\n")), "line")
    return f"No Python file is longer than {path}, which has {length}."


def list_imports(job: Job, path: str = "") -> Procedure[str]:
    sources = yield from _sources(job, path)
    modules: set[str] = set()
    for source in sources.values():
        for node in ast.walk(parsed(source)):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules.add(node.module)
    lines = []
    for module in sorted(modules):
        standard = module.partition(".")[0] in sys.stdlib_module_names
        lines.append(f"- {module} (standard library)" if standard else f"- {module}")
    return "\n".join(
        [f"The Python code in {path or 'the project'} imports {counted(len(lines), 'module')}.", *lines]
    )


def evaluate(job: Job, name: str, arguments: str) -> Procedure[str]:
    """Call one of the project's functions with literal arguments."""
    try:
        ast.literal_eval(f"[{arguments[1:-1]}]")
    except (ValueError, SyntaxError, TypeError) as error:
        raise Stuck(f"I did not call `{name}`: I can only pass it literal values.") from error
    definition = yield from the_definition(job, name)
    module = definition.path.removesuffix(".py").replace("/", ".")
    program = f"from {module} import {name}; print(repr({name}{arguments}))"
    output = yield from do(
        job.tools.shell(f"python -B -c {shlex.quote(program)}"), f"call `{name}{arguments}`"
    )
    return f"`{name}{arguments}` gave:\n{quotation(output)}"


def _sources(job: Job, path: str) -> Procedure[dict[str, str]]:
    """The named file, or else every Python file."""
    if path:
        path, source = yield from reading.open_file(job, path)
        return {path: source}
    paths = yield from _python_files(job)
    return (yield from read_all(job, paths))


def _python_files(job: Job) -> Procedure[list[str]]:
    paths, more = listed_paths((yield from do(job.tools.listing(".", "**/*.py"), "list the Python files")))
    if more:
        raise Stuck("There are too many Python files for me to read them all. Name one file.")
    return sorted(paths)
