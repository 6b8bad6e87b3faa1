"""The user's own checks, run at fixed points whatever the model decides."""
