"""Write the prompt in the user's own editor."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document

from minicoder.full.common.encoding import decode
from minicoder.full.common.process import find_program

USUAL_EDITORS = ("editor", "nano", "pico", "vi", "emacs", "notepad")


def find_editor(root: Path) -> list[str]:
    for command in (os.environ.get("VISUAL", ""), os.environ.get("EDITOR", ""), *USUAL_EDITORS):
        if sys.platform == "win32":
            command = command.replace("\\", "\\\\")  # there it parts folders, and escapes nothing
        words = shlex.split(command)
        if not words:
            continue
        program = words[0] if os.path.isabs(words[0]) else find_program(words[0], root)
        if program and os.path.isfile(program):
            return [program, *words[1:]]
    raise ValueError("No editor was found. Name one in VISUAL or EDITOR.")


async def edit_draft(draft: Buffer, root: Path) -> None:
    """The draft stays as it was if the editor fails."""
    editor = find_editor(root)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "prompt.md")
        path.write_text(draft.text, "utf-8", errors="replace")
        code = await run_in_terminal(lambda: subprocess.call([*editor, str(path)]), in_executor=True)
        if code == 0:
            words = decode(path.read_bytes(), "replace")
            draft.document = Document(words.replace("\r\n", "\n").removesuffix("\n"))
