"""The interactive terminal: input and rendering. It knows events, not features."""
