"""Lead a small model through a job, one narrow question at a time."""
