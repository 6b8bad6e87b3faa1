"""Install release_skill.md in a scratch project, send one line, and show what the model was told."""

import asyncio
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from minicoder.chat import open_chat
from minicoder.messages import text_of
from minicoder.options import Options
from minicoder.printer import Printer

HERE = Path(__file__).parent


def make_project(root: Path) -> None:
    shutil.copytree(HERE.parent / "course" / "sample", root)
    folder = root / ".claude" / "commands"
    folder.mkdir(parents=True)
    shutil.copy(HERE / "release_skill.md", folder / "release.md")


def show_skills_layer(system: str) -> None:
    for layer in system.split("\n\n"):
        if layer.startswith("# Skills"):
            print(f"In the system prompt:\n{layer}\n")


async def main(line: str, root: Path) -> None:
    printer = Printer()
    async with open_chat(Options(root=root, mock=True, allowed_tools=["Edit"])) as chat:
        show_skills_layer(chat.conversation.transcript.system)
        events = [event async for event in chat.send(line)]
        messages = chat.conversation.history.messages
        if messages:
            print(f"In the first message:\n{text_of(messages[0]['content'])}\n")
        for event in events:
            printer.show(event)


if len(sys.argv) != 2:
    sys.exit('Give one line to send, such as "/release 1.2".')

with TemporaryDirectory(prefix="minicoder-") as scratch:
    # Your own skills and settings stay out of this run, and it stores nothing among your conversations.
    os.environ["CLAUDE_CONFIG_DIR"] = str(Path(scratch, "config"))
    os.environ["MINICODER_HOME"] = str(Path(scratch, "state"))
    project = Path(scratch, "tally")
    make_project(project)
    asyncio.run(main(sys.argv[1], project))
