"""The slash commands that an editor is offered."""

from acp import schema

from minicoder.chat import COMMAND, Chat

# An editor's thread is one conversation, and the editor has its own ways to leave it.
LEAVING = ("clear", "resume", "exit")


def commands_of(chat: Chat) -> schema.AvailableCommandsUpdate:
    hint = schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint="arguments, if any"))
    offered = []
    for name, about in chat.commands().items():
        if name not in LEAVING:
            offered.append(schema.AvailableCommand(name=name, description=about, input=hint))
    return schema.AvailableCommandsUpdate(available_commands=offered)


def refuse_leaving(line: str) -> None:
    found = COMMAND.fullmatch(line.strip())
    if found and found[1] in LEAVING:
        raise ValueError(
            f"There is no /{found[1]} here. Start, open or close a thread in your editor."
        )
