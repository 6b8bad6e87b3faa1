"""Fetching the runtime, from a registry that the test serves."""

import base64
import hashlib
import tarfile
from types import SimpleNamespace

import pytest
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import Files

from benchmarks.reader import served
from course.browser import build, downloads, hooks


@pytest.fixture
def registry(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "CACHE", tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with served(tmp_path) as url:
        monkeypatch.setenv("npm_config_registry", f"{url}/")
        yield tmp_path


def publish(registry, name, version):
    """Returns its hash."""
    (registry / name / "-").mkdir(parents=True)
    file = registry / name / f"-/{name.rpartition('/')[2]}-{version}.tgz"
    with tarfile.open(file, "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("package/index.js"))
    return "sha512-" + base64.b64encode(hashlib.sha512(file.read_bytes()).digest()).decode()


def test_a_package_comes_from_the_registry_that_is_set(registry):
    integrity = publish(registry, "@scope/name", "1.0.0")
    assert downloads.npm_package("@scope/name", "1.0.0", integrity) == {"index.js": b""}


def test_npmrc_names_the_registry(home, monkeypatch):
    for name in ("npm_config_registry", "NPM_CONFIG_REGISTRY"):
        monkeypatch.delenv(name, raising=False)
    (home / ".npmrc").write_bytes(b"@a:registry=http://a.invalid\r\nregistry = http://b.invalid/npm/\r\n")
    assert downloads.npm_registry() == "http://b.invalid/npm"


def test_a_wrong_hash_stops_the_build(registry):
    pins = build.tomllib.loads((build.HERE / "pins.toml").read_text("utf-8"))
    publish(registry, "pyodide", pins["pyodide"]["version"])
    with pytest.raises(PluginError, match="does not have the hash"):
        hooks.on_files(Files([]), None)
    assert not build.CACHE.exists()


def test_without_the_runtime_a_chapter_says_how_to_get_its_button(registry):
    files = Files([])
    hooks.on_files(files, None)
    page = SimpleNamespace(file=SimpleNamespace(src_uri="chapters/01-loop.md"), url="chapters/01-loop.html")
    html = hooks.on_page_content("<h1>The loop</h1>", page, None, files)
    assert "while you are online" in html and "<button" not in html
