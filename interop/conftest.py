"""Fixtures for checking the tenon binary against DuckDB and PyArrow."""

import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest


@pytest.fixture(scope="session")
def binary(tmp_path_factory):
    """The command, installed outside the checkout."""
    folder = tmp_path_factory.mktemp("bin")
    subprocess.run(
        ["go", "install", "./cmd/tenon"],
        cwd=Path(__file__).parent.parent,
        env={**os.environ, "GOBIN": str(folder), "CGO_ENABLED": "0"},
        check=True,
    )
    return folder / "tenon"


@pytest.fixture
def tenon(binary, tmp_path, monkeypatch):
    """Runs the command in the test's own folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*args, status=0):
        done = subprocess.run([binary, *map(str, args)], capture_output=True, check=False)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def db():
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        yield connection


@pytest.fixture(scope="session")
def suites():
    """The folder of outside test files."""
    if "TENON_SUITES" not in os.environ:
        pytest.fail("set TENON_SUITES (see docs/testing.md), or leave these tests out with -k 'not suites'")
    return Path(os.environ["TENON_SUITES"])


@pytest.fixture(scope="session")
def apart():
    """The folder of the programs that are installed apart from the others."""
    return Path(sys.prefix) / "apart" / "bin"
