"""The chat's way to the screen: its events go to the view, and its questions take over the keyboard."""

import asyncio

from rich.console import Console

from minicoder.events import Event
from minicoder.full.terminal.driver import Front
from minicoder.full.terminal.greeting import start_line
from minicoder.full.terminal.keys import HELP
from minicoder.full.terminal.menu import Menu
from minicoder.full.terminal.picker import Picker
from minicoder.full.terminal.screen import SPIN_SECONDS, Screen
from minicoder.full.terminal.view import View
from minicoder.question import Answer, Question
from minicoder.tool import Call

QUIET_SECONDS = 0.4  # the keyboard must rest this long before a question takes it over
QUIET_MID_SENTENCE_SECONDS = 1.5


class Dialogue(Front):
    def __init__(self, screen: Screen, drawing: asyncio.Task[None], *, thinking: bool) -> None:
        self.area = screen.area
        self.app = screen.app
        self.drawing = drawing
        console = Console(color_system="standard", legacy_windows=False)
        self.view = View(console, thinking=thinking, folder=str(self.area.root))
        self.area.view = self.view
        self.view.greet(start_line(self.area.root))
        self.app.invalidate()
        self.one_question = asyncio.Lock()
        self.quiet = 0.0  # seconds since the last key, counted only while a question waits
        self.app.key_processor.before_key_press += self.end_quiet

    def show(self, event: Event, parent: Call | None) -> None:
        self.view.show(event, parent)
        self.app.invalidate()

    def echo(self, line: str) -> None:
        self.view.echo(line)
        if line == "/help":
            self.view.say(HELP)
        self.app.invalidate()

    def idle(self, unsent: str) -> None:
        self.view.end_text()
        self.view.top.drop_calls()
        self.area.put_back(unsent)
        self.app.invalidate()

    async def close(self) -> None:
        if self.area.menu:
            self.area.menu.decline()
        if self.app.is_running and not self.app.is_done:
            self.app.exit()
        await asyncio.wait([self.drawing])

    async def ask(self, question: Question) -> Answer:
        async with self.one_question:
            if self.area.controls.leaving.is_set():
                return Answer()
            self.view.pose(question)
            menu = Picker(question, self.view.console) if question.searchable else Menu(question)
            self.area.menu = menu
            self.app.invalidate()
            answer = Answer()
            try:
                if self.area.draft.text or not question.searchable:  # a stray key in a search does no harm
                    await self.wait_for_quiet(menu)
                self.hand_keyboard(to_question=True)
                answer = await menu.reply
            finally:
                self.area.menu = None
                self.view.answer(answer)
                self.hand_keyboard(to_question=False)
            return answer

    def hand_keyboard(self, *, to_question: bool) -> None:
        self.area.answering = to_question
        self.area.words.reset()
        self.app.layout.focus(self.area.words if to_question else self.area.draft)
        self.app.invalidate()

    async def wait_for_quiet(self, menu: Menu) -> None:
        """Keys that were on their way before the user saw the question belong to the prompt."""
        self.quiet = 0
        while not menu.reply.done():
            self.quiet += SPIN_SECONDS  # not by the clock: while the loop is busy, nothing is drawn or read
            await asyncio.sleep(SPIN_SECONDS)
            needed = QUIET_MID_SENTENCE_SECONDS if self.area.draft.text else QUIET_SECONDS
            if self.quiet >= needed:
                return

    def end_quiet(self, _: object) -> None:
        self.quiet = 0
