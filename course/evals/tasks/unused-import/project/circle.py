import math
import random


def circumference(radius):
    return 2 * math.pi * radius
