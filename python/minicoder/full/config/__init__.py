"""The settings files: reading, checking and merging them."""
