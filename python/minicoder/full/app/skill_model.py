"""A skill's `model`, which stands in for the main one until the prompt is answered."""

from collections.abc import Callable
from dataclasses import dataclass

from minicoder.events import Events
from minicoder.full.app.models import Models
from minicoder.full.skills.listing import Skill
from minicoder.model import Model, Request

MAX_SHARE_OF_WINDOW = 0.8


@dataclass
class SkillModel:
    models: Models
    tell: Callable[[str], None]
    name: str | None = None  # None: the main model

    def use(self, skill: Skill) -> None:
        if not skill.model:
            return
        meant = self.models.meant_by(skill.model)
        if meant != self.models.meant_by(self.name):
            self.tell(f"/{skill.name} runs on {meant}.")
            self.name = skill.model

    def or_main(self, size: Callable[[], int]) -> Model:
        """`size` gives the conversation's tokens. It is never compacted to suit a passing model."""

        def stream(request: Request) -> Events:
            models = self.models
            window = models.window_of(self.name)
            if window < models.window and size() > window * MAX_SHARE_OF_WINDOW:
                small = models.meant_by(self.name)
                self.tell(f"This conversation is too long for {small}, so {models.name} goes on.")
                self.name = None
            return models.named(self.name)(request)

        return stream
