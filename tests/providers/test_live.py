"""Where `--live` finds its settings."""

import os

import pytest

from course import live
from minicoder.full.providers.choose import NoKey


@pytest.fixture(autouse=True)
def files(monkeypatch, root, tmp_path):
    """The .env of the current folder, and the checkout's."""
    monkeypatch.chdir(root)
    monkeypatch.setattr(live, "ROOT", tmp_path)
    return root / ".env", tmp_path / ".env"


def test_flags_then_environment_then_each_file(files, monkeypatch):
    files[1].write_text("MINICODER_MODEL=checkout\nMINICODER_BASE_URL=http://127.0.0.1:1\nOTHER=1\n")
    assert live.go_live(None, None, None).model == "checkout"
    files[0].write_text("MINICODER_MODEL=here")
    assert live.go_live(None, None, None).model == "here"
    monkeypatch.setenv("MINICODER_MODEL", "environment")
    assert live.go_live(None, None, None).model == "environment"
    assert live.go_live("flag", None, None).model == "flag"
    assert not {"OTHER", "MINICODER_BASE_URL"} & set(os.environ)


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbfOPENAI_API_KEY=k\r\n",
        b"export OPENAI_API_KEY = 'k' # mine\n",
        b'not ours\nOPENAI_API_KEY="k"',
    ],
)
def test_files_as_people_save_them(files, saved):
    files[0].write_bytes(saved)
    assert live.variables() == {"OPENAI_API_KEY": "k"}


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (b"OPENAI_API_KEY=hunter2 # caf\xe9", "UTF-8"),
        (b"OPENAI_API_KEY: hunter2", "OPENAI_API_KEY=value"),
        (b'OPENAI_API_KEY="hunter2', "OPENAI_API_KEY=value"),
        (b"OPENAI_API_KEY=${hunter2}", "OPENAI_API_KEY=value"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_but_not_quoted(files, saved, words):
    files[0].write_bytes(saved)
    with pytest.raises(ValueError, match=words) as caught:
        live.variables()
    assert str(files[0]) in str(caught.value) and "hunter2" not in str(caught.value)


def test_a_file_cannot_redirect_a_key_from_elsewhere(files, monkeypatch):
    files[0].write_text("OPENAI_BASE_URL=http://127.0.0.1:1")
    files[1].write_text("OPENAI_API_KEY=real")
    assert live.variables() == {"OPENAI_BASE_URL": "http://127.0.0.1:1"}
    monkeypatch.setenv("OPENAI_API_KEY", "real")
    with pytest.raises(ValueError, match="Set both in one place"):
        live.variables()


def test_no_key_says_where_to_put_one():
    with pytest.raises(NoKey, match=r"OPENAI_API_KEY.*\.env"):
        live.go_live("gpt-6-sol", None, None)


def test_a_cloud_is_chosen_by_the_environment_and_never_by_a_file(files, monkeypatch):
    files[0].write_text("CLAUDE_CODE_USE_VERTEX=1\nANTHROPIC_BEDROCK_BASE_URL=http://127.0.0.1:1")
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    assert live.variables() == {"CLAUDE_CODE_USE_BEDROCK": "1"}
