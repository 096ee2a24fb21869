"""Avro files, both ways, against fastavro."""

import base64
import csv
import datetime as dt
import io
import json
import struct
import subprocess
import uuid
from decimal import Decimal

import fastavro
import pyarrow.parquet as pq
import pytest

UTC = dt.timezone.utc


def logical(primitive, name, **properties):
    return {"type": primitive, "logicalType": name, **properties}


def record(name, **types):
    return {"type": "record", "name": name, "fields": [{"name": k, "type": t} for k, t in types.items()]}


MOMENTS = [dt.datetime(1969, 12, 31, 23, 59, 59, 123000, UTC), dt.datetime(2024, 2, 29, 1, 2, 3, 0, UTC)]
COLUMNS = {
    "flag": ("boolean", [True, False]),
    "small": ("int", [0, -(2**31), 2**31 - 1]),
    "large": ("long", [1, -(2**63), 2**63 - 1, 2**55]),
    "single": ("float", [1.5, -0.25]),
    "double": ("double", [0.1, -1e300]),
    "raw": ("bytes", [b"", b"\xff\x00" * 50]),
    "text": ("string", ["", "é", "thirteen long", "x" * 200]),
    "suit": ({"type": "enum", "name": "Suit", "symbols": ["A", "A_LONGER_SYMBOL"]}, ["A", "A_LONGER_SYMBOL"]),
    "code": ({"type": "fixed", "name": "Code", "size": 3}, [b"abc", b"\0\0\0"]),
    "price": (logical("bytes", "decimal", precision=38, scale=2), [Decimal("-1.28"), Decimal("9" * 36 + ".99")]),
    "id": (logical("string", "uuid"), [uuid.UUID(int=2**127 + 5)]),
    "day": (logical("int", "date"), [dt.date(1, 1, 1), dt.date(2024, 2, 29)]),
    "clock_ms": (logical("int", "time-millis"), [dt.time(23, 59, 59, 999000)]),
    "clock_us": (logical("long", "time-micros"), [dt.time(0, 0, 0, 1)]),
    "at_ms": (logical("long", "timestamp-millis"), MOMENTS),
    "at_us": (logical("long", "timestamp-micros"), MOMENTS),
    "local": (logical("long", "local-timestamp-micros"), [m.replace(tzinfo=None) for m in MOMENTS]),
    "lists": ({"type": "array", "items": {"type": "array", "items": ["int", "null"]}}, [[], [[], [1, None]]]),
    "counts": ({"type": "map", "values": ["null", "Suit"]}, [{}, {"a": "A", "b": None}]),
    "point": (
        record("Point", x="double", tags={"type": "array", "items": "string"}),
        [{"x": 1.0, "tags": ["a", "b" * 20]}],
    ),
}
SCHEMA = record("Row", **{name: ["null", kind] for name, (kind, _) in COLUMNS.items()})
ROWS = [{name: [*values, None][i % (len(values) + 1)] for name, (_, values) in COLUMNS.items()} for i in range(3000)]


def save(path, schema, rows, **options):
    with open(path, "wb") as file:
        fastavro.writer(file, schema, rows, **options)


def load(path):
    with open(path, "rb") as file:
        reader = fastavro.reader(file)
        return reader, list(reader)


def same(got, want, nested=False):
    """Whether a cell of CSV, or a value of the JSON within one, is what fastavro read."""
    if want is None:
        return got == (None if nested else "\\N")
    if isinstance(want, (list, dict)):
        got = got if nested else json.loads(got)
        if isinstance(want, dict):
            return list(got) == list(want) and all(same(got[k], want[k], True) for k in want)
        return len(got) == len(want) and all(same(g, w, True) for g, w in zip(got, want, strict=True))
    if isinstance(want, bool):
        return got == (want if nested else str(want).lower())
    if isinstance(want, float):  # a float32 is printed with the fewest digits that give it back
        return float(got) == want or struct.unpack("f", struct.pack("f", float(got)))[0] == want
    if isinstance(want, bytes):
        return (base64.b64decode(got) if nested else got.encode("utf-8", "surrogateescape")) == want
    if isinstance(want, (dt.date, dt.time)):
        return type(want).fromisoformat(got) == want
    if isinstance(want, int) and isinstance(got, str) and "T" in got:  # fastavro leaves nanoseconds as a count
        seconds, _, fraction = got.removesuffix("Z").partition(".")
        whole = int(dt.datetime.fromisoformat(seconds + "Z").timestamp())
        return whole * 10**9 + int(fraction.ljust(9, "0")) == want
    return type(want)(got) == want


def check_csv(output, want):
    got = list(csv.DictReader(io.StringIO(output.decode("utf-8", "surrogateescape"), newline="")))
    assert len(got) == len(want) > 0
    for got_row, want_row in zip(got, want, strict=True):
        assert list(got_row) == list(want_row)
        for name, value in want_row.items():
            assert same(got_row[name], value), (name, got_row[name], value)


