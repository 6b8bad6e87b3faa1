"""Make a package that only passes names on import each of them when it is first wanted.

The SDK's packages import some 4,000 modules between them, and compiling those would be most of a reader's
wait. A chapter needs a third of them. The modules that do the SDK's work are left as they are.
"""

import ast


def lazy_package(source: bytes) -> bytes:
    """The new `__init__.py`. It keeps only the imports and `__all__`."""
    homes = {}
    starred = []
    kept = []
    for statement in ast.parse(source).body:
        match statement:
            case ast.ImportFrom(module=str(module), level=level, names=names) if level > 0:
                home = "." * level + module
                for name in names:
                    if name.name == "*":
                        starred.append(home)
                    else:
                        homes[name.asname or name.name] = (home, name.name)
            case ast.Assign(targets=[ast.Name(id="__all__")]):
                kept.append(ast.unparse(statement))
    lines = [
        "from course.browser.inside.imports import lazily",
        f"__getattr__ = lazily(__name__, {homes!r}, {starred!r})",
    ]
    return "\n".join([*lines, *kept, ""]).encode()
