"""Changes to code that need no understanding of it: a new name, a docstring, a first line."""

import ast
import io
import keyword
import re
import tokenize

from mock_model.brain import code, editing, reading
from mock_model.brain.job import Job
from mock_model.brain.replay import Procedure, Stuck, attempt
from mock_model.brain.suspects import parsed
from mock_model.brain.toolbox import listed_paths, matching_paths
from mock_model.brain.wording import listed, unquoted

RESTATES = "It only restates the code: saying why takes a real model."


def rename(job: Job, name: str, new: str) -> Procedure[str]:
    """Rename a top-level function or class wherever Python code names it, or else nowhere."""
    old, new = code.bare(name), code.bare(new)
    refusal = f"I did not rename `{old}`"
    if not new.isidentifier() or keyword.iskeyword(new):
        raise Stuck(f"{refusal}: `{new}` cannot be a name in Python.")
    output = yield from job.tools.search(old, ".")
    if listed_paths(output)[1]:
        raise Stuck(f"{refusal}: the search did not show every use of it.")
    paths = matching_paths(output)
    sources = yield from code.read_all(job, [path for path in paths if path.endswith(".py")])
    homes = [path for path, source in sources.items() if old in _top_level_names(source)]
    if len(homes) != 1:
        raise Stuck(f"{refusal}: I found no single top-level Python function or class of that name.")
    module = homes[0].removesuffix(".py").rpartition("/")[2]
    renamed = {}
    for path, source in sources.items():
        if not re.search(rf"\b{old}\b", source):
            continue
        job.check_editable(path)
        if not parsed(source).body or _may_mean_another(source, old, module):
            raise Stuck(f"{refusal}: in {path} I cannot tell whether it always means the same thing.")
        if new in (token.string for token in _tokens(source)):
            raise Stuck(f"{refusal}: {path} already uses the name `{new}`.")
        renamed[path] = _with_name(source, old, new)
    done: list[str] = []
    for path, after in renamed.items():
        if after == sources[path]:
            continue
        stuck = yield from attempt(
            editing.rewrite(job, path, sources[path], after, f"rename `{old}` in {path}")
        )
        if stuck and done:
            raise Stuck(f"{stuck}\nThe renaming is half done: `{new}` is in {listed(done)} only.")
        if stuck:
            raise stuck
        done.append(path)
    job.changed(homes[0], f"Rename `{old}` to `{new}`.")
    report = f"Renamed `{old}` to `{new}` in {listed(done)}."
    prose = [path for path in paths if path not in sources or re.search(rf"\b{old}\b", renamed.get(path, ""))]
    return f"{report} I left the mentions outside code, in {listed(prose)}." if prose else report


def _top_level_names(source: str) -> list[str]:
    return [node.name for node in parsed(source).body if isinstance(node, code.Function | ast.ClassDef)]


def _may_mean_another(source: str, name: str, module: str) -> bool:
    """Whether the name is also a variable, a method or a module here, or is inside a string."""
    tree = parsed(source)
    docstrings = [node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)]
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=found, ctx=ast.Store()) if found == name:
                return True
            case ast.arg(arg=found) | ast.keyword(arg=found) if found == name:
                return True
            case ast.Attribute(attr=found) if found == name and not ast.unparse(node.value).endswith(module):
                return True
            case ast.FunctionDef(name=found) if found == name and node not in tree.body:
                return True
            case ast.Constant(value=str()) | ast.JoinedStr() if node not in docstrings:
                if re.search(rf"\b{name}\b", ast.unparse(node)):
                    return True
    return name == module


def _tokens(source: str) -> list[tokenize.TokenInfo]:
    return list(tokenize.generate_tokens(io.StringIO(source).readline))


def _with_name(source: str, old: str, new: str) -> str:
    lines = source.split("\n")
    for token in reversed(_tokens(source)):  # from the end, so that earlier columns stay true
        if token.type == tokenize.NAME and token.string == old:
            row, column = token.start
            line = lines[row - 1]
            lines[row - 1] = line[:column] + new + line[column + len(old) :]
    return "\n".join(lines)


def add_docstring(job: Job, name: str, text: str = "", path: str = "") -> Procedure[str]:
    found = yield from code.the_definition(job, code.bare(name), path)
    name, existing = found.node.name, ast.get_docstring(found.node)
    if existing is not None:
        return f"`{name}` already has a docstring, so I changed nothing: “{existing}”"
    words = unquoted(text) or _restated(found.node)
    after = _with_docstring(found.source, found.node, words)
    yield from editing.rewrite(job, found.path, found.source, after, f"add a docstring to `{name}`")
    job.changed(found.path, f"Add a docstring to `{name}`.")
    report = f"Added a docstring to `{name}` in {found.path}: “{words}”"
    return report if text else f"{report}\n{RESTATES}"


def add_docstrings(job: Job, path: str) -> Procedure[str]:
    path, source = yield from reading.open_file(job, path)
    lacking = [node for node in code.functions(source) if ast.get_docstring(node) is None]
    if not lacking:
        return f"I found no Python function without a docstring in {path}, so I changed nothing."
    after = source
    for node in reversed(lacking):  # from the end, so that earlier line numbers stay true
        after = _with_docstring(after, node, _restated(node))
    yield from editing.rewrite(job, path, source, after, f"add docstrings to {path}")
    job.changed(path, f"Add docstrings to {path}.")
    names = listed([f"`{node.name}`" for node in lacking])
    return f"Added a docstring to {names} in {path}. {RESTATES}"


def _restated(node: code.Function | ast.ClassDef) -> str:
    returns = [each.value for each in ast.walk(node) if isinstance(each, ast.Return)]
    if isinstance(node, ast.ClassDef) or len(returns) != 1 or returns[0] is None:
        raise Stuck(
            f"I cannot put `{node.name}` into words, so I added nothing. Give me the text in backticks."
        )
    taken = listed([f"`{argument.arg}`" for argument in node.args.args]) or "no arguments"
    return f"Take {taken}, and return `{ast.unparse(returns[0])}`."


def _with_docstring(source: str, node: code.Function | ast.ClassDef, words: str) -> str:
    lines = source.split("\n")
    first = node.body[0]
    row = min(each.lineno for each in [first, *getattr(first, "decorator_list", [])]) - 1
    indent = lines[row][: first.col_offset]
    if indent.strip():
        raise Stuck(f"`{node.name}` is written on one line, so I added no docstring.")
    escaped = words.replace("\\", "\\\\").replace('"', '\\"')
    lines.insert(row, f'{indent}"""{escaped}"""')
    return "\n".join(lines)


def prepend(job: Job, path: str, text: str, comment: str = "") -> Procedure[str]:
    path, source = yield from reading.open_file(job, path)
    line = unquoted(text)
    if comment and not path.endswith(".py"):
        raise Stuck(f"I only know how Python writes a comment, so I left {path} alone.")
    if comment and not line.startswith("#"):
        line = f"# {line}"
    lines = source.split("\n")
    lines.insert(1 if source.startswith("#!") else 0, line)
    yield from editing.rewrite(job, path, source, "\n".join(lines), f"add a line to the top of {path}")
    job.changed(path, f"Add `{line}` to {path}.")
    return f"Added `{line}` to the top of {path}."
