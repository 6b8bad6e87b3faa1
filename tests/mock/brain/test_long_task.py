"""Going through many files while the history is compacted, and the summaries that carry the work over."""

import json

import pytest

from minicoder.tool import Result
from mock_model.brain import think

TASK = "Go through many/ one file at a time and report every line with ERROR."
WINDOW_CHARACTERS = 16_000  # what is left of 8,000 tokens beside a system prompt and tools


def summary_of(conversation, system="Summarise this in at most 400 words."):
    message = {"role": "user", "content": f"<conversation>\n{conversation}\n</conversation>"}
    return think({"system": system, "messages": [message]})[0]["text"]


def entries(messages):
    for message in messages:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "text":
                yield f"{message['role'].title()}: {block['text']}"
            elif block["type"] == "tool_use":
                yield f"Call: {block['name']} {json.dumps(block['input'])}"
            else:
                yield f"Result: {block['content'][0]['text']}"


def compact(agent, summarise=summary_of):
    if len(json.dumps(agent.messages)) > WINDOW_CHARACTERS:
        summary = summarise("\n".join(entries(agent.messages[:-2])))
        first = f"<system-reminder><summary>\n{summary}\n</summary></system-reminder>\n{TASK}"
        agent.messages[:-2] = [{"role": "user", "content": first}]


def logs(agent, count, every):
    for number in range(count):
        agent.write(f"many/{number:04}.log", "INFO fine\n" + f"ERROR code {number}\n" * (number % every == 0))
    return [f"- many/{number:04}.log:2: ERROR code {number}" for number in range(0, count, every)]


def test_a_thousand_files_in_a_small_window(agent):
    expected = logs(agent, 1000, every=37)
    heading, *findings = agent.ask(TASK, between=lambda: compact(agent)).splitlines()
    assert "1000 files" in heading
    assert findings == expected
    assert [name for name, _ in agent.calls].count("Read") == 1000


def test_it_needs_no_result_but_the_latest(agent):
    def clear():
        for message in agent.messages[2:-1:2]:
            message["content"][0]["content"] = "[This old result was cleared to save room.]"

    expected = logs(agent, 12, every=5)
    assert agent.ask(TASK, between=clear).splitlines()[1:] == expected


def test_what_a_summary_loses_is_lost_and_owned_up_to(agent):
    def forgetful(conversation):
        return summary_of(conversation).replace("Found: many/0000.log:2: ERROR code 0", "")

    logs(agent, 80, every=50)
    answer = agent.ask(TASK, between=lambda: compact(agent, forgetful))
    assert "code 0" not in answer and "code 50" in answer
    assert "no longer quote 1 of them" in answer


def test_an_unreadable_file_is_reported(agent):
    logs(agent, 3, every=2)
    agent.stand_ins["Read"] = lambda file_path: Result.error("Denied.") if "0002" in file_path else None
    answer = agent.ask(TASK)
    assert "could not read 1" in answer and "Denied." in answer and "code 2" not in answer


def test_a_stated_fact_survives_a_merge_of_summaries(agent):
    first = summary_of("User: The staging port is 8443. Read a.txt\nResult: Fact: the port is 1")
    merged = summary_of(f"Summary of one part:\n{first}\nSummary of one part:\n{summary_of('User: Run ls')}")
    answer = agent.ask(f"<system-reminder><summary>{merged}</summary></system-reminder>What is the port?")
    assert "8443" in answer and "port is 1" not in merged


@pytest.mark.parametrize(
    "entry", ["User: Rule {} is strict.", "User: Read {}.txt", "Assistant: Found: a:{}: x"]
)
def test_a_summary_stays_bounded_and_keeps_the_latest(entry):
    summary = summary_of("\n".join(entry.format(number) for number in range(3000)))
    assert len(summary) <= 400 * 8
    assert "2999" in summary
