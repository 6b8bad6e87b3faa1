"""Search by meaning as well as by words, and search over code."""
