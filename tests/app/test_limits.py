"""Inputs far past the limits, given to the real command under a cap on memory and processor time."""

import json
import os
import struct
import subprocess
import sys
import zlib

import pytest

from course.chapters import PACKAGE
from mock_model.script import call
from tests.support import put

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

CAPPED = """
import resource, runpy
resource.setrlimit(resource.RLIMIT_DATA, (700_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
runpy.run_module("minicoder", run_name="__main__")
"""


def capped(root, *arguments, typed=b""):
    command, env = (
        [sys.executable, "-c", CAPPED, *arguments],
        {**os.environ, "PYTHONPATH": str(PACKAGE.parent)},
    )
    done = subprocess.run(command, cwd=root, env=env, input=typed, capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def png_claiming(side):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(bytes(9))) + chunk(b"IEND")


def test_calls_and_files_past_their_limits(root, mock_model):
    aliases = "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
    put(root, {"huge.txt": "x" * 9000, "huge.png": png_claiming(1), "wide.png": png_claiming(50_000)})
    put(
        root,
        {
            "CLAUDE.md": "x",
            ".claude/commands/a.md": f"---\na0: &a0 [x]\n{aliases}description: [*a11]\n---\nx",
        },
    )
    for name in ("huge.txt", "huge.png", "CLAUDE.md"):
        os.truncate(root / name, 5_000_000_000)  # a sparse file takes no disk
    cases = {
        "over 256,000,000 bytes": call("Read", file_path="huge.txt"),
        "over 50,000,000 bytes": call("Read", file_path="huge.png"),
        "pixels": call("Read", file_path="wide.png"),
        "Timed out": call("Bash", command="yes", timeout=1000),
        "Permission denied": call("Bash", command="echo " + "$(" * 5000 + ")" * 5000),
    }
    mock_model.script(list(cases.values()), "done")
    code, out, err = capped(root, "-p", "go", "--output-format=stream-json", "--allowedTools", "Bash(yes)")
    results = [str(line["message"]) for line in map(json.loads, out.splitlines()) if line["type"] == "user"]
    assert code == 0 and [cause in result for cause, result in zip(cases, results, strict=True)] == [True] * 5
    assert "CLAUDE.md: it is over" in err and "/status lists" in err


def test_too_much_standard_input(root, mock_model):
    code, _, err = capped(root, "-p", "go", typed=b"x" * 11_000_000)
    assert code == 1 and "over 10,000,000 bytes" in err


def test_a_prompt_larger_than_the_window(root, mock_model):
    code, _, err = capped(root, "-p", "go", typed=b"word " * 1_900_000)
    assert code == 1 and "too long" in err and len(mock_model.exchanges) < 5
