"""What PowerShell's `>` saves reads like any other text."""

import subprocess
import sys

import pytest

from course import live
from tests.support import put


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_an_env_file(root, monkeypatch, encoding):
    put(root, {".env": "\ufeffOPENAI_API_KEY=k\r\n# café\r\nMINICODER_MODEL=m\r\n".encode(encoding)})
    monkeypatch.setattr(live, "ROOT", root)
    monkeypatch.chdir(root)
    assert live.variables() == {"OPENAI_API_KEY": "k", "MINICODER_MODEL": "m"}


def test_piped_input(mock_model, root):
    mock_model.script("Seen.")
    argv = [sys.executable, "-m", "minicoder", "-p", "Explain"]
    subprocess.run(argv, cwd=root, input="déjà vu\r\n".encode("utf-16"), check=True)
    sent = mock_model.exchanges[0].raw.decode()
    assert "déjà vu" in sent and "\ufeff" not in sent and "\\u0000" not in sent