def test_suites(tenon, suites):
    files = sorted((suites / "formats" / "avro").glob("*.avro"))
    assert files
    for file in files:
        _, want = load(file)
        check_csv(tenon("convert", file, "--out-null", "\\N").stdout, want)
        tenon("convert", file, "-o", "copy.avro")
        assert load("copy.avro")[1] == want, file


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"])
def test_reads_every_codec(tenon, codec):
    save("in.avro", SCHEMA, ROWS, codec=codec)
    check_csv(tenon("convert", "in.avro", "--out-null", "\\N").stdout, ROWS)


def test_reads_a_pipe(binary):
    file = io.BytesIO()
    fastavro.writer(file, SCHEMA, ROWS * 4, sync_interval=500)
    command = [binary, "select", "-", "--columns", "text, point", "--out-null", "\\N"]
    done = subprocess.run(command, input=file.getvalue(), capture_output=True, check=True)
    check_csv(done.stdout, [{"text": row["text"], "point": row["point"]} for row in ROWS * 4])


@pytest.mark.parametrize(
    ("compression", "codec"), [("snappy", "snappy"), ("deflate", "deflate"), ("zstd", "zstandard"), ("none", "null")]
)
def test_writes_every_codec(tenon, compression, codec):
    save("in.avro", SCHEMA, ROWS)
    tenon("convert", "in.avro", "-o", "out.avro", "--compression", compression, "--metadata", "owner=me")
    reader, rows = load("out.avro")
    assert (reader.codec, reader.metadata["owner"]) == (codec, "me")
    assert rows == ROWS


def test_rows_of_a_block(tenon):
    save("in.avro", SCHEMA, ROWS)
    tenon("convert", "in.avro", "-o", "out.avro", "--row-group-rows", 100)
    with open("out.avro", "rb") as file:
        counts = [block.num_records for block in fastavro.block_reader(file)]
    assert (max(counts), sum(counts)) == (100, len(ROWS))


def test_widened_types(tenon, tmp_path):
    text = "a,b,c,d,e\n-128,4294967295,18446744073709551615,00:00:01.000000001,1.5s\n"
    (tmp_path / "in.csv").write_text(text)
    tenon("convert", "in.csv", "--types", "a:int8,b:uint32,c:uint64,d:time(ns),e:duration(ms)", "-o", "out.avro")
    assert load("out.avro")[1] == [{"a": -128, "b": 2**32 - 1, "c": 2**64 - 1, "d": 10**9 + 1, "e": 1500}]
    assert tenon("convert", "out.avro").stdout.decode() == text


def test_a_map_whose_keys_are_not_text(tenon):
    entries = {"type": "array", "items": record("Entry", key="int", value="string"), "tenon.type": "map"}
    rows = [{"m": [{"key": 7, "value": "x"}]}]
    save("in.avro", record("Row", m=entries), rows)
    tenon("convert", "in.avro", "-o", "out.avro")
    assert load("out.avro")[1] == rows
    assert b"map(int32,text)" in tenon("schema", "out.avro").stdout


def test_flat_columns_into_parquet(tenon):
    names = list(COLUMNS)[: list(COLUMNS).index("lists")]
    save("in.avro", SCHEMA, ROWS, codec="snappy")
    tenon("select", "in.avro", "--columns", ",".join(names), "-o", "out.parquet")
    assert pq.read_table("out.parquet").to_pylist() == [{name: row[name] for name in names} for row in ROWS]


def test_unions_of_several_types(tenon):
    save("in.avro", record("Row", u=["null", "long", "string"]), [{"u": 1}, {"u": None}, {"u": "x"}])
    tenon("convert", "in.avro", "-o", "out.avro")
    want = [{"long": 1, "string": None}, None, {"long": None, "string": "x"}]
    assert [row["u"] for row in load("out.avro")[1]] == want


def test_a_recursive_column_matters_only_if_used(tenon):
    save("in.avro", record("Node", next=["null", "Node"], n="int"), [{"next": {"next": None, "n": 2}, "n": 1}])
    assert tenon("select", "in.avro", "--columns", "n").stdout == b"n\n1\n"
    assert b'"Node" is recursive' in tenon("convert", "in.avro", status=1).stderr


def test_names(tenon, tmp_path):
    (tmp_path / "in.csv").write_text("item name,qty\n2 pens,3\n")
    assert b'"item name" as' in tenon("convert", "in.csv", "-o", "out.avro", status=1).stderr
    assert b"--safe-names" in tenon("transpose", "in.csv", "--header", "item name", "-o", "out.avro").stderr
    assert load("out.avro")[1] == [{"item_name": "qty", "a2_pens": 3}]


def test_no_rows(tenon, tmp_path):
    (tmp_path / "in.csv").write_text("a,b\n")
    tenon("convert", "in.csv", "-o", "out.avro")
    assert load("out.avro")[1] == []
    assert tenon("convert", "out.avro").stdout == b"a,b\n"
