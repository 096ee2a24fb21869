"""What Arrow and Parquet can store, but their types do not allow, is refused."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def write_arrow(path, table):
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table)


def unchecked(kind, *values):
    data = b"".join(value.to_bytes(kind.byte_width, "little", signed=True) for value in values)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(data)])


@pytest.mark.parametrize("write", [write_arrow, lambda path, table: pq.write_table(table, path)], ids=["arrow", "parquet"])
@pytest.mark.parametrize(
    ("kind", "within", "beyond"),
    [
        (pa.decimal128(5, 2), (99_999, -99_999), (100_000, -100_000)),
        (pa.decimal128(18, 0), (10**18 - 1, 1 - 10**18), (10**18, -(2**63))),
        (pa.decimal128(20, 0), (10**20 - 1, -(2**63)), (10**20, -(10**20))),
        (pa.time64("us"), (0, 86_400_000_000), (-1, 86_400_000_001)),
    ],
    ids=str,
)
def test_a_value_beyond_its_type_is_refused(tenon, write, kind, within, beyond):
    write("in", pa.table({"a": unchecked(kind, *within)}))
    tenon("convert", "in", "-o", "out.parquet")
    assert pq.read_table("out.parquet")["a"].chunk(0).equals(unchecked(kind, *within))
    for value in beyond:
        write("in", pa.table({"a": unchecked(kind, 0, value)}))
        assert b'column "a"' in tenon("convert", "in", "-o", "out.parquet", status=1).stderr
