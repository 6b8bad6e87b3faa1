"""The trace viewer: a run, as one HTML file that needs nothing else."""
