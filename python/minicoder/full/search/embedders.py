"""Turn texts into vectors, on this machine or at an endpoint. Nothing is loaded until the first text."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_FILE = "onnx/model.onnx"
MAX_LOCAL_TOKENS = 256
LOCAL_THREADS = 2
MAX_SECONDS = 30  # for one request to an endpoint
OPENAI_URL = "https://api.openai.com/v1"


@dataclass(frozen=True)
class Embedder:
    name: str  # vectors made under different names are never compared
    embed: Callable[[Sequence[str]], Awaitable[Sequence[Sequence[float]]]]


def embedder_for(setting: object, env: Mapping[str, str] = os.environ) -> Embedder | None:
    """What the `embeddings` setting asks for."""
    match setting:
        case None | False | "off":
            return None
        case "local":
            return local()
        case {"folder": str(folder), **rest} if not rest:
            return local(Path(folder).expanduser().resolve())
        case {"url": str(url), "model": str(model), **rest} if not rest and "://" in url:
            return remote(url, model, key_for(url, env))
    raise ValueError(
        '`embeddings` must be "off", "local", {"folder": ...} or {"url": "http...", "model": ...}.'
    )


def key_for(url: str, env: Mapping[str, str]) -> str:
    """The chat provider's key goes only to the server that it already goes to."""
    same_server = urlsplit(url)[:2] == urlsplit(env.get("OPENAI_BASE_URL") or OPENAI_URL)[:2]
    return env.get("OPENAI_EMBEDDINGS_API_KEY") or (env.get("OPENAI_API_KEY", "") if same_server else "")


def remote(url: str, model: str, key: str) -> Embedder:
    url = url.rstrip("/").removesuffix("/embeddings") + "/embeddings"

    @cache
    def route() -> Any:
        from minicoder.full.common.network import route_to

        return route_to(url)  # certificates are slow to load, so every request shares them

    async def embed(texts: Sequence[str]) -> list[list[float]]:
        import httpx2  # not the openai client, which would add headers from the chat provider's variables

        headers = {"Authorization": f"Bearer {key}"} if key else {}
        async with httpx2.AsyncClient(timeout=MAX_SECONDS, **route()) as client:
            response = await client.post(url, headers=headers, json={"model": model, "input": list(texts)})
        if not response.is_success:
            raise ValueError(f"the endpoint answered {response.status_code}: {response.text[:200]}")
        return [row["embedding"] for row in sorted(response.json()["data"], key=lambda r: r.get("index", 0))]

    return Embedder(f"{model} at {url}", embed)


def model_file(folder: Path | None, name: str) -> str:
    if folder:
        for path in (folder / name, folder / Path(name).name):
            if path.is_file():
                return str(path)
        raise ValueError(f"{folder} holds no {Path(name).name}")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(LOCAL_MODEL, name)  # once it is here, the hub is never asked again
    return cached if isinstance(cached, str) else hf_hub_download(LOCAL_MODEL, name)


def local_name(folder: Path | None) -> str:
    """Another model may be put in the same folder, and its vectors mean something else."""
    if not folder:
        return LOCAL_MODEL
    try:
        status = os.stat(model_file(folder, MODEL_FILE))
    except ValueError:  # that is reported when the first text is embedded
        return str(folder)
    return f"{folder} {status.st_size} {status.st_mtime_ns}"


def local(folder: Path | None = None) -> Embedder:
    @cache
    def load() -> tuple[Any, Any]:
        import onnxruntime  # type: ignore[import-untyped, import-not-found, unused-ignore]
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(model_file(folder, "tokenizer.json"))
        tokenizer.enable_truncation(MAX_LOCAL_TOKENS)
        tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = LOCAL_THREADS
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        path = model_file(folder, MODEL_FILE)
        return tokenizer, onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def encode(texts: Sequence[str]) -> list[Any]:
        import numpy as np

        tokenizer, session = load()
        rows = [tokenizer.encode(text).ids for text in texts]
        ids, mask = np.zeros((2, len(rows), max(map(len, rows))), np.int64)
        for at, row in enumerate(rows):
            ids[at, : len(row)] = row
            mask[at, : len(row)] = 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})[0]
        return [state[: len(row)].mean(axis=0) for state, row in zip(states, rows, strict=True)]

    return Embedder(local_name(folder), lambda texts: asyncio.to_thread(encode, texts))
