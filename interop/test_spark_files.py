"""Tenon reads the files that real Spark writes as Spark does, and Spark reads what Tenon writes back."""

import json
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from pyarrow import orc
from pyspark import SparkContext
from pyspark.sql import SparkSession
from test_spark import loopback  # noqa: F401

TIMES = [
    "0001-01-01 00:00:00",
    "1000-03-01 12:00:00.000001",
    "1582-10-04 23:59:59",
    "1582-10-15 00:00:00",
    "1753-01-01 00:00:00",
    "1883-11-18 11:00:00",
    "1899-12-31 12:00:00.5",
    "1900-01-01 00:00:00",
    "1900-06-01 12:00:00",
    "1901-12-13 12:00:00",
    "1935-01-15 12:00:00",
    "1960-07-01 12:00:00",
    "1969-07-20 20:17:40.25",
    "2024-01-15 12:00:00",
    "2024-06-01 12:00:00.123456",
    "2150-07-01 12:00:00",
    "9999-12-31 12:00:00",
]
ZONES = [
    "UTC",
    "America/Los_Angeles",
    "Europe/Paris",
    "Europe/Dublin",
    "Europe/Amsterdam",
    "Europe/Oslo",
    "Asia/Shanghai",
    "GMT-03:30",
]


@pytest.fixture(scope="module")
def spark(loopback):  # noqa: F811
    session = SparkSession.builder.master("local[1]").config("spark.sql.shuffle.partitions", 1).getOrCreate()
    yield session
    session.stop()
    SparkContext._gateway.shutdown()
    SparkContext._gateway.proc.stdin.close()  # which ends the JVM
    SparkContext._gateway.proc.wait()


def move_to(spark, zone):
    """Spark counts a timestamp's hours in the session's zone, and ORC in the JVM's."""
    zones = spark._jvm.java.util.TimeZone
    zones.setDefault(zones.getTimeZone(zone))
    spark.conf.set("spark.sql.session.timeZone", zone)


def table(spark, texts, *columns):
    return spark.range(1).selectExpr(f"explode(array({', '.join(map(repr, texts))})) as t").selectExpr(*columns)


def here(name):
    return str(Path(name).resolve())


def by_spark(frame):
    return [list(row) for row in frame.selectExpr(*[f"cast({name} as string)" for name in frame.columns]).collect()]


def by_tenon(tenon, path):
    return [line.replace("T", " ").split(",") for line in tenon("convert", path, "--out-no-header").stdout.decode().splitlines()]


def types(tenon, path):
    return [json.loads(line)["type"] for line in tenon("schema", path, "--to", "jsonl").stdout.splitlines()]


@pytest.mark.parametrize("zone", ZONES)
def test_orc_times(tenon, spark, zone):
    move_to(spark, zone)
    table(spark, TIMES, "timestamp(t) as at", "date(t) as day", "cast(t as timestamp_ntz) as wall").write.orc(here("t"))
    assert by_tenon(tenon, "t") == by_spark(spark.read.orc(here("t")))


def test_orc_short_zone_names(tenon, spark):
    zones = sorted(spark._jvm.java.time.ZoneId.SHORT_IDS.keySet())
    assert "PST" in zones
    recent = [time for time in TIMES if "1970" < time < "2100"]
    for zone in zones:
        move_to(spark, zone)
        table(spark, recent, "timestamp(t) as at").write.orc(here(zone))
        assert by_tenon(tenon, zone) == [[time] for time in recent], zone


def test_orc_types_of_sparks_own(tenon, spark):
    columns = "array(cast(t as timestamp_ntz)) as walls", "interval 90 minutes as wait", "bigint(5) as n"
    table(spark, TIMES[:1], *columns).write.orc(here("t"))
    assert types(tenon, "t") == ["list(timestamp(us))", "duration(us)", "int64"]


def test_orc_that_names_no_calendar(tenon, spark):
    """Spark 2 wrote the same days as later versions do, but not the footer's field 11."""
    move_to(spark, "UTC")
    table(spark, TIMES, "timestamp(t) as at", "date(t) as day").write.orc(here("t"), compression="none")
    (written,) = Path("t").glob("*.orc")
    before, calendar, after = written.read_bytes().rpartition(b"\x58\x01\x62")
    assert calendar
    Path("old.orc").write_bytes(before + b"\x78\x01\x62" + after)
    assert by_tenon(tenon, "old.orc") == by_spark(spark.read.orc(here("old.orc"))) == [[time, time[:10]] for time in TIMES]


