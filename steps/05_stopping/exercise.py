"""Chapter 5's exercise and stretch task, with their checks. It holds the stretch task's answer."""

import asyncio
import time
from contextlib import aclosing

from course.exercises.task import Dice, Task, expect, require
from minicoder.events import Event, Events, Retrying, TextDelta
from minicoder.model import Model, ModelError, Request
from minicoder.recovery import MAX_RETRIES, MAX_WAIT_SECONDS, is_transient, retrying

EXERCISE = Task(
    "Outlast a bad minute",
    "minicoder/recovery.py",
    ("retrying",),
    "Write `retrying(model)`. It returns another model: an async generator function that takes a request. "
    "The inner one may raise `ModelError` at any point, even in the middle of its stream.",
    (
        "A loop of attempts, with a `try` inside it, and inside that an `async for` that yields each event.",
        "Return once the inner stream has ended. In `except ModelError`, a bare `raise` gives up.",
        "Count attempts from 0, and give up if `attempt == MAX_RETRIES`. Read the inner stream under "
        "`async with aclosing(model(request)) as events`.",
    ),
)

STRETCH = Task(
    "Rest a failing model",
    "stretch.py",
    ("with_spare",),
    "When a server is down, every request pays for finding that out. Write `with_spare(main, spare, rest)`, "
    "a model that turns to `spare` when `main` fails, and leaves `main` alone for a while: a circuit "
    "breaker.",
    (
        "The wrapper has to remember one number between requests: how many more go straight to the spare.",
        "Keep that number outside the inner function, and change it with `nonlocal`.",
        "If it is above 0, lower it. Otherwise try `main`, and return if that ends well. Whatever gets past "
        "both streams from `spare`.",
    ),
)


def with_spare(main: Model, spare: Model, rest: int) -> Model:
    resting = 0

    async def stream(request: Request) -> Events:
        nonlocal resting
        if resting:
            resting -= 1
        else:
            try:
                async with aclosing(main(request)) as events:
                    async for event in events:
                        yield event
                return
            except ModelError as error:
                if not is_transient(error):
                    raise
                resting = rest
                yield Retrying(str(error), 0)
        async with aclosing(spare(request)) as events:
            async for event in events:
                yield event

    return stream


REQUEST = Request("", [], [])


class Server:
    """A model that says a word, and then fails in each of the given ways in turn before it stays well."""

    def __init__(self, dice: Dice, *errors: ModelError) -> None:
        self.word, self.errors = TextDelta(dice.word()), list(errors)
        self.requests = self.open = 0

    async def __call__(self, request: Request) -> Events:
        self.requests += 1
        require(self.requests < 50, "The request was sent 50 times. Does the loop end after a success?")
        self.open += 1
        try:
            yield self.word
            if self.errors:
                raise self.errors.pop(0)
        finally:
            self.open -= 1


def failure(dice: Dice, status: int = 529, seconds: float = 0) -> ModelError:
    return ModelError(dice.word(), status, {"retry-after": str(seconds)})


async def outcome(model: Model) -> list[Event | ModelError]:
    seen: list[Event | ModelError] = []
    try:
        async for event in model(REQUEST):
            too_long = isinstance(event, Retrying) and event.seconds > MAX_WAIT_SECONDS
            require(not too_long, f"It is about to wait for longer than MAX_WAIT_SECONDS: {event}")
            seen.append(event)
    except ModelError as error:
        seen.append(error)
    return seen


@EXERCISE.rule
async def streams(dice: Dice) -> None:
    """Events pass through as they arrive, and a request that succeeds is sent once."""
    server = Server(dice)
    expect("The events", await outcome(retrying(server)), [server.word])
    stream = retrying(server)(REQUEST)
    await anext(stream)
    require(server.open, "The first event came out only after the model had finished.")


