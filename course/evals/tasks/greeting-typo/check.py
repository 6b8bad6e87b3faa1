from greet import greet

assert greet("friend") == "Welcome, friend!"
