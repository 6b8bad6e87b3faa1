"""The rules that people leave for an agent."""
