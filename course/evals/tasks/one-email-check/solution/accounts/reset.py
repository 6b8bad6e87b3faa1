from accounts.emails import clean_email


def reset_password(email):
    return f"reset {clean_email(email)}"
