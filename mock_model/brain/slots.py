"""The blanks in a rule's pattern. Each takes only words that can mean nothing else.

That is what keeps the brain from guessing: "type hints" is no text to write, "it" is no command, and "the old
ones" is no path. Patterns see a clause with its quotations masked, so one quotation is one word.
"""

from mock_model.brain.wording import COMMON

# Words that point at something, or limit something. They are never a value by themselves.
VAGUE = (
    "one ones these those they he she him here something anything everything nothing each every both some "
    "else other others more not no only but except unless until before after without instead again too also "
    "then so whether while"
)
GRAMMAR = "|".join(f"{COMMON} {VAGUE}".split())
NOT_GRAMMAR = rf"(?!(?:{GRAMMAR})(?![^\s,?]))"


def several(slot: str) -> str:
    """One, or a list such as "a, b and c"."""
    return rf"{slot}(?:(?:,? and |, ){slot})*"


QUOTED = r"`_*`"
WORD = rf"{NOT_GRAMMAR}[^\s,?]+"
# No English word looks like these: snake_case, CAPITALS, camelCase, or a name with its brackets.
CODE_WORD = rf"(?:{QUOTED}|(?=\w*_)\w+(?:\(\))?|\w+\(\)|(?-i:[A-Z]{{2,}}|(?=\w*[a-z][A-Z])\w+))"
A_NAME = rf"(?:{QUOTED}|{NOT_GRAMMAR}[^\W\d]\w*(?:\(\))?)"
NAME = rf"(?:the )?(?:function |method |class )?(?P<name>{A_NAME})(?: function| method| class)?"
CODE_NAME = rf"(?:the )?(?P<name>{CODE_WORD}|{A_NAME}(?= function))(?: function)?"

A_FILE = rf"(?:{QUOTED}|[^\s,?`*]*[./][\w-]+|readme|changelog|license|makefile|dockerfile)"
THE_FILE = (
    r"(?:the |a |an |my )?(?:new |empty )?(?:python |text |markdown )?(?:files? |script )?(?:called |named )?"
)
PATH = rf"{THE_FILE}(?P<path>{A_FILE})(?: file)?"
PATHS = rf"{THE_FILE}(?P<paths>{several(f'(?:the )?{A_FILE}')})(?: files?)?"
IN_PATH = rf"(?: (?:in|from|of) {PATH})?"

PROJECT = (
    r"(?:this|the|my|our) (?:whole |current |entire )?"
    r"(?:project|repo|repository|code|code ?base|program|app|folder|directory)"
)
A_FOLDER = rf"(?:{QUOTED}|[^\s,?`*]+/|the {WORD} (?:folder|directory|package))"
FOLDER = rf"(?P<folder>{PROJECT}|here|{several(f'(?:{A_FOLDER}|{WORD})')})"
IN_FOLDER = rf"(?: here| (?:in|under|inside|of|across) {FOLDER})?"
KIND = r"(?:(?P<kind>python|markdown|text|test|py|md|txt|csv|json|log|toml|yaml|\*?\.\w+) )?"
TESTS = r"(?:all )?(?:of )?(?:the |my |our |this |that )?(?:failing |broken |unit )*(?:tests?|test suite)"

# Text to look for may be one bare word, since a search changes nothing and says what it looked for.
SOUGHT = rf"(?:the (?:word|text|string) )?(?P<text>{several(WORD)})"
# Text to write is quoted, or is something that no description could be.
PLAINLY_TEXT = rf"{QUOTED}|(?:hello|hi)(?:,? world)?!?|[\d.]*\d|[\w.]+@[\w.]+"
# After "says", a few words with no grammar in them are the text itself: "that says buy milk".
SAYING = rf"{WORD}(?: {WORD}){{0,3}}"
LABEL = r"(?:(?:the|a|a new) (?:line|text|words?|contents?|note|entry)(?: saying| that says)?:? )?"
LITERAL = rf"{LABEL}(?P<text>{PLAINLY_TEXT})"

PROGRAM = r"(?:ls|pwd|cat|echo|python3?|pytest|git|wc|head|tail|date|whoami|sleep|ruff|mypy)"
SCRIPT = r"[\w/.-]+\.py"
COMMANDS = rf"(?P<commands>{several(QUOTED)}|{SCRIPT}|{PROGRAM}(?: {WORD})*)"
