from updater.releases import newest_first


def update_for(installed, available):
    newest = newest_first(available)[0]
    if newest > installed:
        return newest
    return None
