"""Make one archive from which the course runs with no network: the code, the built book and the wheels."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from itertools import product
from pathlib import Path

from course.bootstrap import requirements
from course.chapters import ROOT

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
LINUX = ("manylinux2014", *(f"manylinux_2_{glibc}" for glibc in range(5, 29)))
PLATFORMS = {  # uv's name for it, and the wheel tags that run there
    "linux": ("x86_64-manylinux_2_28", [f"{tag}_x86_64" for tag in LINUX]),
    "linux-arm": ("aarch64-manylinux_2_28", [f"{tag}_aarch64" for tag in LINUX]),
    "mac": ("aarch64-apple-darwin", ["macosx_13_0_arm64"]),
    "mac-intel": ("x86_64-apple-darwin", ["macosx_13_0_x86_64"]),
    "windows": ("x86_64-pc-windows-msvc", ["win_amd64"]),
}
ONLY_WHEELS = "--only-binary=:all:"
LEFT_OUT = re.compile(r"(work|wheels|site|\.venv)/.*|(.*/)?\.env(\.(?!example$)[^/]*)?")  # even if tracked


def tracked(root: Path) -> list[str]:
    try:
        listing = subprocess.run(["git", "ls-files", "-z"], cwd=root, capture_output=True).stdout
    except FileNotFoundError:
        listing = b""
    names = os.fsdecode(listing).split("\0")
    if "run.py" not in names:
        raise ValueError("Run this in a git clone: only git can tell the course's files from your own.")
    files = [name for name in names if (root / name).is_file() and not (root / name).is_symlink()]
    return [name for name in files if not LEFT_OUT.fullmatch(name)]


def build_site(folder: Path) -> None:
    from course.book.site import mkdocs
    from course.browser.build import fetched

    fetched()  # the book would build without its Run buttons, but a room with no network needs them most
    if mkdocs("build", "--strict", "--site-dir", str(folder)):
        raise ValueError("The book did not build; the reason is above.")


def run_for(platform: str, python: str, argv: list[str], given: str = "") -> str:
    command = [sys.executable, "-m", *argv, "--python-version", python]
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, errors="replace")
    if done.returncode:
        raise ValueError(f"Could not get wheels for {platform}, Python {python}; the reason is above.")
    return done.stdout


def resolve(packages: list[str], platform: str, python: str, *options: str) -> list[str]:
    """Every package that these need there, each as `name==version`."""
    target, _ = PLATFORMS[platform]
    argv = ["uv", "pip", "compile", "-", "--python", sys.executable, "--python-platform", target]
    listing = run_for(platform, python, [*argv, "--color=never", *options], "\n".join(packages))
    return re.findall(r"(?m)^[\w.-]+==\S+", listing)


def fetch_wheels(folder: Path, packages: list[str], platform: str, python: str) -> None:
    """pip judges markers such as `sys_platform == "win32"` by this machine, so uv chooses and pip fetches."""
    print(f"Fetching wheels for {platform}, Python {python}.")
    pins = resolve(packages, platform, python, ONLY_WHEELS)
    _, tags = PLATFORMS[platform]
    options = ["--no-deps", "--dest", str(folder), ONLY_WHEELS, *(f"--platform={tag}" for tag in tags)]
    run_for(platform, python, ["pip", "download", *options, *pins])


def pack(archive: Path, files: dict[str, Path]) -> None:
    partial = archive.with_name(archive.name + ".part")  # so that a failure spares the last good one
    try:
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as packed:
            for name, path in sorted(files.items()):
                packed.write(path, f"minicoder/{name}", zipfile.ZIP_STORED if path.suffix == ".whl" else None)
        partial.replace(archive)
    finally:
        partial.unlink(missing_ok=True)


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("run.py bundle", description=__doc__)
    add, default = parser.add_argument, "default: %(default)s"
    add("--platform", nargs="+", choices=PLATFORMS, default=["linux", "mac", "windows"], help=default)
    add("--python", nargs="+", default=PYTHONS, metavar="3.N", help=default)
    add("--extra", nargs="+", default=[], metavar="NAME", help="extras of pyproject.toml to include")
    add("--output", type=Path, default=ROOT / "dist" / "minicoder-workshop.zip", help=default)
    options = parser.parse_args(arguments)
    if not all(re.fullmatch(r"3\.(1[1-9]|[2-9]\d)", each) for each in options.python):
        parser.error("--python takes versions from 3.11 up, such as 3.12")
    for name in options.extra:
        if not requirements([f"[{name}]"]):
            parser.error(f"pyproject.toml has no extra named {name}")
    if options.output.suffix != ".zip":
        parser.error("--output takes a file name that ends in .zip")
    return options


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    files = {name: ROOT / name for name in tracked(ROOT)}
    packages = requirements(["*", *(f"[{name}]" for name in options.extra)])
    try:
        options.output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=options.output.parent) as scratch:
            made = Path(scratch).resolve()
            build_site(made / "site")
            for platform, python in product(options.platform, options.python):
                fetch_wheels(made / "wheels", packages, platform, python)
            files |= {path.relative_to(made).as_posix(): path for path in made.rglob("*") if path.is_file()}
            pack(options.output, files)
    except OSError as error:
        raise ValueError(f"Could not write {options.output}: {error}") from error
    print(f"Wrote {options.output} ({options.output.stat().st_size / 1e6:.0f} MB).")
    return 0
