from accounts.emails import clean_email


def invite(email):
    return f"invited {clean_email(email)}"
