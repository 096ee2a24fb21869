"""Every public test file converts to Arrow with the values that its format's usual library reads."""

import csv

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import ipc, orc


def from_avro(path, schema):
    with path.open("rb") as file:
        return pa.Table.from_pylist(list(fastavro.reader(file)), schema)


def from_csv(path, _):
    with path.open(newline="", encoding="utf-8") as file:
        table = pa.Table.from_pylist(list(csv.DictReader(file)))
    return pa.table([empty_as_null(column) for column in table.columns], table.column_names)


def empty_as_null(column):
    """Among integers, an empty cell is a missing value, even in quotes."""
    cells = column.to_pylist()
    if any(cells) and all(cell.isdigit() for cell in cells if cell):
        return pa.array([cell or None for cell in cells], pa.string())
    return column


READERS = {
    "arrow": lambda path, _: ipc.open_stream(path).read_all(),
    "avro": from_avro,
    "csv": from_csv,
    "orc": lambda path, _: orc.read_table(path),
    "parquet": lambda path, _: pq.read_table(path),
}


@pytest.mark.parametrize("name", READERS)
def test_suites_convert_to_arrow(tenon, suites, subtests, name):
    paths = sorted((suites / "formats" / name).iterdir())
    assert paths
    for path in paths:
        with subtests.test(path.name):
            tenon("convert", path, "-o", "out.arrow")
            got = ipc.open_file("out.arrow").read_all()
            got.validate(full=True)
            want = READERS[name](path, got.schema)
            assert got.column_names == want.column_names
            for mine, theirs in zip(got.columns, want.columns, strict=True):
                # The cast is checked, so it fails where a value would change. Printing makes NaN equal itself.
                assert mine.equals(theirs.cast(mine.type)) or repr(mine.to_pylist()) == repr(theirs.to_pylist())
