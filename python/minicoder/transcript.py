"""Conversations on disk: one JSON record a line, only ever appended, so a crash spoils one."""

import hashlib
import json
import os
from pathlib import Path
from uuid import uuid4

from platformdirs import user_state_path

from minicoder.console import say
from minicoder.history import History, without_thinking
from minicoder.messages import Json


def private_folder(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # for its owner's eyes only
    return folder.absolute()


def state_folder() -> Path:
    return private_folder(Path(os.environ.get("MINICODER_HOME") or user_state_path("minicoder")))


def project_folder(root: Path) -> Path:
    name = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:16]
    return private_folder(state_folder() / "projects" / name)


def open_history(root: Path, resume: bool) -> History:
    """Each run writes a new file, so that two runs never write to the same one."""
    earlier = sorted(project_folder(root).glob("*.jsonl"), key=os.path.getmtime)
    path = project_folder(root) / f"{uuid4()}.jsonl"

    def record(change: Json) -> None:
        with path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(change) + "\n")

    history = History(record)
    if resume and not earlier:
        raise ValueError(f"No conversations in {root} to continue.")
    if resume:
        history.rewrite(without_thinking(replay(earlier[-1]).messages))
    return history


def replay(path: Path) -> History:
    history = History()
    for line in path.read_bytes().splitlines():
        try:
            match json.loads(line):
                case {"type": "add", "role": role, "content": content}:
                    history.add(role, content)
                case {"type": "rewrite", "messages": messages}:
                    history.rewrite(messages)
        except ValueError:
            say(f"Skipped a damaged line of {path}.")
    return history
