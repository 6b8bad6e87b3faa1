"""Confine a whole agent with bubblewrap, so that it need not be ours, or have a sandbox of its own."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from course.chapters import ROOT
from course.evals.desk import Desk
from course.live import env_files
from minicoder.full.permissions.sandbox import BLANKED, EMPTIED, FRESH, ISOLATE, existing

DOOR = Path(__file__).with_name("door.py")
PORT = 8765  # each sandbox has its own network, so they can all use the same one


@dataclass(frozen=True)
class Sandbox:
    walls: list[str]  # bwrap, and the options that are the same for every try

    def around(self, command: Sequence[str], desk: Desk) -> list[str]:
        argv = [*self.walls, "--tmpfs", str(desk.folder.parent)]  # the other desks are there
        argv += ["--ro-bind", str(desk.folder), str(desk.folder)]
        for folder in (desk.project, desk.home):
            argv += ["--bind", str(folder), str(folder)]
        return [*argv, "--chdir", str(desk.project), "--", *command]

    def with_door(self, command: Sequence[str], desk: Desk) -> list[str]:
        return self.around([sys.executable, "-I", "-S", str(DOOR), str(desk.door), str(PORT), *command], desk)


def open_door(desk: Desk) -> socket.socket:
    door = socket.create_server(str(desk.door), family=socket.AF_UNIX)
    door.settimeout(0.1)
    return door


def listener_from(door: socket.socket) -> socket.socket | None:
    """The socket that door.py listens on, or None if it has not called yet."""
    try:
        caller, _ = door.accept()
    except TimeoutError:
        return None
    with caller:
        _, descriptors, _, _ = socket.recv_fds(caller, 1, 1)
    if not descriptors:
        return None
    os.set_inheritable(descriptors[0], False)
    return socket.socket(fileno=descriptors[0])


def our_programs() -> list[Path]:
    names = [str(ROOT), sys.prefix, sys.base_prefix, *sys.path, *os.get_exec_path()]
    return [Path(name) for name in names if os.path.isabs(name)]


def make_sandbox(needed: Sequence[Path], hidden: Sequence[Path]) -> Sandbox:
    """Raises ValueError if there can be none here."""
    bwrap = shutil.which("bwrap")
    if not bwrap:
        raise ValueError("The sandbox needs bubblewrap (bwrap), which runs on Linux only. It was not found.")
    walls = [bwrap, *ISOLATE, *FRESH]
    # The home folder is where keys are kept, and the others hold sockets.
    emptied = [Path(name) for name in existing(["/tmp", "/var/tmp", "/run", "~"]) if name != "/"]
    for folder in sorted(emptied):
        walls += ["--tmpfs", str(folder)]
    wanted = [*our_programs(), *needed]
    shown: set[Path] = set()
    for path in sorted({*wanted, *(path.resolve() for path in wanted)}):
        is_covered = path not in emptied and not set(emptied).isdisjoint(path.parents)
        if is_covered and shown.isdisjoint(path.parents):
            walls += ["--ro-bind-try", str(path.resolve()), str(path)]
            shown.add(path)
    private = [name for name in EMPTIED if name.startswith("~")]
    dotenvs = [path / ".env" for path in needed if (path / ".env").is_file()] + env_files()
    for name in existing([*private, *BLANKED, *map(str, [*dotenvs, *hidden])]):
        walls += ["--tmpfs", name] if os.path.isdir(name) else ["--ro-bind", os.devnull, name]
    sandbox = Sandbox(walls)
    try_out(sandbox)
    return sandbox


def try_out(sandbox: Sandbox) -> None:
    with tempfile.TemporaryDirectory(prefix="minicoder-eval-") as scratch:
        desk = Desk(Path(scratch).resolve() / "1")
        desk.project.mkdir(parents=True)
        desk.home.mkdir()
        argv = sandbox.around([sys.executable, "-I", "-S", "-c", ""], desk)
        done = subprocess.run(argv, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise ValueError(f"The sandbox cannot start here. {done.stderr.strip()}")
