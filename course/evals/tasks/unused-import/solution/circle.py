import math


def circumference(radius):
    return 2 * math.pi * radius
