from accounts.emails import clean_email


def sign_up(email):
    return f"created {clean_email(email)}"
