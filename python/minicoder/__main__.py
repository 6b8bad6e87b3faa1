import sys

from minicoder.cli import main

sys.exit(main())
