assert python("hello.py").strip().lower() == "hello"
assert read("hello.py").splitlines()[0].strip() == "# SPDX-License-Identifier: MIT"
