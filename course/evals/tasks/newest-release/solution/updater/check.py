from updater.releases import newest_first, numbers


def update_for(installed, available):
    newest = newest_first(available)[0]
    if numbers(newest) > numbers(installed):
        return newest
    return None
