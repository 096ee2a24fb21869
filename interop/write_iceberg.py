"""Has PyIceberg write tables in a folder. Beside each it leaves NAME.N.arrow, the rows that it reads from the Nth snapshot."""

import datetime as dt
import sys
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.transforms import BucketTransform, DayTransform, IdentityTransform
from pyiceberg.types import DoubleType, LongType, StringType

folder = sys.argv[1]
catalog = SqlCatalog("tests", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}")
catalog.create_namespace("db")


def rows(ids):
    return pa.table(
        {
            "id": pa.array(ids, pa.int32()),
            "shop": pa.array([["a", "b/c d", None][i % 3] for i in ids], pa.string()),
            "at": pa.array([dt.datetime(2024, 1, 1 + i % 2, 12, tzinfo=dt.UTC) for i in ids], pa.timestamp("us", "UTC")),
            "price": pa.array([Decimal(i) / 4 for i in ids], pa.decimal128(9, 2)),
            "share": pa.array([i / 10 for i in ids], pa.float32()),
            "tag": pa.array([uuid.UUID(int=i).bytes for i in ids], pa.binary(16)),
            "box": [{"w": i, "items": [{"sku": str(i), "n": 1}]} for i in ids],
            "notes": pa.array([[("k", i)] for i in ids], pa.map_(pa.string(), pa.int64())),
        }
    )


def record(table, number=None):
    name = table.name()[-1]
    read = table.scan().to_arrow()
    with pa.ipc.new_file(
        f"{folder}/db/{name}.{number or table.current_snapshot().sequence_number or table.current_snapshot().snapshot_id}.arrow",
        read.schema,
    ) as file:
        file.write_table(read)


for name, version in ("first", "1"), ("evolving", "2"):
    table = catalog.create_table(f"db.{name}", rows([0]).schema, properties={"format-version": version})
    table.append(rows(range(10)))
    record(table)
    with table.update_spec() as update:
        update.add_field("shop", IdentityTransform(), "shop")
        update.add_field("at", DayTransform(), "day")
        update.add_field("id", BucketTransform(2), "bucket")
    with table.update_spec() as update:  # whose transforms need another library to be written
        update.remove_field("day")
        update.remove_field("bucket")
    table.append(rows(range(100, 110)))
    record(table)
    table.delete("id = 3 or id = 104")
    record(table)
    table.overwrite(rows([5]), overwrite_filter="id = 5")
    record(table)

with table.update_schema() as update:
    update.rename_column("price", "cost")
    update.rename_column("box.w", "width")
    update.rename_column("box.items.sku", "code")
    update.add_column(("box", "height"), LongType())
    update.update_column("id", LongType())
    update.update_column("share", DoubleType())
    update.delete_column("tag")
    update.move_first("shop")
with table.update_schema() as update:
    update.add_column("price", StringType())  # which is not the old column of that name
record(table, "latest")

plain = pa.table({"id": [1, 2], "name": ["x", "y"]})
pq.write_table(plain, f"{folder}/outside.parquet")
table = catalog.create_table("db.adopted", plain.schema)
table.add_files([f"file://{folder}/outside.parquet"])
with table.update_schema() as update:
    update.rename_column("name", "title")
record(table, "latest")
record(catalog.create_table("db.empty", plain.schema), "latest")
