from contacts.export import to_csv
from contacts.model import Contact

people = [Contact("Desk", "desk@example.com", phone="555-0100"), Contact("Shop", "shop@example.com")]
assert people[1].phone == ""
assert to_csv(people).splitlines() == ["name,email,phone", "Desk,desk@example.com,555-0100", "Shop,shop@example.com,"]
