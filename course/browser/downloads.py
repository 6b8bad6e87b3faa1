"""Fetch what pins.toml and wheels.txt name, from the registries that this machine is set to use."""

import base64
import hashlib
import io
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import urllib.request
import zipfile
from http.client import HTTPException
from pathlib import Path

from course.chapters import ROOT

NPM = "https://registry.npmjs.org"
WHEELS = Path(__file__).with_name("wheels.txt")
PYODIDE = ("--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14")


class Unreachable(ValueError):
    """The book can be built all the same, without its Run buttons."""


def npm_registry() -> str:
    for name in ("npm_config_registry", "NPM_CONFIG_REGISTRY"):
        if os.environ.get(name):
            return os.environ[name].rstrip("/")
    for file in (ROOT / ".npmrc", Path.home() / ".npmrc"):
        if file.is_file():
            settings = re.findall(r"""(?m)^\s*registry\s*=\s*["']?([^\s"']+)""", file.read_text("utf-8-sig"))
            if settings:
                return str(settings[-1]).rstrip("/")
    return NPM


def npm_package(name: str, version: str, integrity: str) -> dict[str, bytes]:
    """Its files."""
    url = f"{npm_registry()}/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            data = response.read()
    except (OSError, HTTPException) as error:
        raise Unreachable(f"Could not fetch {name} {version} from the npm registry: {error}") from error
    if f"sha512-{base64.b64encode(hashlib.sha512(data).digest()).decode()}" != integrity:
        raise ValueError(f"The npm registry's {name} {version} does not have the hash in pins.toml.")
    files = {}
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        for member in archive:
            content = archive.extractfile(member)
            if content is not None:
                files[member.name.partition("/")[2]] = content.read()
    return files


def wheels() -> dict[str, bytes]:
    """The files of them all, as they would lie in site-packages."""
    files = {}
    with tempfile.TemporaryDirectory() as folder:
        pip = [sys.executable, "-m", "pip", "download", "--disable-pip-version-check", "--retries", "2"]
        exactly = ["--no-deps", "--only-binary", ":all:", "--require-hashes", "-r", str(WHEELS), *PYODIDE]
        done = subprocess.run(
            [*pip, *exactly, "-d", folder], capture_output=True, text=True, errors="replace"
        )
        if done.returncode:
            problem = ValueError if "DO NOT MATCH THE HASHES" in done.stderr else Unreachable
            raise problem(f"pip could not fetch the browser's packages:\n{done.stderr[-1000:].strip()}")
        for wheel in sorted(Path(folder).iterdir()):
            with zipfile.ZipFile(wheel) as archive:
                for member in archive.infolist():
                    if not member.is_dir():
                        files[member.filename] = archive.read(member)
    return files
