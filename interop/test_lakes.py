"""Delta Lake and Iceberg tables that other programs wrote, against what those read from them."""

import datetime as dt
import json
import shutil
import subprocess
from decimal import Decimal
from pathlib import Path

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

HERE = Path(__file__).parent


def in_order(rows):
    return sorted(rows, key=lambda row: repr(sorted(row.items())))


def read(tenon, path, *steps):
    tenon("convert", path, *steps, "-o", "read.arrow")
    return pa.ipc.open_file("read.arrow").read_all()


def assert_reads(tenon, path, want):
    got = read(tenon, path)
    assert got.column_names == want.column_names
    assert in_order(got.to_pylist()) == in_order(want.to_pylist())
    assert int(tenon("count", path).stdout) == len(want)


def sales(ids):
    return pa.table(
        {
            "id": pa.array(ids, pa.int64()),
            "shop": [["007", "b/c d%20", None][i % 3] for i in ids],
            "day": pa.array([dt.date(2024, 1, 1 + i % 2) for i in ids], pa.date32()),
            "at": pa.array([dt.datetime(2024, 1, 1, 0, 0, 0, i, dt.UTC) for i in ids], pa.timestamp("us", "UTC")),
            "price": pa.array([Decimal(i) / 4 for i in ids], pa.decimal128(9, 2)),
            "box": pa.array([{"w": i, "items": [str(i)]} for i in ids]),
        }
    )


def delta_rows(path, version=None):
    return pa.table(
        deltalake.QueryBuilder().register("t", deltalake.DeltaTable(path, version)).execute("select * from t").read_all()
    )


@pytest.mark.parametrize("partitions", [None, ["shop", "day"], ["at", "price"]])
def test_delta_after_updates_deletes_and_compaction(tenon, partitions):
    deltalake.write_deltalake("t", sales(range(6)), partition_by=partitions)
    deltalake.write_deltalake("t", sales(range(100, 106)), mode="append")
    table = deltalake.DeltaTable("t")
    table.delete("id = 2")
    table.update(updates={"id": "id + 1000"}, predicate="id = 101")
    table.create_checkpoint()
    deltalake.write_deltalake("t", sales([7]).append_column("late", pa.array([True])), mode="append", schema_mode="merge")
    table = deltalake.DeltaTable("t")
    table.optimize.compact()
    for version in range(table.version() + 1):
        assert_reads(tenon, f"t#version={version}", deltalake.DeltaTable("t", version).to_pyarrow_table())
    for version in range(4):
        Path(f"t/_delta_log/{version:020}.json").unlink()
    assert_reads(tenon, "t", table.to_pyarrow_table())
    assert b"no longer has commit 0" in tenon("count", "t#version=1", status=1).stderr
    assert b"there is no version 99" in tenon("count", "t#version=99", status=2).stderr


def test_delta_files_are_skipped_by_their_statistics(tenon):
    for start in 0, 100, 200:
        deltalake.write_deltalake("t", sales(range(start, start + 3)), mode="append", partition_by=["day"])
    for condition, files, ids in [
        ("id >= 201", 2, [201, 202]),
        ("id in (1, 102)", 3, [1, 102]),
        ("day = '2024-01-02' and id < 101", 1, [1]),
        ("at > '2024-01-01 00:00:00.000201Z'", 6, [202]),
        ("id > 202", 0, []),
    ]:
        assert f"reads {files} of 6 files" in tenon("filter", "t", "--where", condition, "--explain").stdout.decode()
        assert sorted(read(tenon, "t", "then", "filter", "--where", condition)["id"].to_pylist()) == ids


