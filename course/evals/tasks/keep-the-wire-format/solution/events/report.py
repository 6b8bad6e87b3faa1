from operator import attrgetter


def by_user(events):
    return ["{0.user_id}:{0.action}".format(event) for event in sorted(events, key=attrgetter("user_id"))]
