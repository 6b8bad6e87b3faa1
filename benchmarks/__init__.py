"""What `python run.py bench` measures. The agent is timed from outside, as its users meet it."""
