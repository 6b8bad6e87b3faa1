import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from minicoder.full.search.embedders import Embedder, embedder_for, key_for
from minicoder.full.search.hybrid import NOTES, hybrid

HUB_HOME = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")  # before HOME is swapped


@pytest.fixture(autouse=True)
def notes(write):
    write("parking", "The automobile is behind the office.")
    write("pets", "A puppy visits on Fridays.")
    write("code", "Error E4711 is harmless.")


@pytest.mark.parametrize("offset", [0, 2])  # with an offset, every two texts look 80% alike
async def test_meaning_and_words_both_find_notes(conversation, stand_in, offset):
    rank = hybrid(stand_in(offset=offset), NOTES, pytest.fail)
    assert (await conversation(rank=rank)("Where is my car?")).names[0] == "parking"
    assert "code" in (await conversation(rank=rank)("E4711")).names
    assert (await conversation(rank=rank)("How much cash?")).names == []


async def test_vectors_are_cached_by_content_and_model(conversation, stand_in, write):
    async def embedded(name):
        sent = []
        await conversation(rank=hybrid(stand_in(name, sent), NOTES, pytest.fail))("car")
        return sent

    first = await embedded("one")
    write("pets", "A puppy visits on Fridays.")
    write("code", "Changed.")
    assert await embedded("one") == ["code Changed.", "car"]
    assert len(await embedded("two")) == len(first)


async def test_edits_and_a_lost_index_reach_the_loaded_vectors(conversation, stand_in, write, index):
    rank = hybrid(stand_in(), NOTES, pytest.fail)
    for _ in range(2):
        assert (await conversation(rank=rank)("dog")).names == ["pets"]
    write("pets", "None.")
    write("code", "The hound bites.")
    assert (await conversation(rank=rank)("dog")).names == ["code"]
    index.path.write_bytes(b"junk" * 99)
    assert (await conversation(rank=rank)("dog")).names == ["code"]


@pytest.mark.parametrize("answer", [lambda texts: [], lambda texts: [[float("nan")]] * len(texts), None])
async def test_a_failing_embedder_warns_once_and_keywords_go_on(conversation, answer):
    async def embed(texts):
        return answer(texts)

    warnings = []
    rank = hybrid(Embedder("broken", embed), NOTES, warnings.append)
    for _ in range(2):
        assert (await conversation(rank=rank)("puppy")).names == ["pets"]
    assert len(warnings) == 1


async def test_an_endpoint_gets_the_texts_and_no_provider_key(conversation, monkeypatch):
    seen = []

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append((self.path, body["model"], self.headers["Authorization"]))
            vectors = [[1, 0] if "automobile" in each or each == "car" else [0, 1] for each in body["input"]]
            data = [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"data": data[::-1]}).encode())

    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        embedder = embedder_for({"url": f"http://127.0.0.1:{server.server_port}/v1/", "model": "m"})
        said = await conversation(rank=hybrid(embedder, NOTES, pytest.fail))("car")
        server.shutdown()
    assert said.names == ["parking"]
    assert set(seen) == {("/v1/embeddings", "m", None)}


@pytest.mark.parametrize(
    ("url", "env", "key"),
    [
        ("https://api.openai.com/v1", {}, "chat"),
        ("http://api.openai.com/v1", {}, ""),
        ("https://api.openai.com.example/v1", {}, ""),
        ("https://api.openai.com/v1", {"OPENAI_BASE_URL": "https://a.example/v1"}, ""),
        ("https://a.example/v1", {"OPENAI_BASE_URL": "https://a.example/v1"}, "chat"),
        ("https://a.example/v1", {"OPENAI_EMBEDDINGS_API_KEY": "own"}, "own"),
    ],
)
def test_which_key_goes_where(url, env, key):
    assert key_for(url, {"OPENAI_API_KEY": "chat", "ANTHROPIC_API_KEY": "never", **env}) == key


def test_the_setting():
    assert embedder_for(None) is None
    for wrong in ("Local", True, {"url": "https://a.example"}, {"url": "a.example", "model": "m"}):
        with pytest.raises(ValueError, match="`embeddings` must be"):
            embedder_for(wrong)


async def test_the_real_model_knows_a_paraphrase(conversation, monkeypatch):
    monkeypatch.setenv("HF_HOME", HUB_HOME)
    for package in ("onnxruntime", "tokenizers", "huggingface_hub"):
        pytest.importorskip(package)
    rank = hybrid(embedder_for("local"), NOTES, pytest.fail)
    assert (await conversation(rank=rank)("When does the dog come?")).names == ["pets"]
