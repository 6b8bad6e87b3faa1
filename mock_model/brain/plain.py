"""What trial.py needs of editing.py."""

from mock_model.brain.editing import UNREAD, change

__all__ = ["UNREAD", "change"]
