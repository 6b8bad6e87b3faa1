__all__ = ["double"]


def double(n):
    """Twice n."""
    return 2 * n
