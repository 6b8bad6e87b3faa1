from stats import average


def summary(scores):
    return f"average: {average(scores):.1f}"
