"""Lead a small model through a job, one allowed move at a time."""
