"""The plainest kind of hook: a program that gets JSON on stdin, and answers by its exit code and output."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from minicoder.full.common import process
from minicoder.full.hooks.dispatch import Runner
from minicoder.full.hooks.outcome import Outcome, parse
from minicoder.full.hooks.section import Action
from minicoder.messages import Json

MAX_OUTPUT_BYTES = 16_000_000  # an answer may hold a whole rewritten file
# Left to itself, PowerShell turns a program's exit code 2 into 1, which blocks nothing.
KEEP_EXIT_CODE = "if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 } }"


def command_line(action: Action, folder: Path, shell: Sequence[str]) -> list[str]:
    if action.args is not None:  # no shell, so nobody else would fill this in or find the program
        words = [action.command, *action.args]
        program, *arguments = [word.replace("${CLAUDE_PROJECT_DIR}", str(folder)) for word in words]
        return [process.locate(program, folder, os.environ.get("PATH", os.defpath)), *arguments]
    if PureWindowsPath(shell[0]).stem.lower() in ("powershell", "pwsh"):
        return [*shell, f"$CLAUDE_PROJECT_DIR = $env:CLAUDE_PROJECT_DIR\n{action.command}\n{KEEP_EXIT_CODE}"]
    return [*shell, action.command]


def command_runner(root: Path, shell: Sequence[str]) -> Runner:
    async def run(action: Action, payload: Json) -> Outcome:
        folder = action.folder or root
        argv = command_line(action, folder, shell)
        env = {
            "CLAUDE_PROJECT_DIR": str(folder),
            "NoDefaultCurrentDirectoryInExePath": "1",  # or a Windows .cmd file looks there for its programs
        }
        stdin = json.dumps(payload, ensure_ascii=False).encode(errors="replace") + b"\n"
        stdout = process.Output(MAX_OUTPUT_BYTES)
        stderr = process.Output(MAX_OUTPUT_BYTES)
        code = await process.run(argv, folder, None, stdout, stderr, stdin, env)
        event = payload["hook_event_name"]
        if code == 0:
            return parse(str(stdout), event)

        # A failed program's JSON still counts, but its chatter is not for the model.
        outcome = Outcome()
        if str(stdout).lstrip().startswith("{"):
            outcome = parse(str(stdout), event)
        complaint = str(stderr).strip()
        if code == 2 and event != "PermissionRequest":
            return replace(outcome, block=outcome.block or complaint or "It exited with code 2.")
        failure = f"The {event} hook `{action.name()}` exited with code {code}. {complaint}"
        return replace(outcome, message=f"{outcome.message}\n{failure}".strip())

    return run
