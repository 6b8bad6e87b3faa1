"""The little English that the brain knows: where clauses end, what is quoted, and which words matter."""

import re

MAX_QUOTED_LINES = 60
MAX_QUOTED_WIDTH = 400

QUOTE = re.compile(
    r"""`[^`]*`|(?<![^\s(=\[:,])(?:"(?:\\.|[^"\\])*"|'[^\n]*?'(?!\w))|“[^”]*”|(?<=\s)\{\s*".*\}""", re.S
)
VERBS = (
    "read|show|open|print|list|search|grep|find|look|create|write|make|overwrite|replace|change|append|add|"
    "delete|remove|run|execute|use|call|fix|explore|remember|forget|convert|tell|what|ask|summari[sz]e|"
    "commit|push|rename|move|copy|explain|describe|count|how|why|where|which|give|update|install|put|rerun"
)
LIST_JOINT = r",? and |, "
FULL_STOP = re.compile(r"(?<=[^\s.=])(,? please)?[.!]$")  # not the dot in `ls .` or `path=.`
SENTENCE_END = re.compile(r"(?<=[.?!])(?<!\s\.)(?<!\.\.)\s+|\n")
CLAUSE_END = re.compile(
    r"(?:[,;]|,? and|,? but|,? then|,? and then|,? and also)\s+"
    rf"(?=(?:(?:then|also|finally|please|can you|could you) )*(?:{VERBS}|never|do not|don't)(?:\s|[.!?]*$))",
    re.I,
)
# In such a sentence a later verb is no order of its own: "Remember that we lint and run the tests".
ONE_PIECE = re.compile(
    r"(remember|forget|never|always|do not|don't|if|unless|when|once|\w+ an? (sub-?)?agent)\b"
    r"|in \S+ (replace|change) ",
    re.I,
)
# "We lint and run the tests" is one remark, but "I am new, list the files" is a remark and an order.
ABOUT_US = re.compile(r"(we|i)\b", re.I)
AFTER_A_REMARK = re.compile(rf"(?=[,;]| and (?:please )?remember){CLAUSE_END.pattern}", re.I)
POLITE = re.compile(
    r"(?:(?:please|now|then|also|first|next|finally|afterwards|after that|and|just|(?:can|could|would) you"
    r"|I(?: want| need|'d like| would like) you to|go ahead and|let's|pls|-|\d+\)"
    rf"|(?:hi|hey|hello|ok|okay|so|yes|thanks|great|cool)(?=,| (?:can|could|please|now|{VERBS})\b)),? )*",
    re.I,
)
FILE_NAME = re.compile(r"(?<![\w./\\-])(?:[A-Z]:)?[\w./\\~-]*\.[A-Za-z]\w*(?![\w(/])")
COMMON = (
    "a about all an and any are as at be by can did do does for from get had has have how i if in into is "
    "it its me my of on or our out please s say said should tell that the their them there this to us use "
    "was we were what when where which who why will with you your"
)


def masked(text: str) -> str:
    """The text with the inside of each quotation blanked, so that patterns cannot match there."""
    return QUOTE.sub(lambda quote: "`" + "_" * (len(quote[0]) - 2) + "`", text)


def unquoted(text: str) -> str:
    text = text.strip()
    if not QUOTE.fullmatch(text):
        return text
    return text[1:-1].replace('\\"', '"') if text[0] == '"' else text[1:-1]


def split(text: str, separator: re.Pattern[str] | str) -> list[str]:
    """Like `re.split`, but never inside a quotation."""
    parts = []
    start = 0
    for found in re.finditer(separator, masked(text)):
        parts.append(text[start : found.start()].strip())
        start = found.end()
    parts.append(text[start:].strip())
    return [part for part in parts if part]


def clauses(text: str) -> list[str]:
    parts: list[str] = []
    for sentence in split(text, SENTENCE_END):
        opening = _without_lead_in(sentence, parts)
        if ONE_PIECE.match(opening) or opening.lower().startswith("find and fix"):
            pieces = [opening]
        else:
            pieces = split(opening, AFTER_A_REMARK if ABOUT_US.match(opening) else CLAUSE_END)
        for piece in pieces:
            parts.append(_without_lead_in(piece, parts))
    return [FULL_STOP.sub("", part) for part in parts if re.search(r"[^\d.]", part)]


def _without_lead_in(text: str, earlier_clauses: list[str]) -> str:
    """Drop "please", "then" and the like. After another clause "first" changes the order, so it stays."""
    bare = POLITE.sub("", text, count=1)
    if earlier_clauses and "first" in text.removesuffix(bare).lower():
        return text
    return bare


def items(text: str) -> list[str]:
    """The members of "a, b and c"."""
    return [unquoted(part) for part in split(text, LIST_JOINT)]


def match(pattern: str, clause: str) -> dict[str, str] | None:
    """The named parts of a clause that fits the pattern, with their quotation marks still on."""
    found = re.fullmatch(rf"(?:{pattern})[?!]*", masked(clause).replace("’", "'"), re.I | re.S)
    if not found:
        return None
    return {name: clause[slice(*found.span(name))] for name, part in found.groupdict().items() if part}


def keywords(text: str) -> set[str]:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return {re.sub(r"(?<=\w{3})(ing|ed|es|s|e)$", "", word) for word in set(words) - set(COMMON.split())}


def is_question(clause: str) -> bool:
    opening = r"(what|which|where|when|who|why|how|is|are|do|does|did|tell me|remind me)\b"
    return clause.endswith("?") or bool(re.match(opening, clause, re.I))


def is_rule(clause: str) -> bool:
    return bool(re.match(r"(never|do not|don't|always)\b", clause, re.I))


def is_statement(clause: str) -> bool:
    verb = r"^(i|we|my|our|the|this|it)\b|\b(is|are|was|were|has|have|uses|prefers?|must)\b"
    return (
        not is_question(clause)
        and not re.match(rf"({VERBS}|go|if|unless)\b", clause, re.I)
        and bool(re.search(verb, clause, re.I))
    )


def quotation(text: str) -> str:
    """A fenced quotation of bounded size: the start and the end, where a verdict usually is."""
    lines = [shortened(line, MAX_QUOTED_WIDTH) for line in text.strip("\n").splitlines()]
    extra = len(lines) - MAX_QUOTED_LINES
    if extra > 0:
        lines[MAX_QUOTED_LINES - 10 : -10] = [f"[{extra} lines left out]"]
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([fence, *lines, fence])


def occurs_once(part: str, text: str) -> bool:
    """`text.count` would miss a second place that overlaps the first."""
    return part in text and text.find(part) == text.rfind(part)


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def listed(parts: list[str], joint: str = "and") -> str:
    """The parts as "a, b and c"."""
    return f"{', '.join(parts[:-1])} {joint} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")
