def numbers(version):
    return [int(part) for part in version.split(".")]


def newest_first(versions):
    return sorted(versions, key=numbers, reverse=True)
