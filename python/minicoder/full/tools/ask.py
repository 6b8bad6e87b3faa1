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
    multiple: bool = Field(default=False, alias="multiSelect")

    def posed(self) -> Question:
        labels = []
        descriptions = []
        for option in self.options:
            if isinstance(option, str):
                option = Option(label=option)
            if option.label.strip():
                labels.append(option.label.strip())
            if option.description:
                descriptions.append(f"{option.label}: {option.description}")
        distinct = tuple(dict.fromkeys(labels))
        # The prefix keeps the model's words from passing for a request for permission.
        return Question(f"The agent asks: {self.question}", "\n".join(descriptions), distinct, self.multiple)


class AskUserQuestion(Arguments):
    """Ask the user up to four questions, only when a choice is theirs to make.
    They can also answer in their own words."""

    questions: list[Annotated[Choice, SCHEMA]] = Field(min_length=1, max_length=MAX_QUESTIONS)


def ask_tool(ask: Ask) -> Tool:
    async def run(args: AskUserQuestion) -> Result:
        lines = []
        for choice in args.questions:
            answer = await ask(choice.posed())
            said = ", ".join(words for words in (*answer.chosen, answer.text) if words)
            lines.append(choice.question)
            if not said:
                lines.append(NO_ANSWER)
                break
            lines.append(f"The user answered: {said}")
        return Result("\n".join(lines))

    return define(AskUserQuestion, run, lambda _: Access("internal"))
