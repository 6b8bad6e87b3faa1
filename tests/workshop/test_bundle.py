"""With no network: the wheels come from a folder made here."""

import os
import shutil
import subprocess
import zipfile
from importlib.util import find_spec

import pytest

from course import bundle

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def write(path, text="x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@needs_git
def test_the_archive_has_tracked_files_the_site_and_wheels_and_nothing_private(root, monkeypatch):
    for name in ("run.py", "docs/a b.md", "gone.py", ".env", "steps/.env.local", "work/1.py", ".venv/x"):
        write(root / name)
    for command in ("init -q", "add -f ."):
        subprocess.run(["git", *command.split()], cwd=root, check=True)
    write(root / "untracked.txt")
    (root / "gone.py").unlink()
    monkeypatch.setattr(bundle, "ROOT", root)
    monkeypatch.setattr(bundle, "build_site", lambda folder: write(folder / "index.html"))
    monkeypatch.setattr(bundle, "fetch_wheels", lambda folder, _, *to: write(folder / f"{'-'.join(to)}.whl"))
    assert bundle.main(["--platform", "mac", "windows", "--python", "3.12"]) == 0
    [archive] = (root / "dist").iterdir()
    with zipfile.ZipFile(archive) as packed:
        names = {name.removeprefix("minicoder/") for name in packed.namelist()}
    wheels = {"wheels/mac-3.12.whl", "wheels/windows-3.12.whl"}
    assert names == {"run.py", "docs/a b.md", "site/index.html", *wheels}


def test_outside_a_clone_it_says_why_not(root):
    write(root / "run.py")
    with pytest.raises(ValueError, match="git clone"):
        bundle.tracked(root)


def wheel(folder, name, *needs):
    lines = ["Metadata-Version: 2.1", f"Name: {name}", "Version: 1", *(f"Requires-Dist: {n}" for n in needs)]
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as packed:
        packed.writestr(f"{name}-1.dist-info/METADATA", "\n".join(lines))
        packed.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")


@pytest.mark.skipif(not (find_spec("uv") and find_spec("pip")), reason="needs uv and pip")
def test_markers_are_judged_for_the_students_machine(tmp_path, monkeypatch):
    wheel(tmp_path, "app", "win; sys_platform == 'win32'", "unix; sys_platform != 'win32'")
    wheel(tmp_path, "win", "new; python_version >= '3.13'")
    wheel(tmp_path, "new")
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "uv.toml", 'no-index = true\noffline = true\nfind-links = ["."]')
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", tmp_path.as_uri())
    bundle.fetch_wheels(tmp_path / "out", ["app"], "windows", "3.13")
    assert {path.name.partition("-")[0] for path in (tmp_path / "out").iterdir()} == {"app", "win", "new"}
    with pytest.raises(ValueError, match=r"linux, Python 3\.11"):
        bundle.fetch_wheels(tmp_path / "out", ["app"], "linux", "3.11")
