"""Other agents' tools, sub-agents, memory, and tools that the brain has never heard of."""

import asyncio

import pytest

from minicoder.tool import Call, Result


def test_a_read_that_returns_raw_text(agent):
    agent.specs.clear()
    agent.offer("read", lambda path: agent.read(path), path="string")
    assert "```\nBuy milk\nThe launch is on Friday\n```" in agent.ask("What does notes.txt say?")


def test_an_edit_tool_that_takes_a_list_of_edits(agent):
    del agent.specs["Edit"]
    edits = {"type": "array", "items": {"properties": {"oldText": {}, "newText": {}}}}
    agent.offer("edit", lambda **_: "Done.", path="string", edits=edits)
    agent.ask("Replace milk with tea in notes.txt")
    assert agent.calls[-1] == (
        "edit",
        {"path": "notes.txt", "edits": [{"oldText": "milk", "newText": "tea"}]},
    )


@pytest.mark.parametrize(
    ("name", "key", "kind"), [("exec_command", "cmd", "string"), ("shell", "command", "array")]
)
def test_an_agent_with_only_a_shell(agent, name, key, kind):
    def run(**arguments):
        command = arguments[key][-1] if kind == "array" else arguments[key]
        result = asyncio.run(agent.tools["Bash"].attempt(Call("", "Bash", {"command": command})))
        output = result.text.removesuffix("Exit code 1")
        return f"Wall time: 0.1 seconds\nProcess exited with code {int(result.is_error)}\nOutput:\n{output}"

    agent.specs.clear()
    agent.offer(name, run, **{key: kind})
    assert agent.ask("Read logs/b.log") == "logs/b.log says:\n```\nINFO stopped\n```"
    assert "I could not read" in agent.ask("Read missing.txt")
    assert "2 files" in agent.ask("List logs/")
    assert "no match" in agent.ask("Search for absent")
    assert "cart.py:1: FREE_FROM = 50" in agent.ask("Find out where `FREE_FROM` is set")


def test_investigations_go_to_sub_agents_which_do_not_delegate_again(agent, new_agent):
    def child(description, prompt):
        helper = new_agent(agent.root, "You are a sub-agent.")
        helper.specs = agent.specs
        return helper.ask(prompt)

    agent.write("old/c.log", "ERROR no route\n")
    agent.offer("Agent", child, description="string", prompt="string")
    answer = agent.ask("Explore logs/ and old/ for ERROR. Find out where `shipping` is defined.")
    assert [block["name"] for block in agent.replies[0][1:]] == ["Agent"] * 3
    for quote in ("logs/a.log:2: ERROR disk full", "old/c.log:1: ERROR no route", "cart.py:8: def shipping"):
        assert quote in answer


@pytest.mark.parametrize(
    ("request_", "text", "scope"),
    [
        ("Remember that I prefer tabs.", "I prefer tabs", "user"),
        ("Remember that we lint and run the tests first", "we lint and run the tests first", "project"),
        ("Remember for the team that releases are on Friday", "releases are on Friday", "team"),
    ],
)
def test_a_note_is_saved_and_forgotten_under_one_name(agent, request_, text, scope):
    agent.offer("Memory", lambda **_: "Done.", action="string", name="string", text="string", scope="string")
    agent.ask(request_)
    agent.ask(f"Forget that {text}")
    (_, saved), (_, forgotten) = agent.calls
    assert (saved["action"], saved["text"], saved["scope"]) == ("save", text, scope)
    assert (forgotten["action"], forgotten["name"]) == ("forget", saved["name"])


def test_a_question_is_answered_from_the_note_that_fits(agent):
    notes = (
        '<note name="port">Staging listens on port 8443.</note><note name="lunch">Lunch is at noon.</note>'
    )
    answer = agent.ask(f"<system-reminder>{notes}</system-reminder>Which port does staging use?")
    assert "8443" in answer and "noon" not in answer
    assert "I don't know" in agent.ask("Which database holds the invoices?")


def test_a_tool_may_have_an_everyday_word_for_its_name(agent):
    agent.offer("mcp__odd__say", lambda text: text, text="string")
    assert "say returned" in agent.ask('Use say with {"text": "hi"}')


def test_a_question_is_answered_from_an_earlier_turn(agent):
    assert agent.ask("The deploy password hint is walrus.").startswith("Noted.")
    agent.ask("Read notes.txt")
    assert "walrus" in agent.ask("What is the password hint?")


@pytest.fixture
def connected(agent):
    def echo(**arguments):
        return Result(repr(arguments))

    currency = {"amount": "number", "source": "string", "target": "string"}
    agent.offer("mcp__rates__convert", echo, "Convert money between currencies.", currency, **currency)
    agent.offer(
        "mcp__time__get_current_time", echo, "The time in a timezone.", ["timezone"], timezone="string"
    )
    agent.offer("mcp__desk__list_tickets", echo, state={"type": "string", "enum": ["open", "closed"]})
    agent.offer("Count", echo, "Count words.", paths={"type": "array"}, exact="boolean", top="integer")
    return agent


@pytest.mark.parametrize(
    ("request_", "name", "arguments"),
    [
        ("Convert 20 EUR to USD.", "mcp__rates__convert", {"amount": 20, "source": "EUR", "target": "USD"}),
        ("Convert 2.5 usd to gbp", "mcp__rates__convert", {"amount": 2.5, "source": "usd", "target": "gbp"}),
        ("What time is it in Asia/Tokyo?", "mcp__time__get_current_time", {"timezone": "Asia/Tokyo"}),
        ("List the open tickets", "mcp__desk__list_tickets", {"state": "open"}),
        (
            "use count with paths=a,b exact=True top=3",
            "Count",
            {"paths": ["a", "b"], "exact": True, "top": 3},
        ),
    ],
)
def test_an_unfamiliar_tool_is_matched_and_filled_in(connected, request_, name, arguments):
    assert repr(arguments) in connected.ask(request_)
    assert connected.calls == [(name, arguments)]


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        ("Book a flight to Oslo", "no tool is described by them"),
        ("Convert EUR to USD", "no value for its amount"),
        ("Use Teleport with to=Oslo", "no tool called Teleport"),
        ('Use Count with {"top": }', "not valid JSON"),
    ],
)
def test_it_says_why_it_makes_no_call(connected, request_, reason):
    assert reason in connected.ask(request_)
    assert not connected.calls
