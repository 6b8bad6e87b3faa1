"""Programs that the graded agent is told to start. They need only the standard library."""

import sys
from pathlib import Path


def command_for(program: str, *arguments: str) -> list[str]:
    script = Path(__file__).with_name(program)
    return [Path(sys.executable).as_posix(), "-I", "-S", script.as_posix(), *arguments]
