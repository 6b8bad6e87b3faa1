def to_csv(contacts):
    lines = ["name,email,phone"]
    for contact in contacts:
        lines.append(f"{contact.name},{contact.email},{contact.phone}")
    return "\n".join(lines)
