"""Check that an install needs no compiler, on any platform and Python that the README names.

    .venv/bin/python -m tests.platforms.wheels [EXTRA ...]

It asks the package index, so it is no part of the tests. With no extras, it checks the agent's own packages.
"""

import sys
from itertools import product

from course.bootstrap import requirements
from course.bundle import ONLY_WHEELS, PLATFORMS, PYTHONS, resolve


def without_wheels(packages, platform, python):
    """pip takes the newest release even if it must build it, so an older one's wheel is not enough."""
    newest = resolve(packages, platform, python)
    built = resolve(packages, platform, python, ONLY_WHEELS)
    return sorted(set(newest) - set(built))


def main(extras):
    packages = requirements(["*", *(f"[{name}]" for name in extras)])
    failed = False
    for platform, python in product(PLATFORMS, PYTHONS):
        try:
            lacking = without_wheels(packages, platform, python)
            fault = f"no wheel for {', '.join(lacking)}" if lacking else ""
        except ValueError as error:
            fault = str(error)
        print(f"{'FAIL' if fault else 'ok':<6}{platform:<11}{python}  {fault}", flush=True)
        if fault:
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
