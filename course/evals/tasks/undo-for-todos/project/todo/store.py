class Store:
    def __init__(self):
        self.items = []

    def add(self, title):
        self.items.append({"title": title, "done": False})

    def finish(self, index):
        self.items[index]["done"] = True

    def remove(self, index):
        del self.items[index]
