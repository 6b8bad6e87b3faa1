"""The model says what to do, as a short list of steps. Each step then becomes a call."""

import os
import re
import shlex
import sys

from minicoder.full.common.redact import holds_placeholder
from minicoder.full.guide.files import Files
from minicoder.full.guide.looking import where_to_start
from minicoder.full.guide.rewriting import changed_part, new_file, part_of_file, whole_file
from minicoder.full.guide.round import Round, Situation
from minicoder.full.guide.schemas import list_of, object_of, one_of, words
from minicoder.full.guide.story import told_of_words, told_of_write
from minicoder.messages import Json
from minicoder.tool import Call

MAX_STEPS = 5
BASIC_TOOLS = ("Read", "Grep", "Write", "Edit", "Bash")
STANDS_FOR = {
    "edit": "FILE",
    "create": "NEW FILE",
    "delete": "FILE",
    "read": "FILE",
    "run": "SHELL COMMAND",
    "use": "TOOL",
}

Intent = tuple[str, str]  # a kind of step, and its file, command or tool


def named_tools(now: Situation) -> list[str]:
    """Any other tool is offered when the request names it, or its MCP server."""
    said = set(re.findall(r"[\w-]+", now.job.request))
    named = []
    for name in now.tools:
        if name not in BASIC_TOOLS and said.intersection([name, *name.split("__")[1:]]):
            named.append(name)
    return named


def possible_steps(now: Situation) -> dict[str, Json]:
    """Each kind that makes sense now, and the schema of what goes with it."""
    files = now.files.choices(now.job)
    pages = now.job.pages()
    unread = [path for path in files if path not in pages or pages[path].goes_on]
    tools = named_tools(now)
    kinds = {}
    if files and "Read" in now.tools and ("Write" in now.tools or "Edit" in now.tools):
        kinds["edit"] = one_of(files)
    if "Write" in now.tools:
        kinds["create"] = words(200)
    deletable = [path for path in files if is_safe_for_rm(path)]
    if deletable and "Bash" in now.tools:
        kinds["delete"] = one_of(deletable)
    if unread and "Read" in now.tools:
        kinds["read"] = one_of(unread)
    if "Bash" in now.tools:
        kinds["run"] = words(500)
    if tools:
        kinds["use"] = one_of(tools)
    return kinds


def is_safe_for_rm(path: str) -> bool:
    """On Windows the shell may be PowerShell, which quotes in its own way and takes [a] for a wildcard."""
    return sys.platform != "win32" or not re.search(r"[\['\u2018\u2019]", path)


async def ask_for_plan(now: Situation, kinds: dict[str, Json]) -> tuple[str, list[Intent]]:
    has_acted = any(not step.only_looks for step in now.job.steps)
    question = "Say what is wrong or missing, and in which files. Then give the steps that put it right."
    if has_acted:
        question = "Say briefly whether that is done now. If it is, give no steps."
    fields = {"plan": words(400)}
    if now.rules and not has_acted:
        question = f"Say what the rules demand here. {question}"
        fields = {"rules": words(200), **fields}
    form = "".join(f'"{name}": ..., ' for name in fields)
    steps = ", ".join(f'{{"{kind}": {STANDS_FOR[kind]}}}' for kind in kinds)
    question = f'{now.brief}\n{question} Reply {{{form}"steps": [...]}}, where a step is one of {steps}.'
    any_step = {"anyOf": [object_of(**{kind: schema}) for kind, schema in kinds.items()]}
    fewest = 0 if has_acted else 1
    schema = object_of(**fields, steps=list_of(any_step, fewest, MAX_STEPS))
    answer = await now.interview.in_json(question, schema)
    intents = [intent_of(step, now.files) for step in answer["steps"]]
    return answer["plan"], list(dict.fromkeys(intents))


def intent_of(step: Json, files: Files) -> Intent:
    [(kind, target)] = step.items()
    if kind == "create" and target.startswith("~/"):
        target = os.path.expanduser(target)
    if kind == "create" and files.exists(target):
        kind = "edit"
    if kind in ("edit", "read", "delete"):
        target = files.name_of(target)
    return kind, target


async def act(now: Situation) -> Round | None:
    """The next calls, or None if there are none to make."""
    kinds = possible_steps(now)
    if not kinds:
        return None
    plan, intents = await ask_for_plan(now, kinds)
    reads = reads_first(now, intents)
    if reads.calls:
        return reads  # and then it plans again
    now.interview.story.append(told_of_words(plan))
    actions = Round(plan)
    for kind, target in intents:
        call = await call_for(now, kind, target)
        if call is None or (not actions.calls and is_repeat(now, call)):
            continue
        actions.calls.append(call)
        if holds_placeholder(Call("", *call)):  # it will fail, and a later step might delete the only copy
            break
    return actions if actions.calls else None


def reads_first(now: Situation, intents: list[Intent]) -> Round:
    pages = now.job.pages()
    reads = Round()
    for path in dict.fromkeys(target for kind, target in intents if kind in ("edit", "read")):
        if path in now.job.unusable():
            continue
        if path not in pages:
            reads.calls.append(("Read", now.files.read(path, where_to_start(now, path))))
        elif ("read", path) in intents:
            reads.calls.append(("Read", now.files.read(path, pages[path].last_line + 1)))
    return reads


def is_repeat(now: Situation, call: tuple[str, Json]) -> bool:
    """Was it among the last calls made? With nothing new before it, it would only end the same way."""
    return any((step.name, step.arguments) == call for step in now.job.last_round)


async def call_for(now: Situation, kind: str, target: str) -> tuple[str, Json] | None:
    if kind == "run":
        return "Bash", {"command": target}
    if kind == "delete":
        return "Bash", {"command": f"rm {shlex.quote(now.files.absolute(target))}"}
    if kind == "use":
        tool = now.tools[target]
        question = f"{now.brief}\n{tool.name}: {tool.description}\nGive its arguments, as JSON."
        return tool.name, await now.interview.in_unchecked_json(question, tool.schema)
    if kind == "create":
        return write(now, target, await new_file(now.interview, now.brief, target))
    return await change(now, target)


async def change(now: Situation, path: str) -> tuple[str, Json] | None:
    page = now.job.pages().get(path)
    if page is None:
        return None
    if page.is_short:
        content = await whole_file(now.interview, now.brief, path, page)
        if content.rstrip() == page.text.rstrip():
            return None
        if not page.text or ("Write" in now.tools and path not in now.disguised):
            return write(now, path, content)
        before, after = changed_part(page, content)  # a Write would save any disguise
    else:
        before, after = await part_of_file(now.interview, now.brief, path, page)
    if after == before:
        return None
    return "Edit", {"file_path": now.files.absolute(path), "old_string": before, "new_string": after}


def write(now: Situation, path: str, content: str) -> tuple[str, Json]:
    now.interview.story.append(told_of_write(path, content))  # the next file may have to fit this one
    return "Write", {"file_path": now.files.absolute(path), "content": content}
