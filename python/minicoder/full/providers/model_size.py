"""How many parameters a model has: what its server says, or else what its name does."""

import re
from typing import Any

COUNT = re.compile(r"(?<![\d.x])(\d+(?:\.\d+)?)([bm])(?![a-z\d])", re.IGNORECASE)  # 3B, 1.7b, 135M
UNITS = {"b": 1_000_000_000, "m": 1_000_000}


def parameters_in_name(name: str) -> int | None:
    """The largest count, since "30B-A3B" has thirty billion and uses three at a time."""
    counts = [round(float(number) * UNITS[unit.lower()]) for number, unit in COUNT.findall(name)]
    return max(counts, default=None)


def parameters_of_entry(entry: Any) -> int | None:
    match entry:
        case {"meta": {"n_params": int(count)}}:  # llama.cpp
            return count
        case {"details": {"parameter_size": str(words)}}:  # Ollama
            return parameters_in_name(words)
    return None
