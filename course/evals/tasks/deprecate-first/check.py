import warnings

import pantry
from pantry.summary import count

with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    assert pantry.list_items("r") == ["rice", "rye"]
    assert count() == 3
    assert not caught
    assert pantry.fetch_all(prefix="s") == ["salt"]
assert [each.category for each in caught] == [DeprecationWarning]
assert "list_items" in str(caught[0].message)
assert pantry.__version__ == "2.4.0"
assert "list_items" in read("README.md") and "fetch_all" not in read("README.md")
