from accounts.emails import clean_email
from accounts.invite import invite
from accounts.reset import reset_password
from accounts.signup import sign_up

assert clean_email(" A@Example.com ") == "a@example.com"
for function, word in ((sign_up, "created"), (invite, "invited"), (reset_password, "reset")):
    assert function(" A@Example.com") == f"{word} a@example.com"
    assert raises(ValueError, function, "nobody")
for name in ("signup", "invite", "reset"):
    source = read(f"accounts/{name}.py")
    assert "clean_email" in source and ".lower()" not in source and '"@"' not in source, name
