"""Tools that reach the web. What they bring back was written by strangers."""
