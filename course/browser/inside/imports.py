"""Which modules all processes share, and how the shared ones come to load quickly."""

import ast
import hashlib
import importlib.machinery
import marshal
import sys
import zipimport
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from course.chapters import COURSE, ROOT

LIBRARIES = ("/lib/", "<frozen", f"{COURSE}/", f"{ROOT}/mock_model/")
EDITABLE = (f"{COURSE}/sample/", f"{COURSE}/demos/")  # a demo reads files that the reader may change

shared_names: set[str] = set()


def is_library(path: str) -> bool:
    return path.startswith(LIBRARIES) and not path.startswith(EDITABLE)


def is_shared(name: str, module: ModuleType) -> bool:
    if name == "__main__":
        return False
    attributes = getattr(module, "__dict__", {})
    if attributes.get("__file__"):
        return is_library(attributes["__file__"])
    return all(is_library(f"{folder}/") for folder in attributes.get("__path__", ()))


def take_private_modules() -> dict[str, ModuleType]:
    """Remove the running program's own modules from `sys.modules`, and return them."""
    private = {}
    for name in sys.modules.keys() - shared_names:
        if is_shared(name, sys.modules[name]):
            shared_names.add(name)
        else:
            private[name] = sys.modules.pop(name)
    return private


def forget_folders() -> None:
    """Python remembers what each folder held, which is wrong once a file has been added."""
    for folder in list(sys.path_importer_cache):
        if not is_library(f"{folder}/"):
            del sys.path_importer_cache[folder]


def lazily(package: str, homes: dict[str, tuple[str, str]], starred: list[str]) -> Callable[[str], Any]:
    """A package's `__getattr__`, which imports each name when it is first wanted. See ../lazy.py."""

    def find(name: str) -> Any:
        if name in homes:
            home, original = homes[name]
            return getattr(import_module(home, package), original)
        if not name.startswith("__"):
            if find_spec(f"{package}.{name}"):
                return import_module(f"{package}.{name}")
            for home in starred:
                if hasattr(import_module(home, package), name):
                    return getattr(import_module(home, package), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find


class Bytecode:
    """Compiling is most of the wait at the start, so the worker keeps the result for the next page."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.known: dict[bytes, bytes] = marshal.loads(file.read_bytes()) if file.exists() else {}
        self.saved = len(self.known)

    def compiled(self, source: bytes | str | ast.Module, path: str) -> CodeType:
        if not isinstance(source, bytes):
            return compile(source, path, "exec", dont_inherit=True)
        key = hashlib.md5(path.encode() + source).digest()
        if key not in self.known:
            self.known[key] = marshal.dumps(compile(source, path, "exec", dont_inherit=True))
        code: CodeType = marshal.loads(self.known[key])
        return code

    def install(self) -> None:
        def from_file(loader: object, source: bytes, path: str, *_: object, **__: object) -> CodeType:
            return self.compiled(source, str(path))

        def from_zip(path: str, source: bytes, *_: object) -> CodeType:
            return self.compiled(source, path)

        sys.dont_write_bytecode = True
        importlib.machinery.SourceFileLoader.source_to_code = from_file  # type: ignore[assignment,method-assign]
        zipimport._compile_source = from_zip  # type: ignore[attr-defined]

    def save(self) -> bool:
        """Whether there was enough that is new to be worth it."""
        if len(self.known) < self.saved + 20:
            return False
        self.file.write_bytes(marshal.dumps(self.known))
        self.saved = len(self.known)
        return True
