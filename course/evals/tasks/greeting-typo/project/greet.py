def greet(name):
    return f"Welcom, {name}!"