def test_parquet_instants_go_there_and_back(tenon, spark):
    move_to(spark, "America/Los_Angeles")
    table(spark, TIMES, "timestamp(t) as at", "array(timestamp(t)) as ats").write.parquet(here("t"))
    assert types(tenon, "t") == ["timestamp(us,utc)", "list(timestamp(us,utc))"]
    tenon("convert", "t", "-o", "back.parquet")
    theirs, ours = spark.read.parquet(here("t")), spark.read.parquet(here("back.parquet"))
    assert ours.dtypes == theirs.dtypes
    assert by_spark(ours) == by_spark(theirs)


@pytest.mark.parametrize("zone", [*ZONES, "PST"])
def test_parquet_in_the_old_calendar(tenon, spark, zone):
    move_to(spark, zone)
    times = [*TIMES, "1883-11-18 12:20:00", "1899-12-31 23:59:59", "1900-01-01 00:30:00"]
    columns = "timestamp(t) as at", "date(t) as day", "cast(t as timestamp_ntz) as wall", "array(timestamp(t), null) as ats"
    rows = table(spark, times, *columns)
    for stored in ["TIMESTAMP_MICROS", "INT96"]:
        spark.conf.set("spark.sql.parquet.outputTimestampType", stored)
        for mode in ["LEGACY", "CORRECTED"]:
            spark.conf.set("spark.sql.parquet.datetimeRebaseModeInWrite", mode)
            spark.conf.set("spark.sql.parquet.int96RebaseModeInWrite", mode)
            rows.write.parquet(here(stored + mode))
        assert b"legacyDateTime" in next(Path(stored + "LEGACY").glob("*.parquet")).read_bytes()
        assert by_tenon(tenon, stored + "LEGACY") == by_tenon(tenon, stored + "CORRECTED")


def test_orc_around_1970_is_exact_or_refused(tenon, spark):
    """Java has no way to read the last second of 1969 with a fraction of a millisecond or more. C++ has."""
    move_to(spark, "UTC")
    near = ["1969-12-31 23:59:58.999", "1969-12-31 23:59:59.000999", "1970-01-01 00:00:00.001"]
    for name, times in [("near.orc", near), ("within.orc", ["1969-12-31 23:59:59.999"])]:
        Path("in.csv").write_text("\n".join(["at", *times]))
        tenon("convert", "in.csv", "-o", name)
        assert orc.read_table(name)["at"].to_pylist() == [datetime.fromisoformat(time) for time in times]
    assert by_spark(spark.read.orc(here("near.orc"))) == [[time] for time in near]
    with pytest.raises(Exception, match="nanos > 999999999 or < 0"):
        by_spark(spark.read.orc(here("within.orc")))


def test_partition_names(tenon, spark):
    keys = ["O’Brien", "5 €", "a b ", "東京", "👍", "a,b+c (d)", "it's 10:30", "50%", "a/b=c", "x?[*]#"]
    table(spark, keys, "t as `größe k`", "1 as n").write.partitionBy("größe k").parquet(here("theirs"))
    tenon("convert", "theirs", "--partition-by", "größe k", "--to", "parquet", "-o", "ours")
    assert {path.name for path in Path("ours").iterdir()} == {path.name for path in Path("theirs").glob("*=*")}
    assert sorted(row["größe k"] for row in spark.read.parquet(here("ours")).collect()) == sorted(keys)


def test_a_streams_folder_is_refused(tenon, spark):
    table(spark, ["a"], "t").write.parquet(here("in"))
    rows = spark.readStream.schema("t string").parquet(here("in"))
    rows.writeStream.trigger(availableNow=True).start(here("out"), "parquet", checkpointLocation=here("state")).awaitTermination()
    assert b"Spark stream" in tenon("count", "out", status=1).stderr


def test_decimals_in_bytes_lose_no_row(tenon, spark):
    prices = ["-300.00", "-1.00", "1.00", "1.28", "2.55", "300.00"]
    table(spark, prices, "cast(t as decimal(30,2)) as price").write.parquet(here("spark"))
    pl.DataFrame({"price": map(Decimal, prices)}, schema={"price": pl.Decimal(30, 2)}).write_parquet("polars", row_group_size=2)
    for path in ["spark", "polars"]:
        for price in prices:
            assert tenon("filter", path, "--where", f"price = {price}").stdout.decode().split() == ["price", price]
