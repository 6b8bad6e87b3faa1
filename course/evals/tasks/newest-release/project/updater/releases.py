def newest_first(versions):
    return sorted(versions, reverse=True)
