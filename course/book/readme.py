"""The README.md of a chapter's folder."""

import ast

from course.chapters import Chapter
from course.diff import lines_added, sides

TEMPLATE = """\
<!-- Made by `python run.py docs --update`. -->

# {number}. {title}

{summary} **[Read the chapter]({page}).**

From the top of the repository, with no key, watch the task fail without this chapter:

<!-- fails -->
```sh
python run.py {number} --before
```

Run the same task with it, on the mock model:

```sh
python run.py {number}
```

See the code that is new:

```sh
python run.py {number} --diff
```

This folder stands alone. To use a copy of it on a real project, install {needs}, \
set `ANTHROPIC_API_KEY`, and run its `main.py` from that project's folder.

## What is new

{lines} lines, not counting blank ones.

| File | | What it is |
|---|---|---|
{rows}
"""


def readme(chapter: Chapter) -> str:
    before, after = sides(str(chapter.number))
    rows = [
        f"| [{name}]({name}) | {'changed' if name in before else 'new'} | {purpose(source)} |"
        for name, source in after.items()
        if source != before.get(name) and not name.endswith("__init__.py")
    ]
    needs = [f"`{need}`" for need in chapter.needs if need not in ("starlette", "uvicorn")]  # the mock's
    return TEMPLATE.format(
        number=chapter.number,
        title=chapter.title,
        summary=chapter.summary,
        page=f"../../{chapter.page}",
        needs=", ".join(needs),
        lines=lines_added(str(chapter.number)),
        rows="\n".join(rows),
    )


def purpose(source: str) -> str:
    first_paragraph = (ast.get_docstring(ast.parse(source)) or "").split("\n\n")[0]
    return " ".join(first_paragraph.split()).replace("|", "\\|")
