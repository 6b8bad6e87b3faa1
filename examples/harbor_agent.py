"""Minicoder as an agent for Harbor. docs/reference/editors.md says how to run it."""

import shlex
from pathlib import Path
from typing import Any

from harbor.agents.installed.acp import AcpAgent, AcpOptions
from harbor.environments.base import BaseEnvironment

WHEELS = Path(__file__).parents[1] / "dist"
VENV = "/opt/minicoder"
# The container is the fence, and nobody is there to answer a question.
FLAGS = ["--acp", "--permission-mode", "bypassPermissions", "--disallowedTools", "AskUserQuestion"]
# Harbor 0.26 installs the latest for its runner, which imports names that 1.x no longer has.
RUNNER_NEEDS = "agent-client-protocol==0.12.1"


class Options(AcpOptions):  # type: ignore[misc]  # Harbor is not installed where we check types
    flags: str = ""  # more of Minicoder's own


class Minicoder(AcpAgent):  # type: ignore[misc]
    options_model = Options

    def __init__(self, *args: Any, flags: str = "", **kwargs: Any) -> None:
        wheels = list(WHEELS.glob("minicoder-*.whl"))
        if len(wheels) != 1:
            raise ValueError(f"{WHEELS} must hold one wheel. Build it with: pip wheel --no-deps -w dist .")
        self.wheel = wheels[0]
        command = {"cmd": f"{VENV}/bin/minicoder", "args": [*FLAGS, *shlex.split(flags)]}
        kwargs["registry_entry"] = {
            "id": "minicoder",
            "name": "Minicoder",
            "version": self.wheel.name.split("-")[1],
            "description": "A coding agent.",
            "distribution": {"local": command},
        }
        super().__init__(*args, **kwargs)

    async def install(self, environment: BaseEnvironment) -> None:
        await super().install(environment)  # uv, a Python, and Harbor's runner
        wheel = f"/installed-agent/{self.wheel.name}"
        await environment.upload_file(self.wheel, wheel)
        uv = f"{self._UV_INSTALL_DIR}/uv"
        python = f"{self._RUNNER_VENV_PATH}/bin/python"
        steps = [
            f"{uv} pip install --python {python} {RUNNER_NEEDS}",
            f"{uv} venv --python {python} {VENV}",
            f"{uv} pip install --python {VENV}/bin/python {shlex.quote(wheel)}",
            f"chmod -R a+rX {VENV} {self._RUNNER_VENV_PATH}",
        ]
        await self.exec_as_root(environment, command=" && ".join(steps))
