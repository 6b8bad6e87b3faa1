"""A clone or a browser has no installed package to ask. A test keeps this equal to pyproject.toml's."""

VERSION = "0.1.0"
