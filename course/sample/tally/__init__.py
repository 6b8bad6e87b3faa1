"""Split shared bills."""
