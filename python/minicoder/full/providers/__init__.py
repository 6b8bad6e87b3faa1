"""Model APIs, each behind the same small interface."""
