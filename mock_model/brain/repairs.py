"""The small repairs that can be tried on a Python file: one operator, comparison, word or constant each.

It knows which slips are common. It does not know what the code is for, or which test is failing.
"""

import ast
import io
import keyword
import re
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from mock_model.brain.wording import occurs_once

# For each token, what may have been meant, likeliest first.
SWAPS = {
    "<": "<= > >=",
    "<=": "< >= >",
    ">": ">= < <=",
    ">=": "> <= <",
    "==": "!= >= <=",
    "!=": "==",
    "+": "- *",
    "-": "+ *",
    "*": "/ + // **",
    "/": "* //",
    "//": "/ * %",
    "%": "//",
    "**": "*",
    "+=": "-=",
    "-=": "+=",
    "*=": "/= +=",
    "/=": "*=",
    "<<": ">>",
    ">>": "<<",
    "&": "|",
    "|": "&",
    "and": "or",
    "or": "and",
}
OPPOSITES = [("True", "False"), ("min", "max"), ("any", "all"), ("break", "continue")]
WORDS = dict(OPPOSITES) | {second: first for first, second in OPPOSITES}
NUMBERS_ONLY = ("-", "/", "//", "**")  # no list or string can stand before these
COMPARISON = 1.2  # a little likelier to be wrong than other operators
EACH_LATER_SWAP = 0.6  # how much less likely than the one before it

# Pairs of numbers that a test found unequal, which hint at a wrong constant.
Mismatches = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Repair:
    path: str
    line: int
    column: int
    old: str
    new: str
    odds: float

    def applied_to(self, source: str) -> str:
        lines = source.split("\n")
        text = lines[self.line - 1]
        start = text[: self.column]
        if not self.new and self.old != "not ":  # the space before a `+ 1` goes with it
            start = start.rstrip()
        lines[self.line - 1] = start + self.new + text[self.column + len(self.old) :]
        return "\n".join(lines)


@lru_cache(maxsize=32)  # every request replays the search from its start
def repairs(path: str, source: str, mismatches: Mismatches) -> tuple[Repair, ...]:
    return tuple(_repairs(path, source, mismatches))


def _repairs(path: str, source: str, mismatches: Mismatches) -> Iterator[Repair]:
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(source).readline))
        summing = _lines_of(ast.For, source) - _lines_of(ast.While, source)
    except (tokenize.TokenError, SyntaxError):
        return
    tokens = [token for token in tokens if token.type not in (tokenize.NL, tokenize.COMMENT)]
    brackets: list[bool] = []  # for each open "[", whether it starts a list and not a subscript
    for before, token in zip(tokens[-1:] + tokens, tokens, strict=False):
        line, column = token.start
        ends_value = before.type in (tokenize.NAME, tokenize.NUMBER, tokenize.STRING)
        after_value = before.string in (")", "]", "}", "True", "False", "None") or (
            ends_value and not keyword.iskeyword(before.string)
        )
        after_sequence = before.type == tokenize.STRING
        if before.string == "]" and brackets:
            after_sequence = brackets.pop()
        if token.string == "[":
            brackets.append(not after_value)
        if token.type == tokenize.NUMBER:
            options = _for_number(token.string, mismatches)
        elif token.string == "=" and line in summing:
            options = _for_assignment(token.line[:column], token.line[column:])
        else:
            options = _for_word(token.string, token.line[:column], token.line[column:], after_value)
        for old, new, odds in options:
            if not (after_sequence and new in NUMBERS_ONLY):
                yield Repair(path, line, column, old, new, odds)


def _lines_of(loop: type[ast.For | ast.While], source: str) -> set[int]:
    loops = [node for node in ast.walk(ast.parse(source)) if isinstance(node, loop)]
    return {line for node in loops for line in range(node.lineno, (node.end_lineno or 0) + 1)}


def _for_assignment(left: str, right: str) -> Iterator[tuple[str, str, float]]:
    """Not in a `while`, nor where the target is added to itself: such a try could fill all memory."""
    target = re.fullmatch(r"\s+([\w.]+)(\[.*\])? ", left)
    if target and not re.search(rf"\b{re.escape(target[1])}\b", right):
        yield "=", "+=", 0.6 if target[2] else 0.3


def _for_word(word: str, left: str, right: str, after_value: bool) -> Iterator[tuple[str, str, float]]:
    if word in SWAPS and after_value:
        odds = COMPARISON if word in ("<", "<=", ">", ">=") else 1
        by_one = re.match(r"[+-] ?1(?![\w.])", right)
        for rank, new in enumerate(SWAPS[word].split()):
            chance = odds * EACH_LATER_SWAP**rank
            if by_one and new == "*":  # `* 1` is the same as nothing
                yield by_one[0], "", chance
            else:
                yield word, new, chance
    elif word in WORDS:
        yield word, WORDS[word], 0.8
    elif right.startswith("not "):
        yield "not ", "", 0.6
    elif word == "is" and not right.startswith("is not"):
        yield word, "is not", 0.5
    elif word == "in" and after_value and not re.search(r"\bfor [\w, ()]*$", left):
        yield word, "not in", 0.5
    elif word == "if" and re.match(r"if [\w.]+(\(.*\))?:", right):
        yield word, "if not", 0.3
    elif word == "range":
        unclosed_call = re.match(r"range\((?:[^()]|\([^()]*\))*(?=\))", right)
        if unclosed_call:
            yield unclosed_call[0], f"{unclosed_call[0]} + 1", 0.3
            yield unclosed_call[0], f"{unclosed_call[0]} - 1", 0.3


def _for_number(text: str, mismatches: Mismatches) -> Iterator[tuple[str, str, float]]:
    if not re.fullmatch(r"\d+(\.\d+)?", text):
        return
    value = float(text)
    guesses = {value - 1: 0.5, value + 1: 0.5} if value.is_integer() else {value - 1: 0.2}
    if re.fullmatch(r"10+", text):
        guesses = {value * 10: 0.6, value / 10: 0.55} | guesses
    for one, other in mismatches:
        for got, wanted in ((one, other), (other, one)):  # a test may name them in either order
            for guess in (value + wanted - got, value * wanted / got if got else -1):
                if abs(guess - round(guess, 2 if "." in text else 0)) < 1e-9:
                    guesses.setdefault(round(guess, 2), 0.7 if value == got else 0.15)
    for guess, odds in guesses.items():
        if guess >= 0 and guess != value:
            yield text, str(guess if "." in text else int(guess)), odds


def smallest_edit(before: str, after: str, line: int) -> tuple[str, str]:
    """The changed line, with just enough lines around it that both the edit and its undoing are unique."""
    old_lines, new_lines = before.split("\n"), after.split("\n")
    for margin in range(len(old_lines)):
        around = slice(max(line - 1 - margin, 0), line + margin)
        old, new = "\n".join(old_lines[around]).lstrip(), "\n".join(new_lines[around]).lstrip()
        if occurs_once(old, before) and occurs_once(new, after):
            break
    return old, new
