"""For each chapter, an agent to extend and a broken one to diagnose, and a judge of both."""
