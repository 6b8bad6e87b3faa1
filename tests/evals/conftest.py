import json
import sys
from pathlib import Path

import pytest

from course.evals import cli, sandbox
from course.evals.results import load_results

AGENT = [sys.executable, "-S", str(Path(__file__).with_name("agent.py"))]


@pytest.fixture
def bench(tmp_path, monkeypatch, capsys):
    """Makes tasks, and runs the command on them in this process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "stop_as_for_ctrl_c", lambda: None)
    monkeypatch.setattr("course.live.ROOT", tmp_path)  # not the checkout's own .env

    class Bench:
        out = tmp_path / "out"
        tasks = tmp_path / "my tasks"

        def task(self, name, prompt="pass", check="assert read('a.txt') == 'new'", **card):
            folder = self.tasks / name
            (folder / "project").mkdir(parents=True, exist_ok=True)
            (folder / "project" / "a.txt").write_text("old")
            (folder / "check.py").write_text(check)
            lines = [f"{key} = {json.dumps(value)}\n" for key, value in {"prompt": prompt, **card}.items()]
            (folder / "task.toml").write_text("".join(lines))
            return folder

        def command(self, *words):
            code = cli.main([str(word) for word in words])
            self.printed = capsys.readouterr().out
            return code

        def run(self, *options, agent=AGENT):
            return self.command("--tasks", self.tasks, "--out", self.out, *options, "--", *agent)

        def results(self):
            return {(each.task, each.number): each for each in load_results(self.out)}

    return Bench()


@pytest.fixture
def bubblewrap():
    try:
        sandbox.make_sandbox([], [])
    except ValueError as error:
        pytest.skip(str(error))
