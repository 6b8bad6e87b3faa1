def clean_email(email):
    email = email.strip().lower()
    if "@" not in email:
        raise ValueError("not an email address")
    return email
