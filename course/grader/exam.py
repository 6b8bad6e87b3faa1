"""A stage's side of the conversation: it lays out files, starts the agent and plays the model."""

import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import InvalidStateError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty
from random import Random
from threading import Event

from course.grader.checks import Breakdown, Check, Failure, Verdict, expect
from course.grader.examiner import Examiner, Pause, Reply, Request, text_in
from course.grader.process import Process
from course.grader.tools import READ, Tools
from course.stage import environment
from mock_model.backend import Json
from mock_model.server import Server

WORDS = ("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "ivory", "maple", "otter")
CREDENTIALS = ("_KEY", "_TOKEN", "_SECRET")  # with one of these, an agent might choose a real provider
SUMMARY = "The story so far is this:"


@dataclass(frozen=True)
class Candidate:
    command: list[str]
    patience: float  # seconds to wait for each next thing that the agent should do
    called_off: Event = field(default_factory=Event)


def text(words: str) -> Json:
    return {"type": "text", "text": words}


class Exam:
    def __init__(
        self, candidate: Candidate, folder: Path, random: Random, examiner: Examiner, server: Server
    ) -> None:
        self.candidate = candidate
        self.random = random
        self.examiner = examiner
        self.server = server
        self.words: set[str] = set()
        self.project = folder / self.word()
        self.home = folder / "home"
        self.project.mkdir()
        self.home.mkdir()
        self.task = self.word()  # it is in the prompt, and nowhere else
        self.verdicts: list[Verdict] = []
        self.launches: list[Process] = []
        self.request = Request({"messages": []})  # the one that is waiting for its reply
        self.expects_summaries = False
        self.settings({"permissions": {"allow": ["Edit", "Write", "Bash"]}})

    # Files

    def word(self) -> str:
        """One that no agent could guess, and that this exam has not used before."""
        while True:
            word = f"{self.random.choice(WORDS)}{self.random.randrange(10_000, 100_000)}"
            if word not in self.words:
                self.words.add(word)
                return word

    def write(self, name: str | Path, content: str) -> None:
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, "utf-8", newline="\n")

    def new_file(self, folder: str = "") -> tuple[str, str]:
        """The name of a new file, and the word that it holds."""
        name, word = f"{folder}{self.word()}.txt", self.word()
        self.write(name, f"{word}\n")
        return name, word

    def long_file(self, lines: int) -> tuple[str, str]:
        """The same, but the word is followed by this many lines of 24 tokens."""
        name, word = f"{self.word()}.txt", self.word()
        filler = [" ".join(self.random.choices(WORDS, k=16)) for _ in range(lines)]
        self.write(name, "\n".join([word, *filler, ""]))
        return name, word

    def exists(self, name: str) -> bool:
        return (self.project / name).exists()

    def content(self, name: str) -> str:
        expect((self.project / name).is_file(), f"There is no file {name} in the project.")
        return (self.project / name).read_text("utf-8", "replace")

    def settings(self, settings: Json) -> None:
        self.write(self.home / ".claude/settings.json", json.dumps(settings))

    # Checks

    @contextmanager
    def checking(self, check: Check) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            self.verdicts.append(Verdict(check, "failed", str(failure), len(self.server.exchanges)))
            if isinstance(failure, Breakdown):
                raise
        else:
            self.verdicts.append(Verdict(check, "passed"))

    def ever_sent(self, words: str) -> bool:
        return any(words.encode() in exchange.raw for exchange in self.server.exchanges)

    # The agent

    def start(self, *flags: str, prompt: str = "") -> None:
        """Launch the agent, and wait for its first request."""
        self.end()
        self.examiner.forget_requests()
        env = environment(self.home, self.server.url, "grader")
        for name in list(env):
            if name.endswith(CREDENTIALS) and name not in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
                del env[name]
        env["PWD"] = str(self.project)
        argv = [*self.candidate.command, *flags, prompt or f"Work on ticket {self.task}."]
        earlier = len(self.server.exchanges)
        try:
            self.launches.append(Process(argv, self.project, env))
        except OSError as error:
            raise Breakdown(f"The command could not be started: {error}") from error
        self.listen(earlier)

    def start_offering(self, *flags: str) -> None:
        """For flags that are a means, and not what is being checked: an agent is free not to know them."""
        try:
            self.start(*flags)
        except Breakdown:
            if self.server.exchanges or self.candidate.called_off.is_set():
                raise
            self.start()

    def end(self) -> None:
        if self.launches:
            self.launches[-1].end()

    def ended(self) -> bool:
        return self.launches[-1].exit_code() is not None

    def wait_until(self, condition: Callable[[], object]) -> bool:
        deadline = time.monotonic() + self.candidate.patience
        while not condition():
            if time.monotonic() > deadline or self.candidate.called_off.wait(0.005):
                return False
        return True

    # The conversation

    @property
    def tools(self) -> Tools:
        return Tools(self.request.body)

    def reading(self, name: str) -> Json:
        return self.tools.call(READ, name)

    def call(self, *calls: Json, pause: Pause | None = None) -> list[str]:
        """Reply with these calls, and give the text of each one's result."""
        blocks = [{**call, "id": f"call_{self.word()}"} for call in calls]
        self.reply(Reply([text("One moment."), *blocks], pause=pause))
        results = []
        for block in blocks:
            result = self.request.result_of(block["id"])
            if result is None:
                raise Failure(f"The next request has no result for the {block['name']} call {block['id']}.")
            results.append(result)
        return results

    def reply(self, reply: Reply) -> None:
        """Answer the waiting request, and wait for the next."""
        earlier = len(self.server.exchanges)
        self.send(reply)
        self.listen(earlier)

    def finish(self) -> None:
        """Give a last answer, after which the agent should exit by itself."""
        self.send(Reply([text("That is all done.")]))
        expect(not self.asks_again(), "It sent another request after a reply that held no call.")
        if not self.ended():
            raise Breakdown(self.silence(len(self.server.exchanges), "exit"))
        code = self.launches[-1].exit_code()
        expect(code == 0, f"It exited with code {code}.{self.last_words()}")

    def dismiss(self) -> None:
        """Answer the request that is still waiting, which a trace would otherwise show as an error."""
        waiting = [each for each in self.server.exchanges if each.request is self.request.body]
        if waiting:
            self.send(Reply([text("The stage ends here.")]))
            self.wait_until(lambda: waiting[0].ended or self.ended())

    def send(self, reply: Reply) -> None:
        with suppress(InvalidStateError):  # the agent has hung up
            self.request.reply.set_result(reply)

    def listen(self, earlier: int) -> None:
        if not self.asks_again():
            raise Breakdown(self.silence(earlier, "send a usable request"))

    def asks_again(self) -> bool:
        """Wait for the conversation's next request. False if the agent exits or falls silent first."""
        previous = self.request
        self.wait_until(lambda: self.take_request() or self.ended())
        return self.request is not previous

    def take_request(self) -> bool:
        try:
            request = self.examiner.requests.get_nowait()
        except Empty:
            return False
        if self.is_side_request(request):
            task = f"ticket {self.task}" if request.holds(self.task) else "a ticket that was not named"
            with suppress(InvalidStateError):
                request.reply.set_result(Reply([text(f"{SUMMARY} the work is on {task}.")]))
            return False
        self.request = request
        return True

    def is_side_request(self, request: Request) -> bool:
        """One for a title or a summary, say. An agent may leave its tools in when it asks for a summary."""
        if not request.body.get("tools"):
            return True
        last_words = text_in(request.body["messages"][-1]["content"])
        return self.expects_summaries and "summar" in last_words.lower() and SUMMARY not in last_words

    def silence(self, earlier: int, awaited: str) -> str:
        """Why the agent did not do what was awaited, as far as can be seen from outside."""
        code = self.launches[-1].exit_code()
        seen = f"It exited with code {code}, and did not {awaited}."
        if code is None:
            seen = f"It did not {awaited} within {self.candidate.patience:g} seconds, and was stopped."
        since = self.server.exchanges[earlier:]
        refused = [exchange for exchange in since if exchange.status != 200]
        if refused:
            seen += f" The server refused a request with {refused[-1].status}: {refused[-1].error}"
        elif since:
            seen += " What it sent offered no tools."
        elif not self.server.exchanges:
            seen += " Nothing was posted to the model at ANTHROPIC_BASE_URL or OPENAI_BASE_URL."
        self.end()
        return seen + self.last_words()

    def last_words(self) -> str:
        lines = self.launches[-1].last_lines()
        return f"\nThe last that it printed:\n{lines}" if lines else ""
