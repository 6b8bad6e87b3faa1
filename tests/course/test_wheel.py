"""The built wheel, installed outside the checkout."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from course.chapters import ROOT


def test_both_commands_work_from_a_wheel(tmp_path, root):
    def run(*command, cwd=root):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        env["PATH"] += os.pathsep + sysconfig.get_path("scripts")  # ripgrep is borrowed too
        done = subprocess.run(command, cwd=cwd, env=env, input="", capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    venv = tmp_path / "venv"
    paths = sysconfig.get_paths("venv", vars={"base": venv, "platbase": venv})
    scripts = Path(paths["scripts"])
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        venv,
        "install",
        "--no-deps",
        "--no-index",
        "--no-compile",
    ]
    run(*pip, *tmp_path.glob("*.whl"))
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))  # the dependencies
    (root / "a.txt").write_text("marker")

    assert "marker" in run(scripts / "minicoder", "--mock", "-p", "Read a.txt")
    assert run(scripts / "minicoder", "--version").startswith("0.")
    assert "ok    CHANGELOG.md has a new line" in run(scripts / "minicoder-course", "3")
    grade = [scripts / "minicoder-course", "grade", "1", "--", "python", ROOT / "steps/01_loop/main.py"]
    assert "Stage 1 is passed" in run(*grade)
    assert "minicoder-course check 2" in run(scripts / "minicoder-course", "exercise", "2")
