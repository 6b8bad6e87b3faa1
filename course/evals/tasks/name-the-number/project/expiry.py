def expires_at(now, days):
    return now + days * 86400


def days_left(now, expiry):
    return (expiry - now) // 86400
