"""Parquet that PyArrow and DuckDB write is read alike by Tenon, and the other way round."""

import datetime as dt
import functools
import random
import struct
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

ROWS = 3000


def integers(bits, signed):
    low = -(2 ** (bits - 1)) if signed else 0
    return lambda r: r.choice([low, low + 2**bits - 1, r.randrange(low, low + 2**bits)])


def decimals(precision, scale):
    return lambda r: Decimal(f"{r.randrange(1 - 10**precision, 10**precision)}e-{scale}")


def text(r):
    return "".join(r.choices('aZ é,"\n中', k=r.choice([0, 3, 8, 12, 13, 40])))


COLUMNS = {
    "bool": (pa.bool_(), lambda r: r.random() < 0.5),
    **{f"int{n}": (pa.type_for_alias(f"int{n}"), integers(n, True)) for n in (8, 16, 32, 64)},
    **{f"uint{n}": (pa.type_for_alias(f"uint{n}"), integers(n, False)) for n in (8, 16, 32, 64)},
    "float32": (pa.float32(), lambda r: r.uniform(-1e6, 1e6)),
    "float64": (pa.float64(), lambda r: r.choice([r.uniform(-1, 1) * 10 ** r.randint(-300, 300), 0.0, float("inf")])),
    **{f"decimal{p}": (pa.decimal128(p, 2), decimals(p, 2)) for p in (4, 9, 18, 19, 38)},
    "text": (pa.string(), text),
    "binary": (pa.binary(), lambda r: r.randbytes(r.randint(0, 20))),
    "fixed3": (pa.binary(3), lambda r: r.randbytes(3)),
    "fixed20": (pa.binary(20), lambda r: r.randbytes(20)),
    "uuid": (pa.uuid(), lambda r: uuid.UUID(bytes=r.randbytes(16)).bytes),
    "date": (pa.date32(), lambda r: r.randint(-700_000, 2_900_000)),
    "time_ms": (pa.time32("ms"), lambda r: r.randrange(86_400_000)),
    "time_us": (pa.time64("us"), lambda r: r.randrange(86_400_000_000)),
    **{f"at_{u}": (pa.timestamp(u), lambda r: r.randint(-(10**13), 10**13)) for u in ("ms", "us")},
    "at_ns": (pa.timestamp("ns"), lambda r: 1000 * r.randint(-(10**15), 10**15)),
    "instant": (pa.timestamp("us", "UTC"), lambda r: r.randint(-(10**15), 10**15)),
    "nothing": (pa.null(), lambda r: None),
}


def every_type(distinct):
    r = random.Random(distinct)
    columns = {}
    for name, (kind, draw) in COLUMNS.items():
        values = [draw(r) for _ in range(distinct)]
        columns[name] = pa.array([None if r.random() < 0.2 else r.choice(values) for _ in range(ROWS)], kind)
    return pa.table(columns)


@pytest.mark.parametrize("distinct", [1, 20, 20_000])
@pytest.mark.parametrize("dictionary", [True, False])
@pytest.mark.parametrize(("version", "codec"), [("1.0", "snappy"), ("2.0", "zstd"), ("1.0", "gzip"), ("2.0", "none")])
def test_every_type_passes_through(tenon, db, distinct, dictionary, version, codec):
    table = every_type(distinct)
    pq.write_table(
        table,
        "in.parquet",
        use_dictionary=dictionary,
        data_page_version=version,
        compression=codec,
        row_group_size=1300,
        data_page_size=700,
        write_batch_size=100,
        dictionary_pagesize_limit=2000,
        store_decimal_as_integer=dictionary,
    )
    tenon("convert", "in.parquet", "-o", "out.parquet", "--compression", codec)
    assert pq.read_table("out.parquet").equals(table)
    assert db.sql("from 'in.parquet' except all from 'out.parquet'").arrow().read_all().num_rows == 0


@pytest.mark.parametrize("distinct", [20, 20_000])
def test_statistics_are_the_true_bounds(tenon, distinct):
    table = every_type(distinct).drop_columns(["nothing", "uuid"])
    pq.write_table(table, "in.parquet")
    tenon("convert", "in.parquet", "-o", "out.parquet")
    ours, theirs = (pq.read_metadata(name).row_group(0) for name in ("out.parquet", "in.parquet"))
    for i, name in enumerate(table.column_names):
        a, b = ours.column(i).statistics, theirs.column(i).statistics
        assert (a.min, a.max, a.null_count) == (b.min, b.max, b.null_count), name


def test_a_filter_finds_nan(tenon, db):
    pq.write_table(pa.table({"v": [1.0, float("nan"), 2.0]}), "in.parquet")
    tenon("convert", "in.parquet", "-o", "out.parquet")
    assert db.sql("select count(*) from 'out.parquet' where v > 5").fetchone() == (1,)


