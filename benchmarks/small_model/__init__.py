"""Evals on a small real model: how they were run, and what came of them."""
