"""A model server that needs no key."""
