"""Confine shell commands with bubblewrap. Rules judge what a command says; this limits what it can do."""

import os
from collections.abc import Sequence
from pathlib import Path

from minicoder.full.common import process

# No --die-with-parent, which would end a `server &` along with its shell. Everything inside ends when
# we, or the lifeline, kill the command's process group, for the sandbox's first process is in it.
ISOLATE = ["--unshare-all", "--cap-drop", "ALL", "--ro-bind", "/", "/"]
FRESH = ["--dev", "/dev", "--proc", "/proc"]
EMPTIED = ("/tmp", "/var/tmp", "/run", "~/.ssh", "~/.aws", "~/.gnupg", "~/.kube", "~/.docker", "~/.config/gh")
BLANKED = ("~/.netrc", "~/.git-credentials", "~/.npmrc", "~/.pypirc", "~/.claude/.credentials.json")
FROZEN = (".git/config", ".git/hooks", ".claude", ".mcp.json", ".vscode", ".envrc")


class NoBubblewrapError(ValueError):
    """It is not installed."""


async def sandbox(root: Path, writable: Sequence[Path] = (), frozen: Sequence[Path] = ()) -> list[str]:
    """The launcher to put before a shell. Raises ValueError rather than run anything unconfined."""
    bwrap = process.find_program("bwrap", root)
    if not bwrap:
        raise NoBubblewrapError(
            "The sandbox needs bubblewrap (bwrap), which runs on Linux only. It was not found."
        )
    folders = [folder.resolve() for folder in (root, *writable)]
    if any(Path.home().resolve().is_relative_to(folder) for folder in folders):
        raise ValueError("The sandbox cannot confine commands that may write to your whole home folder.")
    argv = [bwrap, *ISOLATE, *FRESH]
    for folder in existing(EMPTIED):  # /run and /tmp hold sockets, which a read-only mount would leave open
        argv += ["--tmpfs", folder]
    for file in existing(BLANKED):
        argv += ["--ro-bind", os.devnull, file]
    for path in folders:
        argv += ["--bind-try", str(path), str(path)]
    for path in folders:  # a mount point cannot be renamed and replaced
        repository = path / ".git"
        if repository.is_dir():
            argv += ["--bind", str(repository), str(repository)]
    read_only = []
    for path in folders:
        read_only += [path / name for name in FROZEN]
    for path in (*read_only, *frozen):
        argv += ["--ro-bind-try", str(path.resolve()), str(path.resolve())]
    output = process.Output(2000)
    if await process.run([*argv, "--", "true"], root, 10, output) != 0:
        raise ValueError(f"The sandbox cannot start here, so nothing was run. {str(output).strip()}")
    return argv


def existing(names: Sequence[str]) -> list[str]:
    paths = [os.path.realpath(os.path.expanduser(name)) for name in names]
    return [path for path in paths if os.path.exists(path)]
