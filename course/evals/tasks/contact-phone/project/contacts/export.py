def to_csv(contacts):
    lines = ["name,email"]
    for contact in contacts:
        lines.append(f"{contact.name},{contact.email}")
    return "\n".join(lines)
