class Inventory:
    def __init__(self):
        self.stock = {}
        self.log = []

    def receive(self, item, count):
        self.stock[item] = self.level(item) + count
        self.log.append((item, count))

    def take(self, item, count):
        if self.level(item) < count:
            raise ValueError(f"not enough {item}")
        self.stock[item] = self.level(item) - count
        self.log.append((item, -count))

    def level(self, item):
        return self.stock.get(item, 0)
