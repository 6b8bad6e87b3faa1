"""The `minicoder` command. It loads as little as it can before there is something on screen."""

import argparse
import gc
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

from minicoder.full.common.version import VERSION
from minicoder.options import first_line, options_from, parser, swallowed_prompt

if TYPE_CHECKING:
    from minicoder.full.terminal.chat_protocol import Chat, Show
    from minicoder.question import Ask


def started() -> None:
    """All that is loaded now stays for good, so the garbage collector need never look at it."""
    gc.freeze()
    gc.enable()


def converse(arguments: argparse.Namespace) -> int:
    import asyncio

    from minicoder.full.terminal.interact import interact
    from minicoder.transcript import project_folder

    options = options_from(arguments)
    first = first_line(arguments)
    if options.resume == "?":
        options = replace(options, resume=None)
        first = "/resume"

    @asynccontextmanager
    async def opening(ask: "Ask", show: "Show") -> AsyncIterator["Chat"]:
        # In a thread, so that the user can start typing meanwhile.
        module = await asyncio.to_thread(import_module, "minicoder.chat")
        async with module.open_chat(options, ask, show) as chat:
            started()
            yield chat
            if chat.conversation.history.messages:
                short_id = chat.conversation.path.stem[:8]
                chat.project.tell(f"To come back: minicoder --resume {short_id}")

    history_file = project_folder(options.root) / "history"
    interact(opening, options.root, history_file, first, thinking=arguments.thinking)
    return 0


def clash_in(arguments: argparse.Namespace) -> str:
    """Why these options do not go together, or nothing."""
    option = swallowed_prompt(arguments)
    if option:
        return f"{option} takes all that follows it, so put the prompt first"
    if arguments.acp:
        one_conversation = (
            arguments.resume is not None or arguments.session_id or arguments.json_schema
        )
        if arguments.prompt or arguments.team or arguments.input_format or one_conversation:
            return "with --acp, the editor sends the prompts and chooses the conversation"
    for_scripts = arguments.output_format != "text" or arguments.json_schema is not None
    if not arguments.print and (for_scripts or arguments.verbose):
        return "--output-format, --json-schema and --verbose need -p"
    if arguments.resume == "?" and (arguments.print or arguments.prompt):
        return "--resume needs an id here; --continue takes the latest conversation"
    if arguments.input_format == "stream-json":
        if arguments.output_format != "stream-json":
            return "--input-format stream-json needs --output-format stream-json"
        if arguments.prompt or arguments.team:
            return "with --input-format stream-json, every prompt goes on standard input"
    elif arguments.permission_prompt_tool:
        return "--permission-prompt-tool needs --input-format stream-json"
    return ""


def main() -> int:
    made = parser()
    arguments = made.parse_args()
    typing = sys.stdin and sys.stdin.isatty()
    if not typing or arguments.input_format:
        arguments.print = True
    clash = clash_in(arguments)
    if clash:
        made.error(clash)
    if arguments.version:
        print(VERSION)
        return 0
    try:
        os.getcwd()
    except FileNotFoundError:
        sys.exit("minicoder: the current folder has been deleted.")
    gc.disable()  # until `started`: importing makes many objects and no garbage
    try:
        if arguments.acp:
            from minicoder.acp.stdio import serve_editor

            return serve_editor(options_from(arguments), started)
        if not arguments.print:
            return converse(arguments)
        from minicoder.headless import answer

        return answer(arguments, started)
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, sys.stdout.fileno())  # or Python complains as it exits
        return 141
    except (ValueError, OSError) as error:
        from minicoder.console import visible

        print(f"minicoder: {visible(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
