__all__ = ["double", "triple"]


def double(n):
    """Twice n."""
    return 2 * n


def triple(n):
    """Three times n."""
    return 3 * n
