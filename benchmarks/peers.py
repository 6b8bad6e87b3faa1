"""Race other people's agents, always where loopback is the only network. Nothing here installs them.

To race the four published ones, install them under a folder of your own, and pass it as `--peers DIR`:

    npm install --prefix DIR/node @anthropic-ai/claude-code @openai/codex @mariozechner/pi-coding-agent
    python -m venv DIR/v_mswe && DIR/v_mswe/bin/pip install mini-swe-agent

The COMMAND of `--agent NAME=COMMAND` is a shell line that runs an agent unattended, free to read files and
to run `echo` and `sleep`. It gets $PROMPT, the model's address as $URL and $ANTHROPIC_BASE_URL, a dummy
key and an empty $HOME.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from benchmarks.figures import Effort, Row, Unproven
from course.chapters import ROOT

MODEL = "claude-sonnet-4-6"  # a name that all of them know; the script answers to any


def published(folder: Path) -> dict[str, str]:
    """Native programs are started directly, so that no peer pays for its npm launcher."""

    def program(pattern: str) -> str:
        found = sorted(path for path in folder.resolve().glob(pattern) if path.is_file())
        if not found:
            raise ValueError(f"{folder} has no {pattern}. `python run.py bench --help` says what to install.")
        return shlex.quote(str(found[0]))

    return {
        "Claude Code": "export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1; "
        f"exec {program('node/node_modules/@anthropic-ai/claude-code-linux-*/claude')} "
        f'-p "$PROMPT" --model {MODEL} --allowedTools Read Bash',
        "Codex": f"exec {program('node/node_modules/@openai/codex-linux-*/**/codex')} exec "
        "--model scripted --sandbox danger-full-access --skip-git-repo-check -c analytics.enabled=false "
        "-c model_provider=race -c model_providers.race.name=race "
        '-c model_providers.race.base_url="$URL/v1" "$PROMPT"',
        "pi": "export PI_OFFLINE=1; mkdir -p ~/.pi/agent; "
        r'echo "{\"providers\": {\"anthropic\": {\"baseUrl\": \"$URL\"}}}" > ~/.pi/agent/models.json; '
        f'exec {program("node/node_modules/.bin/pi")} --provider anthropic --model {MODEL} -p "$PROMPT"',
        "mini-swe-agent": 'export ANTHROPIC_API_BASE="$URL" LITELLM_LOCAL_MODEL_COST_MAP=True '
        "MSWEA_CONFIGURED=1 MSWEA_COST_TRACKING=ignore_errors; "
        f'exec {program("v_mswe/bin/mini")} --yolo --cost-limit 0 --model anthropic/{MODEL} --task "$PROMPT"',
    }


def measure(effort: Effort, agents: Mapping[str, str]) -> list[Row]:
    if not (shutil.which("unshare") and shutil.which("ip")):
        raise ValueError("Other agents run only without a network, which takes Linux's `unshare` and `ip`.")
    unshare = ["unshare", "--net"]
    if os.geteuid() != 0:
        unshare.append("--map-root-user")
    done = subprocess.run(
        [*unshare, "sh", "-c", 'ip link set lo up && exec "$0" -m benchmarks.race', sys.executable],
        input=json.dumps([effort.runs, effort.scale, dict(agents)]),
        cwd=ROOT,
        env={"PATH": os.environ["PATH"]},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise Unproven(done.stderr.strip())
    rows: list[Row] = json.loads(done.stdout)
    return rows
