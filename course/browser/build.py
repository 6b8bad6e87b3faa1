"""The files that the site needs for its Run buttons. What is fetched is kept in .browser_cache/."""

import gzip
import hashlib
import json
import re
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from course.browser import downloads
from course.browser.lazy import lazy_package
from course.chapters import ROOT

HERE = Path(__file__).parent
CACHE = ROOT / ".browser_cache"
RECIPE = ("pins.toml", "wheels.txt", "build.py", "downloads.py", "lazy.py")
SITE_PACKAGES = "lib/python3.14/site-packages"
LAZY = re.compile(r"anthropic/((types|resources)/(.*/)?)?__init__\.py")
IMPORT = re.compile(rb"""(\bfrom ?)["']([\w@:/.-]+)["']""")
COURSE_FILES = ("run.py", "pyproject.toml", "README.md", "LICENSE")
COURSE_FOLDERS = ("course", "mock_model", "python", "steps")
# By kind, so that a stray .env or an editor's backup is never published.
COURSE_KINDS = (".py", ".toml", ".md", ".csv", ".html", ".css", ".js", ".json", ".txt", ".typed")


def pack(files: dict[str, bytes]) -> bytes:
    """One line that lists the names and sizes, and then the contents. static/pack.js reads it."""
    index = json.dumps([[name, len(content)] for name, content in files.items()])
    return gzip.compress(b"".join([index.encode(), b"\n", *files.values()]), compresslevel=6, mtime=0)


def course_files() -> dict[str, bytes]:
    names = [Path(name) for name in COURSE_FILES]
    for folder in COURSE_FOLDERS:
        for path in sorted((ROOT / folder).rglob("*")):
            name = path.relative_to(ROOT)
            is_hidden = any(part.startswith(".") for part in name.parts)
            if path.suffix in COURSE_KINDS and path.is_file() and not is_hidden:
                names.append(name)
    return {name.as_posix(): (ROOT / name).read_bytes() for name in names}


def module_name(package: str) -> str:
    return package.removeprefix("@").replace("/", "-") + ".js"


def for_browser(source: bytes, pin: dict[str, Any], packages: list[str]) -> bytes:
    """A browser imports by address, not by a package's name."""

    def by_address(found: re.Match[bytes]) -> bytes:
        package = found[2].decode()
        if package in packages:
            return found[1] + f'"./{module_name(package)}"'.encode()
        if package in pin.get("without", ()):
            return found[1] + b'"../absent.js"'
        return found[0]

    source = re.sub(rb"(?m)^//# sourceMappingURL=.*", b"", IMPORT.sub(by_address, source))
    if "exports" not in pin:
        return source
    # It is written for CommonJS.
    names = ", ".join(pin["exports"])
    opening = b"const exports = {}, module = { exports };\n"
    return opening + source + f"\nexport const {{ {names} }} = exports;\n".encode()


def fetch() -> dict[str, bytes]:
    pins = tomllib.loads((HERE / "pins.toml").read_text("utf-8"))

    def contents(name: str) -> dict[str, bytes]:
        return downloads.npm_package(name, pins[name]["version"], pins[name]["integrity"])

    packages = {"pyodide": contents("pyodide")}  # alone, so that a missing network is found out once
    with ThreadPoolExecutor(4) as pool:
        wheels = pool.submit(downloads.wheels)
        others = [name for name in pins if name not in packages]
        packages.update(zip(others, pool.map(contents, others), strict=True))

    files, notices = {}, []
    for name, pin in pins.items():
        files[module_name(name)] = for_browser(packages[name][pin["module"]], pin, list(pins))
        about = json.loads(packages[name]["package.json"])
        notices.append(f"{name} {pin['version']}, under {about['license']}, from the npm registry\n".encode())
        notices += [text for file, text in packages[name].items() if file.upper().startswith("LICENSE")]
    files["LICENSES.txt"] = b"\n".join(notices)

    pyodide = packages["pyodide"]
    files["pyodide.asm.js"] = pyodide["pyodide.asm.mjs"]
    python = {name: pyodide[name] for name in ("pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json")}
    for name, content in wheels.result().items():
        python[f"{SITE_PACKAGES}/{name}"] = lazy_package(content) if LAZY.fullmatch(name) else content
    files["python.pack"] = pack(python)
    return files


def fetched() -> Path:
    """The folder that holds the pinned packages, ready to serve."""
    recipe = b"".join((HERE / name).read_bytes() for name in RECIPE)
    folder = CACHE / hashlib.sha256(recipe).hexdigest()[:16]
    if folder.is_dir():
        return folder
    print("Fetching Python for the browser (first build only).", flush=True)
    files = fetch()
    CACHE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        partial = Path(scratch, "partial")
        partial.mkdir()
        for name, content in files.items():
            (partial / name).write_bytes(content)
        with suppress(OSError):  # another build may have got there first
            partial.rename(folder)
    return folder


def site_files() -> dict[str, bytes]:
    """By their places under assets/run/."""
    folder = fetched()
    files = {f"vendor/{path.name}": path.read_bytes() for path in folder.iterdir()}
    files |= {path.name: path.read_bytes() for path in (HERE / "static").glob("*.js")}
    files["course.pack"] = pack(course_files())
    # With these in their addresses, a browser never joins an old pack to a new page.
    packs = {}
    for name in ("vendor/python.pack", "course.pack"):
        version = hashlib.sha256(files[name]).hexdigest()[:12]
        packs[Path(name).stem] = {"url": f"{name}?{version}", "bytes": len(files[name])}
    files["packs.js"] = f"export default {json.dumps(packs)};\n".encode()
    return files
