"""Joins give DuckDB's rows, in the order that Tenon promises."""

import pytest

KEYS = {
    "text": "'key ' || repeat('-', h % 11) || h",
    "integer": "h * 1000003 - 7",
    "float": "case when h = 1 then 'nan'::double else h / 4 end",
    "decimal": "(h / 4)::decimal(20, 2)",
    "timestamp": "timestamp '1969-12-31' + to_milliseconds(h * 999)",
}
ORDER = {"right": "r, l", "semi": "l", "anti": "l"}


@pytest.mark.parametrize("how", ["inner", "left", "right", "full", "semi", "anti"])
@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize(("formats", "on"), [("parquet parquet", "k"), ("csv parquet", "k,g"), ("parquet csv", "k")])
def test_join(tenon, db, how, key, formats, on):
    paths = []
    for name, rows, extension in zip("lr", (24_000, 36_000), formats.split(), strict=True):
        db.sql(f"""
            create table {name}s as
            select case when h % 50 > 0 then {KEYS[key]} end as k, (i // 3 % 2)::int as g{"" if "g" in on else name},
                   i as {name}, case when i % 7 > 0 then 'say "' || i || '",' || chr(10) || 'twice' end as {name}_text
            from (select i, (hash(i, '{name}') % 20000)::bigint as h from range({rows}) t(i))""")
        paths.append(f"{name}.{extension}")
        db.sql(f"copy {name}s to '{paths[-1]}'")
    tenon("join", *paths, "--on", on, "--how", how, "-o", "out.csv")
    want = db.sql(f"from ls {how} join rs using ({on}) order by {ORDER.get(how, 'l, r')}")
    got = db.read_csv("out.csv", dtype=[str(t) for t in want.types], header=True)
    assert got.columns == want.columns
    got, want = (rows.select("columns(*)::varchar").to_arrow_table() for rows in (got, want))  # NaN differs from itself
    assert want.num_rows > 0
    assert got.equals(want)


CONDITIONS = [
    "left.n between right.low and right.high",
    "left.g = right.g and left.n < right.low and right.low < left.n + 40",
    "left.word = right.word and (left.n + right.high) % 3 = 0",
    "left.moment > right.moment and left.moment <= right.moment + interval '30 minutes' and left.word <> right.word",
]


def numbers(db, rows):
    for name, columns in (("l", "h as n"), ("r", "h as low, h + i % 9 as high")):
        db.sql(f"""
            create table {name}s as
            select i as {name}, {columns}, (i % 7)::int as g, case when i % 9 > 0 then 'w' || h % 999 end as word,
                   timestamp '2024-01-01' + to_minutes(i * 7919 % {rows} * 13) + to_seconds({ord(name)}) as moment
            from (select i, case when i % 31 > 0 then (hash(i, '{name}') % (4 * {rows}))::bigint end as h from range({rows}) t(i))""")
        db.sql(f"copy {name}s to '{name}.parquet'")


def pairs(tenon, db, how, *flags):
    columns = "l" if how in ("semi", "anti") else "l, r"
    tenon("join", "l.parquet", "r.parquet", "--how", how, *flags, "then", "select", "--columns", columns, "-o", "out.parquet")
    rows = db.sql("from 'out.parquet'").fetchall()
    assert rows
    return columns, rows


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("flags", [[], ["--algorithm", "loop"], ["--memory-limit", "12MB", "--threads", 2]], ids=str)
def test_condition(tenon, db, subtests, condition, flags):
    numbers(db, 1500 if "loop" in flags else 30_000 if "moment" not in condition else 6000)
    # For the other kinds DuckDB would try every pair of rows, so they are made from the inner join.
    db.sql(f"create table matches as select l, r from ls join rs on {condition.replace('left.', 'ls.').replace('right.', 'rs.')}")
    for how, rows in {
        "inner": "matches",
        "left": "ls left join matches using (l)",
        "right": "matches right join rs using (r)",
        "full": "ls left join matches using (l) full join rs using (r)",
        "semi": "ls semi join matches using (l)",
        "anti": "ls anti join matches using (l)",
    }.items():
        with subtests.test(how):
            columns, got = pairs(tenon, db, how, "--where", condition, *flags)
            assert got == db.sql(f"select {columns} from {rows} order by {ORDER.get(how, 'l, r')}").fetchall()


@pytest.mark.parametrize(("direction", "operator"), [("backward", ">="), ("forward", "<=")])
@pytest.mark.parametrize("limit", ["1GB", "12MB"])
def test_as_of(tenon, db, direction, operator, limit):
    numbers(db, 100_000)
    _, got = pairs(
        tenon, db, "left", "--on", "g", "--asof", "moment", "--direction", direction, "--memory-limit", limit, "--threads", 2
    )
    assert (
        got
        == db.sql(
            f"select l, r from ls asof left join rs on ls.g = rs.g and ls.moment {operator} rs.moment order by l"
        ).fetchall()
    )


@pytest.mark.parametrize("how", ["inner", "left", "right", "full", "semi", "anti"])
def test_sorted_files_are_merged(tenon, db, how):
    numbers(db, 200_000)
    for name in "lr":
        tenon("sort", f"{name}.parquet", "--by", "word", "-o", f"{name}.parquet")
        db.sql(f"create or replace table {name}s as select *, row_number() over () as at_{name} from '{name}.parquet'")
    assert db.sql("select l from ls").fetchall() == db.sql("select l from ls order by word, l").fetchall()
    join = ["--on", "word", "--where", "left.l = right.r"]
    assert b"join by merge" in tenon("join", "l.parquet", "r.parquet", *join, "--explain").stdout
    columns, got = pairs(tenon, db, how, *join)
    order = ", ".join(f"at_{name}" for name in ORDER.get(how, "l, r").split(", "))
    assert got == db.sql(f"select {columns} from ls {how} join rs on ls.word = rs.word and l = r order by {order}").fetchall()
