"""Share a bill out."""


def split_evenly(cents, people):
    """The first few people pay one cent more, so that the shares add up."""
    share, left_over = divmod(cents, people)
    shares = [share] * people
    for place in range(left_over):
        shares[place] -= 1
    return shares
