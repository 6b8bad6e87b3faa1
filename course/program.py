"""How the learner starts the course, so that a command which we suggest can be pasted."""

import sys
from pathlib import Path


def program() -> str:
    if Path(sys.argv[0]).stem == "minicoder-course":
        return "minicoder-course"
    return "python run.py"