@EXERCISE.rule
async def retries(dice: Dice) -> None:
    """After an error that `is_transient`, it yields `Retrying(str(error), wait)` and sends the request again.
    `wait` is `backoff(error, attempt)`, with attempts counted from 0."""
    errors = [failure(dice, status, dice.randint(1, 9) / 1000) for status in dice.sample([0, 429, 529], 2)]
    server = Server(dice, *errors)
    first, second = (Retrying(str(error), float(error.headers["retry-after"])) for error in errors)
    expected = [server.word, first, server.word, second, server.word]
    expect("The events, over two failures", await outcome(retrying(server)), expected)
    events = retrying(Server(dice, failure(dice), ModelError("No wait is named.", 529)))(REQUEST)
    wait = getattr([await anext(events) for _ in range(4)][-1], "seconds", 0)
    require(0.75 <= wait <= 1, f"The second wait should be about 1 s, twice the first, but it is {wait:.2f}.")


@EXERCISE.rule
async def waits(dice: Dice) -> None:
    """In between it really waits that long, without blocking other tasks."""
    model, others = retrying(Server(dice, failure(dice, seconds=0.06))), asyncio.Event()
    asyncio.get_running_loop().call_soon(others.set)
    began = time.perf_counter()
    await outcome(model)
    require(time.perf_counter() - began > 0.04, "The server asked for 60 ms, and was asked again sooner.")
    require(others.is_set(), "Nothing else could run during the wait. Use `await asyncio.sleep`.")


@EXERCISE.rule
async def gives_up(dice: Dice) -> None:
    """It raises the error at once if it is not transient, or the wait would be over `MAX_WAIT_SECONDS`."""
    for error in (failure(dice, dice.choice([400, 401, 404])), failure(dice, 429, MAX_WAIT_SECONDS + 1)):
        server = Server(dice, error)
        seen = await outcome(retrying(server))
        expect(f"The outcome of a {error.status} with {error.headers}", seen, [server.word, error])


@EXERCISE.rule
async def is_bounded(dice: Dice) -> None:
    """It also raises it when `MAX_RETRIES` retries have failed. Each request starts a new count."""
    server = Server(dice, *(failure(dice) for _ in range(40)))
    model = retrying(server)
    for _ in range(2):
        server.requests = 0
        last = (await outcome(model))[-1]
        expect(
            "Requests sent to a server that stays down: one, and the retries",
            server.requests,
            MAX_RETRIES + 1,
        )
        require(isinstance(last, ModelError), "It gave up without raising the error.")


@EXERCISE.rule
async def closes(dice: Dice) -> None:
    """Closing the stream closes the inner one at once."""
    server = Server(dice)
    stream = retrying(server)(REQUEST)
    await anext(stream)
    await stream.aclose()
    require(not server.open, "Your stream was closed, but the model's is still open. Use `aclosing`.")


@STRETCH.rule
async def prefers_main(dice: Dice) -> None:
    """Requests go to `main`, and an error that is not transient is raised as it is."""
    error = failure(dice, 400)
    main = Server(dice, error)
    model = with_spare(main, Server(dice), 2)
    expect("The outcome of a 400", await outcome(model), [main.word, error])
    expect("The events of the next request", await outcome(model), [main.word])


@STRETCH.rule
async def turns(dice: Dice) -> None:
    """After one that `is_transient`, it yields `Retrying(str(error), 0)` and streams from `spare`."""
    error = failure(dice)
    main, spare = Server(dice, error), Server(dice)
    expected = [main.word, Retrying(str(error), 0), spare.word]
    expect("The events", await outcome(with_spare(main, spare, 2)), expected)


@STRETCH.rule
async def rests(dice: Dice) -> None:
    """The next `rest` requests go straight to `spare`. Then `main` is tried again, on the same terms."""
    main, rest = Server(dice, failure(dice), failure(dice)), dice.randint(1, 4)
    model, asked = with_spare(main, Server(dice), rest), []
    expected = ["main", *["spare"] * rest] * 2 + ["main", "main"]
    for _ in expected:
        asked.append("main" if main.word in await outcome(model) else "spare")
    expect(f"Who was asked first, with rest={rest} and a main that fails twice", asked, expected)
