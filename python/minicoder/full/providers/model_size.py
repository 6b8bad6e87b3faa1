"""How many parameters a model has: what its server says, or else what its name does."""

import re
from typing import Any

# As in 3B, 1.7b, e4b or 135M. Not A3B, the part of a large model that works at once, nor 1M, a window.
COUNT = re.compile(
    r"(?<![a-z\d.])e?(\d+(?:\.\d+)?(?=b)|\d\d+(?:\.\d+)?(?=m))([bm])(?![a-z\d])", re.IGNORECASE
)
UNITS = {"b": 1_000_000_000, "m": 1_000_000}


def parameters_in_name(name: str) -> int | None:
    counts = [round(float(number) * UNITS[unit.lower()]) for number, unit in COUNT.findall(name)]
    return max(counts, default=None)


def parameters_of_entry(entry: Any) -> int | None:
    match entry:
        case {"meta": {"n_params": int(count)}}:  # llama.cpp
            return count
        case {"details": {"parameter_size": str(words)}}:  # Ollama
            return parameters_in_name(words)
    return None
