"""Minicoder: a coding agent small enough to read."""
