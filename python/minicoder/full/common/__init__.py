"""Plumbing that several subjects need. It knows none of them."""
