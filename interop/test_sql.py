"""SQLite's sqllogictest queries, with DuckDB's answers, from the folder that TENON_SUITES names."""

import csv
import io
import math
import os
import re
import subprocess
from decimal import Decimal

import pytest

# Where DuckDB gives null or rounds, Tenon stops.
EXCUSED = re.compile(rb"division by zero|is not an? (whole|int)")


def cell(value):
    """A value of either program's, as a float if it is a number."""
    if value is None or value == r"\N":
        return (0, 0.0, "")
    if isinstance(value, int | float | Decimal) or re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", value):
        return (1, float(value), "")
    return (2, 0.0, value)


def agree(got, want):
    ours, theirs = (sorted([cell(value) for value in row] for row in rows) for rows in (got, want))
    return len(ours) == len(theirs) and all(
        a[::2] == b[::2] and math.isclose(a[1], b[1], rel_tol=1e-6)
        for left, right in zip(ours, theirs, strict=True)
        for a, b in zip(left, right, strict=True)
    )


def processor_time():
    """That of the commands that have ended, which other work on the machine does not lengthen."""
    return os.times().children_user + os.times().children_system


@pytest.mark.parametrize("family", ["random-*", "select*"])
def test_sqllogic_suites(binary, db, suites, family):
    folders = sorted(suites.glob(f"sqllogic/{family}"))
    assert folders
    for folder in folders:
        tables = {path.stem: path for path in folder.glob("*.parquet")}
        for name, path in tables.items():
            db.execute(f"create or replace table {name} as from read_parquet(?)", [str(path)])
        for query in (folder / "queries.sql").read_text().splitlines():
            flags = [f"--table={name}={tables[name]}" for name in tables.keys() & re.findall(r"\w+", query.lower())]
            before = processor_time()
            done = subprocess.run(
                [binary, "sql", "--query", query, "--out-no-header", "--out-null", r"\N", *flags],
                capture_output=True,
                check=False,
            )
            assert processor_time() - before < 1, query
            if done.returncode and EXCUSED.search(done.stderr):
                continue
            assert done.returncode == 0, (query, done.stderr)
            assert agree(csv.reader(io.StringIO(done.stdout.decode())), db.execute(query).fetchall()), query
