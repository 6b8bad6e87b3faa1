"""What the agent may do: one policy decides, and one guard around each tool enforces it."""
