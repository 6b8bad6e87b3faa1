"""Keeping a long conversation inside the context window, by the cheapest means that will do."""
