"""`run.py eval`: how often an agent gets small tasks right."""
