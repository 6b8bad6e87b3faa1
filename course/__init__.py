"""What `run.py` does: demos, synced chapters, generated pages and exercises."""
