def handle(store, line):
    word, _, rest = line.partition(" ")
    try:
        if word == "add":
            store.add(rest)
        elif word == "done":
            store.finish(int(rest) - 1)
        elif word == "remove":
            store.remove(int(rest) - 1)
        elif word == "list":
            return ", ".join(item["title"] + ("*" if item["done"] else "") for item in store.items)
        else:
            return "unknown command"
    except (IndexError, ValueError):
        return "no such item"
    return "ok"
