SECONDS_PER_DAY = 86400


def expires_at(now, days):
    return now + days * SECONDS_PER_DAY


def days_left(now, expiry):
    return (expiry - now) // SECONDS_PER_DAY
