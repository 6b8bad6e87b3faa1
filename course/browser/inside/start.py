"""The first Python that the worker runs."""

import gc
from importlib import import_module
from pathlib import Path

from course.browser.inside.imports import Bytecode


def start(bytecode_file: str) -> Bytecode:
    gc.set_threshold(100_000)  # importing an SDK makes many objects and no garbage
    bytecode = Bytecode(Path(bytecode_file))
    bytecode.install()
    import_module("course.browser.inside.replacements").install()  # only now, so that its bytecode is kept
    return bytecode
