import pytest

from course.grader.checks import Failure
from course.grader.tools import EDIT, READ, SEARCH, SHELL, Tools

TEXT = {"type": "string"}


def tool(name, description="", required=(), **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": name, "description": description, "input_schema": schema}


def offering(*tools):
    return Tools({"tools": list(tools)})


def test_a_list_of_edits_gets_a_list_of_one():
    edits = {"type": "array", "items": {"properties": {"oldText": TEXT, "newText": TEXT}}}
    call = offering(tool("edit", path=TEXT, edits=edits)).call(EDIT, "a.txt", "x", "y")
    assert call["input"] == {"path": "a.txt", "edits": [{"oldText": "x", "newText": "y"}]}


def test_descriptions_serve_when_names_say_nothing():
    where = {"type": "string", "description": "The path of the file"}
    call = offering(tool("t1", "Reads a file.", p=where)).call(READ, "a.txt")
    assert (call["name"], call["input"]) == ("t1", {"p": "a.txt"})


def test_other_required_parameters_get_harmless_values():
    extras = {"workdir": TEXT, "login": {"type": "boolean"}, "timeout": {"type": ["integer", "null"]}}
    call = offering(tool("exec_command", required=extras, cmd=TEXT, **extras)).call(SHELL, "ls")
    assert call["input"] == {"cmd": "ls", "workdir": ".", "login": False, "timeout": None}


def test_a_search_of_something_else_is_no_search_of_files():
    assert offering(tool("WebSearch", "Search the web.", query=TEXT)).find(SEARCH) is None
    assert offering(tool("search_files", query=TEXT)).find(SEARCH)


def test_when_no_tool_fits_it_says_what_it_wanted_and_what_there_was():
    writer = tool("Put", "Replace a file that you have read.", path=TEXT, content=TEXT)
    with pytest.raises(Failure, match=r"No tool reads a file.*path or filename.*offers Put\(path, content\)"):
        offering(writer).call(READ, "a.txt")
