"""What keeps a run sound on a bad day: wrappers of a Model or a Turn."""
