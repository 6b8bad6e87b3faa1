def handle(store, line):
    word, _, rest = line.partition(" ")
    before = [dict(item) for item in store.items]
    try:
        if word == "add":
            store.add(rest)
        elif word == "done":
            store.finish(int(rest) - 1)
        elif word == "remove":
            store.remove(int(rest) - 1)
        elif word == "list":
            return ", ".join(item["title"] + ("*" if item["done"] else "") for item in store.items)
        elif word == "undo":
            if not store.history:
                return "nothing to undo"
            store.items = store.history.pop()
            return "ok"
        else:
            return "unknown command"
    except (IndexError, ValueError):
        return "no such item"
    store.history.append(before)
    return "ok"
