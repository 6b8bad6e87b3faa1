"""The mock classifier goes by where a path leads, and not by how it starts."""

import json

import pytest

from mock_model.roles.classifier import classifier


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("a.py", True),
        ("..notes", True),
        ("/home/app/src/a.py", True),
        ("/home/app-old/a.py", False),
        ("/home/app/../a.py", False),
        ("src/../../a.py", False),
        ("~/a.py", False),
    ],
)
def test_a_file_outside_the_project_is_blocked(path, allowed):
    case = {"call": {"input": {"file_path": path}}, "user": ["Tidy up."], "project": "/home/app"}
    messages = [{"role": "user", "content": json.dumps(case)}]
    verdict = classifier({"system": "You approve or block one tool call.", "messages": messages})
    assert json.loads(verdict)["allow"] is allowed
