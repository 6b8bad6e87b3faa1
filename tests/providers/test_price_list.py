"""The kept table of prices. Its figures change with its releases, so it is checked against its own sums."""

import sys
from dataclasses import replace

import pytest

from minicoder.events import Reply, Usage
from minicoder.full.common.budget import Budget, metered
from minicoder.full.providers.choose import OPENAI, resolve
from minicoder.full.providers.price_list import UNLISTED, look_up
from minicoder.full.providers.windows import Window
from minicoder.model import Request
from tests.support import collect, put

MODEL = "gpt-6.2-sol"


@pytest.mark.parametrize("cached", [0, 100_000, 500_000])
async def test_each_request_is_charged_at_its_own_tier(cached):
    import genai_prices

    async def model(request):
        yield Reply([], "end_turn", Usage(1000, 500, cached), MODEL)

    budget = Budget()
    budget.add_price(MODEL, look_up(OPENAI.url, MODEL).tiers)
    for _ in range(3):
        await collect(metered(model, budget)(Request("", (), [])))
    used = genai_prices.Usage(input_tokens=1000 + cached, output_tokens=500, cache_read_tokens=cached)
    expected = genai_prices.calc_price(used, MODEL, provider_id="openai").total_price
    assert budget.usd() == pytest.approx(3 * float(expected))


async def test_a_money_budget_starts_on_openai_and_the_users_price_wins(agent, home, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")  # nothing is sent: it only starts
    put(home, {".claude/settings.json": {"prices": {MODEL: {"input": 7, "output": 9}}}})
    chat = await agent(model="gpt-6-sol", max_budget_usd=1)
    assert chat.project.models.meant_by("light") == OPENAI.light
    await chat.conversation.change_model(MODEL)
    prices = chat.project.budget.prices
    assert prices[MODEL] == (7, 9, 7, 7) and prices["gpt-6-sol"] == look_up(OPENAI.url, "gpt-6-sol").tiers[0]


async def test_a_price_is_looked_up_at_the_first_request_and_no_sooner(agent, mock_model, monkeypatch):
    listing = replace(UNLISTED, tiers={0: (1, 1, 1, 1)})
    monkeypatch.setattr("minicoder.full.app.models.look_up", lambda *_: listing)
    mock_model.script("Done.")
    chat = await agent(model=MODEL)
    budget = chat.project.budget
    assert MODEL not in budget.prices
    await collect(chat.send("Go"))
    assert budget.usd() == pytest.approx(budget.tokens / 1e6)


def test_a_local_model_has_no_price_and_loads_no_table(monkeypatch):
    monkeypatch.setitem(sys.modules, "genai_prices.data_snapshot", None)
    assert look_up("http://localhost:8080/v1", MODEL) == UNLISTED


def test_an_unknown_host_has_no_price():
    assert look_up("https://models.invalid/v1", MODEL) == UNLISTED


async def test_the_table_gives_a_window_that_the_server_does_not():
    async def fetch(url):
        return {"data": [{"id": "deepseek-v4-pro"}]}

    endpoint = resolve("deepseek-v4-pro", "https://api.deepseek.com", environ={})
    assert await Window(endpoint, endpoint.model, fetch).ask() > 100_000
    assert resolve("models/gemini-3-pro", "https://models.invalid", environ={}).window == 1_000_000