@pytest.mark.parametrize("page_size", [2000, 100 << 20])
def test_one_large_row_group_is_split_among_threads(tenon, page_size):
    numbers = pa.array(range(700_000))
    sparse = pc.if_else(pc.equal(pc.bit_wise_and(numbers, 5), 0), None, numbers)
    table = pa.table(
        {
            "n": numbers,
            "text": sparse.cast(pa.string()),
            "few": pc.bit_wise_and(sparse, 63),
            "flag": pc.equal(pc.bit_wise_and(sparse, 3), 1),
        }
    )
    pq.write_table(table, "in.parquet", data_page_size=page_size, max_rows_per_page=10**6)
    tenon("convert", "in.parquet", "-o", "out.parquet", "--threads", 3)
    assert pq.read_table("out.parquet").equals(table)


def test_values_as_text_are_what_duckdb_reads_back(tenon, db):
    table = every_type(20_000).drop_columns(["binary", "fixed3", "fixed20", "nothing"])
    pq.write_table(table, "typed.parquet")
    tenon("convert", "typed.parquet", "-o", "out.csv")
    types = {name: kind for name, kind, *_ in db.sql("describe from 'typed.parquet'").fetchall()}
    back = f"read_csv('out.csv', header = true, columns = {types}, allow_quoted_nulls = false)"
    assert db.sql(f"select count(*) from {back}").fetchone() == (ROWS,)
    assert db.sql(f"from 'typed.parquet' except all from {back}").arrow().read_all().num_rows == 0


def test_text_takes_types_that_pyarrow_reads(tenon, tmp_path):
    (tmp_path / "in.csv").write_text(
        "n,f,code,big,day,at,ok\n1,19.90,007,12345678901234567890,2024-02-29,2024-01-01T01:00+01:00,true\n,2,,,,,\n"
    )
    tenon("convert", "in.csv", "-o", "out.parquet")
    assert pq.read_table("out.parquet").to_pydict() == {
        "n": [1, None],
        "f": [19.9, 2.0],
        "code": ["007", None],
        "big": [Decimal(12345678901234567890), None],
        "day": [dt.date(2024, 2, 29), None],
        "at": [dt.datetime(2024, 1, 1, tzinfo=dt.UTC), None],
        "ok": [True, None],
    }


def test_a_table_with_no_rows(tenon, db):
    table = every_type(1).slice(0, 0).append_column("list", pa.array([], pa.list_(pa.int8())))
    pq.write_table(table, "in.parquet")
    tenon("convert", "in.parquet", "-o", "out.parquet")
    assert pq.read_table("out.parquet").equals(table)
    assert db.sql("select count(*) from 'out.parquet'").fetchone() == (0,)


def sometimes(draw):
    return lambda r: None if r.random() < 0.15 else draw(r)


def list_of(element):
    kind, draw = element
    return pa.list_(kind), lambda r: [sometimes(draw)(r) for _ in range(r.choice([0, 1, 2, 5]))]


def struct_of(**members):
    kind = pa.struct({name: kind for name, (kind, _) in members.items()})
    return kind, lambda r: {name: sometimes(draw)(r) for name, (_, draw) in members.items()}


def map_of(value):
    kind, draw = value
    return pa.map_(pa.string(), kind), lambda r: [(f"key {i}", sometimes(draw)(r)) for i in range(r.choice([0, 1, 3]))]


@functools.cache
def nested_types():
    number, words, took = COLUMNS["int32"], COLUMNS["text"], (pa.duration("us"), integers(40, True))
    columns = {f"list_{name}": list_of(flat) for name, flat in COLUMNS.items() if name != "uuid"} | {
        "flat": number,
        "struct": struct_of(a=number, b=struct_of(c=words, d=COLUMNS["bool"])),
        "lists": list_of(list_of(list_of(words))),
        "map": map_of(list_of(struct_of(took=took, inner=map_of(number)))),
        "few": list_of((pa.string(), lambda r: r.choice(["a", "a rather long piece of text"]))),
    }
    r = random.Random(0)
    return pa.table({n: pa.array([sometimes(draw)(r) for _ in range(ROWS)], t) for n, (t, draw) in columns.items()})


