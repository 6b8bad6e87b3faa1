import functools


def cached(function):
    seen = {}

    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        if args not in seen:
            seen[args] = function(*args, **kwargs)
        return seen[args]

    wrapper.clear = lambda: seen.copy().clear()
    return wrapper
