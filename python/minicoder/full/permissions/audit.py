"""The log of every decision, and why it was made."""

import json
import time
from dataclasses import dataclass, field
from pathlib import Path

from minicoder.full.common.folders import private
from minicoder.messages import Json
from minicoder.permissions.policy import Decision, Verdict
from minicoder.tool import Call

MAX_LOGGED_CHARS = 2_000


@dataclass
class Audit:
    path: Path
    denials: list[Json] = field(default_factory=list)

    def record(self, call: Call, target: str, mode: str, decision: Decision) -> None:
        if decision.verdict == Verdict.DENY:
            self.denials.append({"tool_name": call.name, "tool_use_id": call.id, "tool_input": call.input})
        entry = {
            "version": 1,
            "time": round(time.time(), 3),
            "id": call.id,
            "tool": call.name,
            "mode": mode,
            "target": target[:MAX_LOGGED_CHARS],
            "decision": decision.verdict.name.lower(),
            "reason": decision.reason,
        }
        with open(self.path, "ab", opener=private) as log:
            log.write(json.dumps(entry).encode() + b"\n")
