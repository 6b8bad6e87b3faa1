"""Whether a model is small is learnt from its server or its name, with no flag."""

import pytest

from course.evals.backends import Rationed
from minicoder.full.providers.choose import Endpoint
from minicoder.full.providers.model_size import parameters_in_name
from minicoder.full.providers.windows import Window
from mock_model.gateway import gateway
from mock_model.server import serve
from tests.support import put, said, scripted


@pytest.mark.parametrize(
    ("name", "billions"),
    [
        ("qwen3:4b", 4),
        ("meta/Llama-3.2-3B-Instruct", 3),
        ("smollm2:135m", 0.135),
        ("Qwen3-30B-A3B", 30),
        ("gemma3n:e4b", 4),
        ("small-1.7b-q4_k_m", 1.7),
        ("mixtral-8x7b", None),
        ("coder-4bit", None),
        ("claude-sonnet-5-6", None),
        ("glm-long-1m", None),
        ("hunyuan-a3b", None),
        ("tuned-f93a2b", None),
    ],
)
def test_a_size_in_a_name(name, billions):
    assert parameters_in_name(name) == (billions and round(billions * 10**9))


@pytest.mark.parametrize(
    "listing",
    [
        {"data": [{"id": "any.gguf", "meta": {"n_ctx": 4096, "n_params": 70_600_000_000}}]},
        {"models": [{"name": "mine-1b:latest", "details": {"parameter_size": "70.6B"}}]},
    ],
)
async def test_the_servers_count_outranks_the_name(listing):
    async def fetch(url):
        return listing

    window = Window(Endpoint("chat", "mine-1b", "http://127.0.0.1:1/v1"), "mine-1b", fetch)
    await window.ask()
    assert window.parameters == 70_600_000_000


async def test_the_gateway_passes_on_the_size_and_the_schema(agent, root):
    put(root, {"a.txt": "7"})
    inner = scripted('{"kind": "question"}', '{"files": ["a.txt"]}', "Seven.")
    schemas = []

    def model(request):
        schemas.append(getattr(request, "schema", None))
        return inner(request)

    async def listing():
        return {"meta": {"n_params": 3_000_000_000}}

    with serve(Rationed(gateway(model, "mine", listing=listing), 9, None)) as server:
        chat = await agent(model="mine", base_url=server.url, protocol="messages")
        assert "Seven." in await said(chat, "What number?")
    assert [list(each["properties"]) if each else None for each in schemas] == [["kind"], ["files"], None]
