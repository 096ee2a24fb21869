"""The quality of --similar on outside tables, as the benchmark rates it."""

import importlib.util
from pathlib import Path

spec = importlib.util.spec_from_file_location("similar", Path(__file__).parent.parent / "bench" / "similar.py")
similar = importlib.util.module_from_spec(spec)
spec.loader.exec_module(similar)


def test_titles_of_the_suites(binary, suites, tmp_path):
    first, precision, recall = similar.rate_titles(
        suites / "similar", lambda folder: similar.titles_by_tenon(binary, folder, tmp_path / "out.csv")
    )
    assert first >= 0.73
    assert precision >= 0.88
    assert recall >= 0.60


def test_people_of_the_suites(binary, suites, tmp_path):
    precision, recall, _ = similar.people_by_tenon(binary, suites / "similar", tmp_path / "out.csv")
    assert precision >= 0.99
    assert recall >= 0.98
    precision, recall, _ = similar.clusters_by_tenon(binary, suites / "similar", tmp_path / "out.csv")
    assert precision >= 0.98
    assert recall >= 0.90
