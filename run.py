"""Start here: `python run.py` lists the chapters, and `python run.py 3` runs one."""

import sys

if sys.version_info < (3, 11):  # noqa: UP036  (this file must get this far on any Python)
    sys.exit(
        "Minicoder needs Python 3.11 or newer, and this is " + sys.version.split()[0] + ".\n"
        "Install one from https://www.python.org/downloads/ and run this again with it."
    )

from course.cli import main

sys.exit(main())
