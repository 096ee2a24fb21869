"""ORC that PyArrow writes is read alike by Tenon, and the other way round."""

import csv
import datetime as dt
import json
import random
import subprocess
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

ROWS = 5000


def text(r):
    return "".join(r.choices('aZ é,"\n中', k=r.choice([0, 3, 8, 12, 13, 40])))


def maybe(r, value):
    return None if r.random() < 0.2 else value


def moment(r):
    return r.choice([r.randrange(-(2**62), 2**62), r.randrange(-3 * 10**9, 3 * 10**9), r.randrange(-3000, 3000) * 10**6])


def point(r):
    return {"x": maybe(r, r.randrange(100)), "tags": maybe(r, [maybe(r, r.choice("abc")) for _ in range(r.randrange(4))])}


POINT = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
FLAT = {
    "bool": (pa.bool_(), lambda r: r.random() < 0.5),
    "int8": (pa.int8(), lambda r: r.choice([0, 0, 0, r.randrange(-128, 128)])),
    "int16": (pa.int16(), lambda r: r.randrange(-(2**15), 2**15)),
    "int32": (pa.int32(), lambda r: r.randrange(-(2**31), 2**31)),
    "int64": (pa.int64(), lambda r: r.choice([-(2**63), 2**63 - 1, r.randrange(-(2**63), 2**63)])),
    "outliers": (pa.int64(), lambda r: r.randrange(2**40) if r.random() < 0.02 else r.randrange(-50, 50)),
    "repeats": (pa.int64(), lambda r: int(r.random() < 0.05)),
    "float32": (pa.float32(), lambda r: r.random()),
    "float64": (pa.float64(), lambda r: r.choice([float("inf"), r.random()])),
    "price": (pa.decimal128(9, 2), lambda r: Decimal(f"{r.randrange(1 - 10**9, 10**9)}e-2")),
    "wide": (pa.decimal128(38, 10), lambda r: Decimal(f"{r.randrange(1 - 10**38, 10**38)}e-10")),
    "date": (pa.date32(), lambda r: r.randrange(-100_000, 100_000)),
    "wall": (pa.timestamp("ns"), moment),
    "instant": (pa.timestamp("ns", "UTC"), moment),
    "text": (pa.string(), text),
    "word": (pa.string(), lambda r: r.choice(["", "north", "a word that is longer than a view"])),
    "binary": (pa.binary(), lambda r: r.randbytes(r.randrange(20))),
    "nothing": (pa.string(), lambda r: None),
}
NESTED = {
    "point": (POINT, point),
    "points": (pa.list_(POINT), lambda r: [maybe(r, point(r)) for _ in range(r.randrange(4))]),
    "map": (pa.map_(pa.string(), POINT), lambda r: [(key, maybe(r, point(r))) for key in "abc"[: r.randrange(4)]]),
}


def sample(nulls):
    r = random.Random(1)
    columns = {
        name: pa.array([maybe(r, draw(r)) if nulls else draw(r) for _ in range(ROWS)], kind)
        for name, (kind, draw) in (FLAT | NESTED).items()
    }
    rising = sorted(r.randrange(10**7) for _ in range(ROWS))
    return pa.table(columns | {"id": range(ROWS), "rising": rising, "falling": rising[::-1]})


def assert_same(got, wanted):
    assert got.column_names == wanted.column_names
    for name in wanted.column_names:
        assert got[name].equals(wanted[name]), name


def assert_read(tenon, path, *flags):
    """Flat columns are seen through Parquet as well, so that a fault in reading cannot be undone by one in writing."""
    wanted = orc.read_table(path)
    tenon("convert", path, "-o", "out.orc", *flags)
    assert_same(orc.read_table("out.orc"), wanted)
    flat = [field.name for field in wanted.schema if not pa.types.is_nested(field.type)]
    tenon("select", path, "--columns", ",".join(f'"{name}"' for name in flat), "-o", "out.parquet", *flags)
    assert_same(pq.read_table("out.parquet"), wanted.select(flat))


@pytest.mark.parametrize("version", ["0.11", "0.12"])
@pytest.mark.parametrize("compression", ["uncompressed", "zlib", "snappy", "zstd", "lz4"])
@pytest.mark.parametrize("nulls", [False, True])
def test_reads_parts_of_stripes_by_the_index(tenon, version, compression, nulls):
    options = {"row_index_stride": 333, "dictionary_key_size_threshold": 0.5, "bloom_filter_columns": [2]}
    orc.write_table(sample(nulls), "in.orc", file_version=version, compression=compression, **options)
    assert_read(tenon, "in.orc", "--row-group-rows", 500, "--threads", 4)


@pytest.mark.parametrize("compression", ["none", "zlib", "deflate", "snappy", "zstd", "lz4"])
def test_writes_every_codec(tenon, compression):
    table = pa.concat_tables([sample(True)] * 8)
    orc.write_table(table, "in.orc")
    tenon("convert", "in.orc", "-o", "out.orc", "--compression", compression, "--metadata", "who=me")
    file = orc.ORCFile("out.orc")
    assert file.compression == {"none": "UNCOMPRESSED", "deflate": "ZLIB"}.get(compression, compression.upper())
    assert file.metadata[b"who"] == b"me"
    assert file.nstripe_statistics == file.nstripes
    assert_same(file.read(), table)