@pytest.mark.parametrize(("version", "dictionary"), [("1.0", True), ("2.0", False)])
@pytest.mark.parametrize("codec", ["snappy", "zstd", "gzip", "lz4", "brotli", "none"])
def test_nested_types_pass_through(tenon, db, codec, version, dictionary):
    table = nested_types()
    pq.write_table(
        table,
        "in.parquet",
        use_dictionary=dictionary,
        data_page_version=version,
        compression=codec,
        row_group_size=1700,
        data_page_size=900,
        write_batch_size=100,
        dictionary_pagesize_limit=2000,
        write_page_checksum=True,
    )
    tenon("convert", "in.parquet", "-o", "out.parquet", "--compression", codec)
    assert pq.read_table("out.parquet", page_checksum_verification=True).equals(table)
    stored = pq.read_metadata("out.parquet").row_group(0).column(0).compression
    assert stored == {"none": "UNCOMPRESSED"}.get(codec, codec.upper())
    ours, theirs = (db.sql(f"from '{name}'").arrow().read_all() for name in ("out.parquet", "in.parquet"))
    assert ours.equals(theirs)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_nested_types_from_duckdb_are_split_among_threads(tenon, db, version):
    rows = """select case when i % 7 > 0 then range(i, i + i % 4) end as numbers,
        {'text': nullif('row ' || i, 'row 5'), 'real': i / 3} as pair, map([i % 3], [['a', null]]) as lookup
        from range(400000) t(i)"""
    db.sql(f"copy ({rows}) to 'in.parquet' (parquet_version {version}, row_group_size 1000000)")
    tenon("convert", "in.parquet", "-o", "out.parquet", "--threads", 3)
    assert pq.read_table("out.parquet").equals(pq.read_table("in.parquet"))
    where = "where pair.text is null or pair.real = 1000"
    assert db.sql(f"select numbers from 'out.parquet' {where}").fetchall() == [([5],), ([],)]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("DELTA_LENGTH_BYTE_ARRAY", ["text", "binary"]),
        ("DELTA_BYTE_ARRAY", ["text", "binary", "fixed3", "fixed20", "decimal38", "uuid"]),
        ("BYTE_STREAM_SPLIT", ["float32", "float64", "int8", "int64", "fixed3", "decimal19", "uuid"]),
    ],
)
@pytest.mark.parametrize("page_size", [1, 5000])
def test_encodings(tenon, encoding, names, page_size):
    table = every_type(20_000).select(names).sort_by(names[0])
    options = {"use_dictionary": False, "data_page_size": page_size, "write_batch_size": min(page_size, 300)}
    pq.write_table(table, "in.parquet", column_encoding=encoding, **options)
    tenon("convert", "in.parquet", "-o", "out.parquet")
    assert pq.read_table("out.parquet").equals(table)


def test_every_float16_is_widened_exactly(tenon):
    bits = struct.pack("<65536H", *range(65536))
    halves = pa.Array.from_buffers(pa.float16(), 65536, [None, pa.py_buffer(bits)])
    pq.write_table(pa.table({"v": halves}), "in.parquet")
    tenon("convert", "in.parquet", "-o", "out.parquet")
    got = pq.read_table("out.parquet")["v"]
    assert got.type == pa.float32()
    assert repr(got.to_pylist()) == repr(list(struct.unpack("<65536e", bits)))


def test_int96(tenon):
    table = pa.table({"at": pa.array([[-1, None, 2**62], None, [0]], pa.list_(pa.timestamp("ns")))})
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True)
    tenon("convert", "in.parquet", "-o", "out.parquet")
    assert pq.read_table("out.parquet").equals(table)


def test_durations_keep_their_type_beside_every_other(tenon):
    table = every_type(20)
    for unit in ("ms", "us", "ns"):
        table = table.append_column(unit, table["int64"].cast(pa.duration(unit)))
    seconds = table["int32"].cast(pa.int64()).cast(pa.duration("s"))
    pq.write_table(table.append_column("s", seconds), "in.parquet")
    tenon("convert", "in.parquet", "-o", "out.parquet")
    assert pq.read_table("out.parquet").equals(table.append_column("s", seconds))
    pq.write_table(pa.table({"s": pa.array([-(2**63)], pa.duration("s"))}), "in.parquet")
    assert tenon("convert", "in.parquet").stdout == b"s\n-106751991167300d-15h-30m-8s\n"


def test_an_unreadable_arrow_schema_is_noted(tenon):
    table = pa.table({"n": [1]})
    with pq.ParquetWriter("in.parquet", table.schema, store_schema=False) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"ARROW:schema": "AAAA"})
    done = tenon("convert", "in.parquet")
    assert done.stdout == b"n\n1\n"
    assert b"ARROW:schema" in done.stderr


def test_metadata_row_groups_and_order(tenon):
    table = pa.table({"pair": [{"a": 1, "b": 2}] * 20_000, "n": range(20_000), "took": [dt.timedelta(1)] * 20_000})
    pq.write_table(table, "in.parquet")
    pairs = ["--metadata", "owner=é=1", "--metadata", "empty="]
    tenon("sort", "in.parquet", "--by", "n", "-o", "out.parquet", "--row-group-rows", 4000, *pairs)
    footer = pq.read_metadata("out.parquet")
    assert footer.metadata.items() >= {b"owner": "é=1".encode(), b"empty": b""}.items()
    assert pq.read_schema("out.parquet").metadata == {b"owner": "é=1".encode(), b"empty": b""}
    assert 3 <= footer.num_row_groups <= 6
    assert [by.column_index for by in footer.row_group(0).sorting_columns] == [2]
    refused = tenon("convert", "in.parquet", "-o", "out.parquet", "--metadata", "ARROW:schema=x", status=2)
    assert b"ARROW:schema" in refused.stderr


def test_int96_reaches_as_far_as_its_declared_unit(tenon):
    end = pa.array([253402214400000000], pa.timestamp("us"))
    pq.write_table(pa.table({"until": end}), "old.parquet", use_deprecated_int96_timestamps=True)
    assert b"--types" in tenon("convert", "old.parquet", status=1).stderr
    assert tenon("convert", "old.parquet", "--types", "until:timestamp(us)").stdout == b"until\n9999-12-31T00:00:00\n"