def test_delta_with_column_mapping(tenon):
    """The library does not write such files, so it is given them, and then reads the table too."""

    def field(name, kind, number):
        metadata = {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": f"col-{number}"}
        return {"name": name, "type": kind, "nullable": True, "metadata": metadata}

    def stored(number, kind):
        return pa.field(f"col-{number}", kind, metadata={"PARQUET:field_id": str(number)})

    box = {"type": "struct", "fields": [field("width cm", "long", 4)]}
    fields = [field("col-2", "long", 1), field("shop", "string", 2), field("box", box, 3), field("late", "string", 5)]
    table = deltalake.DeltaTable.create(
        "t",
        deltalake.Schema.from_json(json.dumps({"type": "struct", "fields": fields})),
        partition_by=["shop"],
        configuration={"delta.columnMapping.mode": "name", "delta.minReaderVersion": "2", "delta.minWriterVersion": "5"},
    )
    columns = pa.schema([stored(3, pa.struct([stored(4, pa.int64())])), stored(1, pa.int64()), stored(9, pa.string())])
    pq.write_table(pa.table([[{"col-4": 7}], [1], ["dropped"]], columns), "t/f.parquet")
    commit = {
        "path": "f.parquet",
        "size": Path("t/f.parquet").stat().st_size,
        "partitionValues": {"col-2": "a"},
        "modificationTime": 0,
    }
    Path(f"t/_delta_log/{table.version() + 1:020}.json").write_text(json.dumps({"add": {**commit, "dataChange": True}}))
    assert read(tenon, "t").to_pylist() == [{"col-2": 1, "shop": "a", "box": {"width cm": 7}, "late": None}]
    want = delta_rows("t")
    assert_reads(tenon, "t", want)
    first = Path(f"t/_delta_log/{0:020}.json")
    first.write_text(first.read_text().replace('mode":"name"', 'mode":"id"').replace("col-3", "renamed"))
    assert_reads(tenon, "t", want)


def test_delta_features_that_tenon_lacks_are_refused_by_name(tenon):
    deltalake.write_deltalake("t", sales([1]), configuration={"delta.enableDeletionVectors": "true"})
    assert int(tenon("count", "t").stdout) == 1
    added = next(json.loads(line) for line in Path(f"t/_delta_log/{0:020}.json").read_text().splitlines() if '"add"' in line)
    added["add"]["deletionVector"] = {"storageType": "u", "pathOrInlineDv": "x", "sizeInBytes": 1, "cardinality": 1}
    for action, name in [
        (added, b"deletionVectors"),
        ({"protocol": {"minReaderVersion": 3, "readerFeatures": ["catalogManaged"]}}, b"catalogManaged"),
        ({"protocol": {"minReaderVersion": 4}}, b"version 4 of the protocol"),
    ]:
        Path(f"t/_delta_log/{1:020}.json").write_text(json.dumps(action))
        assert name in tenon("count", "t", status=1).stderr


@pytest.fixture(scope="module")
def icebergs(tmp_path_factory, apart):
    folder = tmp_path_factory.mktemp("icebergs")
    subprocess.run([apart / "python3", HERE / "write_iceberg.py", folder], check=True)
    return folder / "db"


def test_iceberg_after_deletes_and_changes_of_schema_and_partitions(tenon, icebergs):
    states = sorted(icebergs.glob("*.arrow"))
    assert len(states) == 11
    for state in states:
        name, version, _ = state.name.split(".")
        part = "" if version == "latest" else f"#version={version}"
        assert_reads(tenon, f"{icebergs / name}{part}", pa.ipc.open_file(state).read_all())
    shutil.copytree(icebergs / "evolving", "copy")
    assert b"reads 0 of" in tenon("filter", "copy", "--where", "id > 109", "--explain").stdout
    assert read(tenon, "copy", "then", "filter", "--where", "id >= 109 and shop = 'b/c d'")["id"].to_pylist() == [109]
    latest = max(Path("copy/metadata").glob("*.metadata.json"))
    assert_reads(tenon, latest, pa.ipc.open_file(icebergs / "evolving.latest.arrow").read_all())
    next(Path("copy/data").glob("*.parquet")).parent.rename("gone")
    assert b"copy/data" in tenon("convert", "copy", status=1).stderr


def test_iceberg_with_files_of_deletes(tenon, tmp_path):
    subprocess.run(["go", "run", ".", tmp_path], cwd=HERE / "iceberg", check=True)
    states = sorted((tmp_path / "db").glob("*.json"))
    assert len(states) == 20
    assert list(tmp_path.glob("db/vectors/**/*.puffin"))
    for state in states:
        name, version, _ = state.name.split(".")
        want, path = json.loads(state.read_text()), f"db/{name}#version={version}"
        assert_reads(tenon, path, pa.Table.from_pylist(want))
        shops = read(tenon, path, "then", "filter", "--where", "id < 8", "then", "select", "--columns", "shop").to_pylist()
        assert in_order(shops) == in_order({"shop": row["shop"]} for row in want if row["id"] < 8)
