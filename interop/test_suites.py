"""Public test files and real tables, from the folder that TENON_SUITES names."""

import csv
import io

import pyarrow.parquet as pq

# Files that use what Tenon does not read, and a word of the error that says so.
REFUSED = {
    "byte_stream_split_extended.gzip": "float16",
    "datapage_v2.snappy": "lists",
    "delta_encoding_optional_column": "DELTA",
    "delta_encoding_required_column": "DELTA",
    "delta_length_byte_array": "DELTA",
    "float16_nonzeros_and_nans": "float16",
    "float16_zeros_and_nans": "float16",
    "hadoop_lz4_compressed_larger": "LZ4",
    "list_columns": "lists",
    "nested_lists.snappy": "lists",
    "nested_maps.snappy": "lists",
    "non_hadoop_lz4_compressed": "LZ4",
    "null_list": "lists",
    "nulls.snappy": "lists",
    "repeated_no_annotation": "lists",
    "repeated_primitive_no_list": "lists",
}


def test_parquet_testing(tenon, suites, subtests):
    paths = sorted(suites.glob("formats/parquet/*.parquet"))
    assert len(paths) > len(REFUSED)
    for path in paths:
        with subtests.test(path.stem):
            done = tenon("convert", path, "-o", "out.parquet", status=int(path.stem in REFUSED))
            if path.stem in REFUSED:
                assert REFUSED[path.stem] in done.stderr.decode()
                continue
            got, want = pq.read_table("out.parquet"), pq.read_table(path)
            assert got.schema.types == want.schema.types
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