def statistics(path):
    """What Apache ORC's own reader makes of each column: for the file, and then for each stripe."""
    parts = []
    for block in subprocess.run(["orc-statistics", path], capture_output=True, check=True, text=True).stdout.split("\n\n"):
        if "Column 0" in block:
            parts.append([])
        elif "Data type" in block:
            parts[-1].append(dict(line.split(": ", 1) for line in block.splitlines() if ": " in line))
    return parts


def test_statistics(tenon):
    r = random.Random(2)
    table = sample(True).select([name for name in FLAT if name not in ("text", "word", "wall", "instant")])
    for name, kind, draw in [
        ("text", pa.string(), lambda: "".join(r.choices("aZé中", k=r.randrange(1, 20)))),
        ("word", pa.string(), lambda: r.choice(["north", "south", "a word that is longer than a view"])),
        ("wall", pa.timestamp("us"), lambda: r.randrange(2**50)),
        ("instant", pa.timestamp("ns", "UTC"), lambda: r.randrange(2**60)),
    ]:
        table = table.append_column(name, pa.array([maybe(r, draw()) for _ in range(ROWS)], kind))
    pq.write_table(table, "in.parquet", row_group_size=1000)
    tenon("convert", "in.parquet", "-o", "out.orc", "--row-group-rows", 1000)
    file = orc.ORCFile("out.orc")
    assert file.nstripes > 1
    for rows, columns in zip([table, *map(file.read_stripe, range(file.nstripes))], statistics("out.orc"), strict=True):
        for values, got in zip(rows.columns, columns, strict=True):
            assert (int(got["Values"]), got["Has null"]) == (len(values) - values.null_count, "yes")
            if values.type in (pa.bool_(), pa.binary()) or values.null_count == len(values):
                continue
            for bound, wanted in zip([got["Minimum"], got["Maximum"]], pc.min_max(values).values(), strict=True):
                if pa.types.is_floating(values.type):
                    assert float(bound) == pytest.approx(wanted.as_py(), rel=1e-5)
                elif pa.types.is_timestamp(values.type):
                    second, fraction = bound.split(".")
                    millis = int(dt.datetime.fromisoformat(second + "Z").timestamp()) * 1000 + int(fraction)
                    assert millis == wanted.value // {"us": 10**3, "ns": 10**6}[values.type.unit]
                else:
                    assert bound == str(wanted.value if values.type == pa.date32() else wanted.as_py())


def test_nested_values(tenon):
    table = sample(True).select(["id", "point", "points"])
    orc.write_table(table, "in.orc")
    rows = csv.DictReader(tenon("convert", "in.orc").stdout.decode().splitlines())
    assert [{name: json.loads(cell or "null") for name, cell in row.items()} for row in rows] == table.to_pylist()


def test_types_that_orc_lacks_are_widened_and_come_back(tenon):
    key = uuid.UUID(int=7).bytes
    columns = {
        "uint8": (pa.uint8(), 255, 255),
        "uint16": (pa.uint16(), 65535, 65535),
        "uint32": (pa.uint32(), 2**32 - 1, 2**32 - 1),
        "uint64": (pa.uint64(), 2**64 - 1, Decimal(2**64 - 1)),
        "time": (pa.time64("us"), 1234, 1234),
        "uuid": (pa.uuid(), key, key),
        "fixed": (pa.binary(3), b"abc", b"abc"),
        "null": (pa.null(), None, None),
    }
    pq.write_table(pa.table({name: pa.array([value, None], kind) for name, (kind, value, _) in columns.items()}), "in.parquet")
    tenon("convert", "in.parquet", "-o", "out.orc")
    assert orc.read_table("out.orc").to_pydict() == {name: [stored, None] for name, (_, _, stored) in columns.items()}
    tenon("convert", "out.orc", "-o", "back.parquet")
    assert_same(pq.read_table("back.parquet"), pq.read_table("in.parquet"))


def test_no_rows(tenon):
    table = sample(False).slice(0, 0)
    orc.write_table(table, "in.orc")
    tenon("convert", "in.orc", "-o", "out.orc")
    assert orc.read_table("out.orc").schema == table.schema


def test_timestamps_beyond_nanoseconds(tenon):
    ends = [dt.datetime.fromisoformat(end) for end in ["0001-01-01T00:00:00", "9999-12-31T23:59:59.999999"]]
    orc.write_table(pa.table({"at": pa.array(ends, pa.timestamp("us"))}), "in.orc")
    assert tenon("convert", "in.orc").stdout.decode().split() == ["at", *(end.isoformat() for end in ends)]


def test_a_stripe_larger_than_the_memory_limit(tenon):
    orc.write_table(pa.table({"text": pa.repeat("x" * 1000, 100_000)}), "in.orc", stripe_size=1 << 30, compression="zstd")
    assert orc.ORCFile("in.orc").nstripes == 1
    tenon("convert", "in.orc", "-o", "out.orc", "--memory-limit", "32MB", "--threads", 2)
    assert_same(orc.read_table("out.orc"), orc.read_table("in.orc"))


def test_suites(tenon, suites, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Kolkata")
    paths = sorted((suites / "formats" / "orc").glob("*.orc"))
    assert paths
    for path in paths:
        print(path.name)
        assert_read(tenon, path, "--row-group-rows", 3000, "--threads", 3)
