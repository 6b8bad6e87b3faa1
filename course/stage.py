"""Put an agent, a scratch project and a model server together, and let the agent run."""

import json
import os
import secrets
import shutil
import signal
import site
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from course.chapters import COURSE, PACKAGE
from course.demo import SAMPLE, Demo, Outcome, Run
from mock_model.backend import Backend
from mock_model.mock import Mock

FULL = PACKAGE / "__main__.py"
SOCKS = ("socks://", "socks4://", "socks5://", "socks5h://")
NOT_INHERITED = (
    "ANTHROPIC_",
    "OPENAI_",
    "AWS_",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "CLAUDE_",
    "MINICODER_",
    "XDG_",
    "OTEL_",
    "PYTHONPATH",
    "PYTHONUNBUFFERED",
)


@dataclass(frozen=True)
class Live:
    backend: Backend
    model: str


def prepare(folder: Path, demo: Demo) -> tuple[Path, Path]:
    """The project and a home folder of its own. What is already there is kept."""
    project, home = folder.resolve() / "tally", folder.resolve() / "home"
    fresh = not project.exists()
    if fresh:
        shutil.copytree(SAMPLE, project, ignore=shutil.ignore_patterns("__pycache__"))
    for name, content in demo.files.items():
        if fresh or not (project / name).exists():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(content, "utf-8", newline="\n")
    home.mkdir(exist_ok=True)
    return project, home


def environment(home: Path, url: str, key: str) -> dict[str, str]:
    """The agent learns of one server, on loopback. Even with --live, the real key stays in this process."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)}
    # An SDK sets up every proxy, even one that it will not use, and needs another package for SOCKS.
    kept = {name: value for name, value in kept.items() if not value.startswith(SOCKS)}
    if not Path(kept.get("SSL_CERT_FILE", ".")).exists():  # an SDK would load it, even for plain HTTP
        del kept["SSL_CERT_FILE"]
    return kept | {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": key,
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_KEY": key,
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
        "HOME": str(home),
        "USERPROFILE": str(home),
        "MINICODER_HOME": str(home / "state"),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONIOENCODING": f"{sys.stdout.encoding}:replace",
    }


def arguments(script: Path, run: Run, live: bool) -> list[str]:
    source = (PACKAGE / "options.py" if script == FULL else script).read_text("utf-8")
    options = list(run.options)
    if run.answer is None and not live:  # the mock does only what the prompt says, so nobody need be asked
        options += [("--yes",), ("--allowedTools", "Edit", "Write", "Bash")]
    known = [word for option in options if f'"{option[0]}"' in source for word in option]
    if run.prompt is None:
        return known
    if script == FULL and not (live and sys.stdin.isatty()):
        return [run.prompt, "--print", "--verbose", *known]
    return [run.prompt, *known]


@contextmanager
def leaving_ctrl_c_to_the_agent() -> Iterator[None]:
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def perform(
    script: Path, demo: Demo, folder: Path, live: Live | None = None, extra: Sequence[str] = ()
) -> Outcome:
    project, home = prepare(folder, demo)
    mock, key, log = Mock(window=demo.window, pace=demo.pace), secrets.token_hex(16), home / "probe.jsonl"
    log.write_text("")
    codes, server = [], None
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as stack:
        env = environment(home, f"http://127.0.0.1:{listener.getsockname()[1]}", key)
        if live:
            env |= {"MINICODER_MODEL": live.model, "MINICODER_PROTOCOL": "messages"}
        stack.enter_context(leaving_ctrl_c_to_the_agent())
        for run in demo.runs:
            mock.faults = list(run.faults)
            if run.prompt is not None:
                print(f"\n> {run.prompt}", flush=True)
            attended = run.keyboard or live is not None
            answer = "" if attended or run.answer is None else run.answer
            probe = [str(COURSE / "probe.py"), str(log), run.interrupt, answer]
            argv = [sys.executable, "-u", *probe, str(script)]
            agent = subprocess.Popen(
                [*argv, *arguments(script, run, bool(live)), *extra],
                cwd=project,
                env=env,
                stdin=None if attended else subprocess.PIPE,
            )
            stack.callback(agent.kill)
            if server is None:  # only now, so that it loads while the agent does
                from mock_model.server import serve

                server = stack.enter_context(serve(live.backend if live else mock, sock=listener, key=key))
            agent.communicate()
            codes.append(agent.returncode)
    notes = [json.loads(line) for line in log.read_text("utf-8").splitlines()]
    return Outcome(project, home, codes, server.exchanges if server else [], notes)
