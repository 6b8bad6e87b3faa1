from benchmarks import recall


def test_the_benchmark_scores_every_method(monkeypatch, stand_in):
    monkeypatch.setattr(recall, "MODULES", ("textwrap",))
    monkeypatch.setattr(recall, "TIMED_QUERIES", 2)
    figures = recall.measure(stand_in(), sizes=[20])
    for part in (figures["notes"]["paraphrased"], figures["notes"]["named"], figures["standard_library"]):
        assert set(part["recall@5"]) == {"keywords", "embeddings", "hybrid"}
        assert part["recall@5"]["keywords"] > 0
    assert set(figures["timings"]["20"]) == {"keywords", "hybrid"}


def test_a_held_out_docstring_is_not_in_the_searched_code(tmp_path):
    (tmp_path / "a.py").write_text('def f():\n    """Count all the zebras. More."""\n    return 1\n')
    assert list(recall.hold_out(tmp_path / "a.py", tmp_path / "b.py")) == [
        ("Count all the zebras", "b.py", 1)
    ]
    assert (tmp_path / "b.py").read_text() == "def f():\n\n    return 1\n"
