"""AskUserQuestion: the model's way to a decision that is the user's. It knows nothing of the screen."""

from typing import Annotated

from pydantic import BaseModel, Field, WithJsonSchema

from minicoder.question import Ask, Question
from minicoder.tool import Access, Arguments, Result, Tool, define

MAX_QUESTIONS = 4
NO_ANSWER = "Nobody answered. Go on with your best judgement, and say what you assumed."
# Only the short form is advertised. Models that know the long one may still send it.
OPTIONS = {"type": "array", "items": {"type": "string"}}
FIELDS = {"question": {"type": "string"}, "options": OPTIONS, "multiSelect": {"type": "boolean"}}
SCHEMA = WithJsonSchema({"type": "object", "properties": FIELDS, "required": ["question", "options"]})


class Option(BaseModel):
    label: str
    description: str = ""


class Choice(BaseModel):
    question: str = Field(pattern=r"\S")
    options: list[Option | str] = []
    multiple: bool = Field(False, alias="multiSelect")

    def posed(self) -> Question:
        options = [Option(label=each) if isinstance(each, str) else each for each in self.options]
        labels = dict.fromkeys(each.label.strip() for each in options if each.label.strip())
        detail = "\n".join(f"{each.label}: {each.description}" for each in options if each.description)
        # The prefix keeps the model's words from passing for a request for permission.
        return Question(f"The agent asks: {self.question}", detail, tuple(labels), self.multiple)


class AskUserQuestion(Arguments):
    """Ask the user up to four questions, only when a choice is theirs to make.
    They can also answer in their own words."""

    questions: list[Annotated[Choice, SCHEMA]] = Field(min_length=1, max_length=MAX_QUESTIONS)


def ask_tool(ask: Ask) -> Tool:
    async def run(args: AskUserQuestion) -> Result:
        lines = []
        for choice in args.questions:
            answer = await ask(choice.posed())
            said = ", ".join(filter(None, (*answer.chosen, answer.text)))
            lines += [choice.question, f"The user answered: {said}" if said else NO_ANSWER]
            if not said:
                break
        return Result("\n".join(lines))

    return define(AskUserQuestion, run, lambda _: Access("internal"))
