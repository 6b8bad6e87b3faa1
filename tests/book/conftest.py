import pytest

from course.book.site import mkdocs


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The folder of the built book."""
    folder = tmp_path_factory.mktemp("site")
    assert mkdocs("build", "--strict", "--site-dir", str(folder)) == 0
    return folder
