import expiry

assert expiry.SECONDS_PER_DAY == 86400
assert expiry.expires_at(5, 2) == 172805
expiry.SECONDS_PER_DAY = 10
assert expiry.expires_at(5, 2) == 25
assert expiry.days_left(0, 35) == 3
