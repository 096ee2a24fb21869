"""Public test files and real tables, from the folder that TENON_SUITES names."""

import csv
import io

import pyarrow as pa
import pyarrow.parquet as pq


def widened(table):
    """The table with float16 as float32."""
    return table.cast(pa.schema(f.with_type(pa.float32()) if f.type == pa.float16() else f for f in table.schema))


def type_name(kind):
    """A type without what Tenon does not keep: the names of elements, and whether members may be null."""
    if pa.types.is_map(kind):
        return ("map", type_name(kind.key_type), type_name(kind.item_type))
    if pa.types.is_list(kind):
        return ("list", type_name(kind.value_type))
    if pa.types.is_struct(kind):
        return [(member.name, type_name(member.type)) for member in kind]
    return kind


def test_parquet_testing(tenon, suites, subtests):
    paths = sorted(suites.glob("formats/parquet/*.parquet"))
    assert paths
    for path in paths:
        with subtests.test(path.stem):
            tenon("convert", path, "-o", "out.parquet")
            got, want = pq.read_table("out.parquet"), widened(pq.read_table(path))
            assert list(map(type_name, got.schema.types)) == list(map(type_name, want.schema.types))
            assert repr(got.to_pydict()) == repr(want.to_pydict())


def rows(data):
    return list(csv.reader(io.StringIO(data.decode(), newline="")))


def test_csv_reads_as_python_reads_it(tenon, suites):
    paths = [*suites.glob("formats/csv/*.csv"), *suites.glob("real/*/*.csv")]
    assert paths
    for path in paths:
        assert rows(tenon("convert", path).stdout) == rows(path.read_bytes()), path


def test_regions_join_countries(tenon, db, suites):
    regions, countries = (suites / "real/ourairports" / name for name in ("regions.csv", "countries.csv"))
    tenon("join", regions, countries, "--left-on", "iso_country", "--right-on", "code", "-o", "out.csv")
    for name, path in (("regions", regions), ("countries", countries), ("got", "out.csv")):
        db.sql(f"create table {name} as from read_csv('{path}', all_varchar = true)")
    want = db.sql("select r.*, c.* from regions r join countries c on r.iso_country = c.code order by r.rowid")
    assert db.table("got").fetchall() == want.fetchall()
    assert db.sql("select distinct name_right from got where iso_country = 'NA'").fetchall() == [("Namibia",)]
    assert db.sql("select local_code from got where code = 'AD-02'").fetchall() == [("02",)]
