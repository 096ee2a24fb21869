"""Arrow's file and stream, both ways."""

import datetime as dt
import subprocess
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import ipc

LONG = "text that is too long to be inline"
PLAIN = pa.table(
    {
        "n": pa.array([1, None, -(2**63)]),
        "text": ["", None, LONG],
        "price": pa.array([Decimal("1.50"), None, Decimal("-9.99")], pa.decimal128(9, 2)),
        "at": pa.array([0, None, 10**18], pa.timestamp("ns", "UTC")),
        "took": pa.array([1, None, -5], pa.duration("ms")),
        "list": [[1, None], None, []],
        "struct": [{"a": LONG, "b": [1.5]}, None, {"a": None, "b": None}],
        "map": pa.array([[("k", 1)], None, []], pa.map_(pa.string(), pa.int8())),
    }
)


def write(table, path, compression=None):
    with ipc.new_file(path, table.schema, options=ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table, max_chunksize=2)


@pytest.mark.parametrize("compression", ["none", "lz4", "zstd"])
@pytest.mark.parametrize("rows", [0, 3])
def test_both_ways(tenon, compression, rows):
    want = pa.concat_tables([PLAIN.slice(0, rows)] * 3)
    write(want, "in.feather", None if compression == "none" else compression)
    tenon("convert", "in.feather", "-o", "out.arrow", "--compression", compression, "--metadata", "by=me")
    got = ipc.open_file("out.arrow").read_all()
    got.validate(full=True)
    assert got.equals(want)
    assert got.schema.metadata == {b"by": b"me"}
    piped = tenon("convert", "out.arrow", "--to", "arrow", "--compression", compression).stdout
    assert ipc.open_stream(piped).read_all().equals(want)


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_a_batch_without_buffers_keeps_its_rows(tenon, compression):
    want = pa.table({"nothing": pa.nulls(5)})
    write(want, "in.arrow")
    tenon("convert", "in.arrow", "-o", "out.arrow", "--compression", compression)
    assert ipc.open_file("out.arrow").read_all().equals(want)


def test_other_layouts_read_as_the_nearest_type(tenon, binary):
    columns = {
        "dictionary": (pa.array(["a", None, "a"]).dictionary_encode(), pa.string()),
        "view": (pa.array(["a", None, LONG], pa.string_view()), pa.string()),
        "large": (pa.array([[1], None, []], pa.large_list(pa.int8())), pa.list_(pa.int8())),
        "fixed": (pa.array([[1, 2], None, [3, None]], pa.list_(pa.int8(), 2)), pa.list_(pa.int8())),
        "decimal32": (pa.array([Decimal("1.5"), None, Decimal(-2)], pa.decimal32(4, 1)), pa.decimal128(4, 1)),
        "decimal64": (pa.array([Decimal("1.5"), None, Decimal(-2)], pa.decimal64(14, 1)), pa.decimal128(14, 1)),
        "date64": (pa.array([dt.date(1901, 2, 3), None, dt.date(2024, 2, 29)], pa.date64()), pa.date32()),
    }
    table = pa.table({name: values for name, (values, _) in columns.items()})
    sink = pa.BufferOutputStream()
    with ipc.new_stream(sink, table.schema) as writer:
        writer.write(table)
    piped = subprocess.run(
        [binary, "convert", "-", "--to", "arrow"], input=sink.getvalue().to_pybytes(), capture_output=True, check=True
    )
    got = ipc.open_stream(piped.stdout).read_all()
    assert got.schema.types == [kind for _, kind in columns.values()]
    assert got.to_pylist() == table.to_pylist()


def test_a_type_is_refused_only_if_it_is_used(tenon):
    write(pa.table({"huge": pa.array([Decimal(1)], pa.decimal256(60, 0)), "n": [7]}), "in.arrow")
    assert b"decimal256" in tenon("convert", "in.arrow", status=1).stderr
    assert tenon("select", "in.arrow", "--columns", "n").stdout == b"n\n7\n"


def test_a_dictionary_is_read_only_if_it_is_used(tenon):
    damaged = pa.DictionaryArray.from_arrays([0], pa.array([b"\xff"]).view(pa.string()))
    write(pa.table({"word": damaged, "n": [7]}), "in.arrow")
    assert b"UTF-8" in tenon("convert", "in.arrow", status=1).stderr
    assert tenon("select", "in.arrow", "--columns", "n").stdout == b"n\n7\n"


def test_a_dictionary_must_fit_in_the_memory_limit(tenon):
    write(pa.table({"word": pa.DictionaryArray.from_arrays([0], pa.repeat("x", 1_000_000))}), "in.arrow")
    assert b"in.arrow: the work needs more" in tenon("convert", "in.arrow", "--memory-limit", "16MB", status=1).stderr
    assert tenon("convert", "in.arrow", "--memory-limit", "64MB").stdout == b"word\nx\n"


def test_a_cut_off_file_is_named(tenon, tmp_path):
    write(PLAIN, "in.arrow")
    whole = (tmp_path / "in.arrow").read_bytes()
    for size in range(7, len(whole), 397):
        (tmp_path / "cut.arrow").write_bytes(whole[:size])
        assert b"cut.arrow" in tenon("convert", "cut.arrow", status=1).stderr


@pytest.mark.parametrize("version", [ipc.MetadataVersion.V4, ipc.MetadataVersion.V5], ids=["V4", "V5"])
def test_a_union_is_passed_over_in_either_layout(tenon, version):
    table = pa.table({"u": pa.UnionArray.from_sparse(pa.array([0, 0], pa.int8()), [pa.array([7, 8])]), "a": [1, None]})
    with ipc.new_stream("in.arrows", table.schema, options=ipc.IpcWriteOptions(metadata_version=version)) as writer:
        writer.write_table(table)
    assert tenon("select", "in.arrows", "--columns", "a", "--to", "jsonl").stdout == b'{"a":1}\n{"a":null}\n'
