"""A here-document with a quoted marker is only text. Leave it out, and the rest of a line can be judged.

Only the two usual forms are taken, after a start so simple that they cannot be inside something else.
"""

import re

# Plain characters and simple quotes, up to a space.
START = r"""\A(?P<start>(?:[^'"\\<#`$()]|'[^']*'|"[^"\\$`]*")*?[ ])"""
# <<'EOF'
MARKER = r"""<<[ ]?(?P<quote>['"])(?P<marker>\w+)(?P=quote)"""
# Whole lines, up to the first that starts with the marker.
BODY = r"(?P<body>(?:(?!(?P=marker)).*\n)*+)(?P=marker)"
# The first form: python - <<'EOF'
INPUT = re.compile(rf"{START}{MARKER}(?P<rest>(?:[ ][\w >|&./-]*)?\n){BODY}$", re.MULTILINE)
# The second: git commit -m "$(cat <<'EOF'
ARGUMENT = re.compile(rf"""{START}"\$\(cat[ ]{MARKER}\n{BODY}\n[ ]*\)"(?P<rest>[\w\s>|&;./-]*)\Z""")
# Bash 3, which macOS has, finds the end of $( by counting brackets and quotes, even those in the text.
BALANCED = re.compile(r"""(?:[^()\\]|\\[^()]|\([^()'"`\\#{}\n]*\))*+""")


def without_heredoc(line: str) -> str:
    if "<<" not in line:
        return line
    found = ARGUMENT.match(line)
    if found and BALANCED.fullmatch(found["body"]):
        quoted = re.sub(r'[\\"$`]', r"\\\g<0>", found["body"].rstrip("\n"))
        return f'{found["start"]}"{quoted}"{found["rest"]}'
    return INPUT.sub(r"\g<start>\g<rest>", line)
