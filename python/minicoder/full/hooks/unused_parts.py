"""The parts of a `hooks` section that have no effect here, and why."""

from collections.abc import Iterator
from pathlib import Path

from minicoder.full.common.unused import Unused
from minicoder.full.hooks.section import EVENTS, REQUIRED_FIELD, Action
from minicoder.messages import Json

# Events that Minicoder lacks, and whose hooks can stop nothing.
ONLY_WATCHING = (
    *("Setup", "SubagentStart", "PostCompact", "StopFailure"),
    *("InstructionsLoaded", "CwdChanged", "FileChanged"),
)


def unused_parts(section: Json, path: Path) -> Iterator[Unused]:
    """Of a section that `read_hooks` has accepted."""
    for event, groups in section.items():
        if event in EVENTS:
            for group in groups:
                yield from unused_in_group(event, group, path)
        elif groups:
            may_guard = event[:1].isupper() and event not in ONLY_WATCHING  # `pre` is no agent's event
            words = f"the hooks for {event} never run: Minicoder has no such event"
            yield Unused(path, words, urgent=may_guard)


def unused_in_group(event: str, group: Json, path: Path) -> Iterator[Unused]:
    fields = [field.alias or name for name, field in Action.model_fields.items()]
    unknown = [key for key in group if key not in ("matcher", "hooks")]
    for action in group["hooks"]:
        if action["type"] in REQUIRED_FIELD:
            unknown += [key for key in action if key not in fields]
        else:
            words = f"a {event} hook of type {action['type']}: it cannot run, so what it guards is held back"
            yield Unused(path, words, urgent=True)
    for key in unknown:
        yield Unused(path, f"{key}, in a {event} hook: Minicoder has no such field")
