from operator import attrgetter


def by_user(events):
    return ["{0.uid}:{0.action}".format(event) for event in sorted(events, key=attrgetter("uid"))]
