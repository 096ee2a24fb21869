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
    for name, rows, extension in zip("lr", (60_000, 40_000), formats.split(), strict=True):
        db.sql(f"""
            create table {name}s as
            select case when h % 50 > 0 then {KEYS[key]} end as k, (hash(i, 'g{name}') % 2)::int as g{"" if "g" in on else name},
                   i as {name}, case when i % 7 > 0 then 'say "' || i || '",' || chr(10) || 'twice' end as {name}_text
            from (select i, (hash(i, '{name}') % 30000)::bigint as h from range({rows}) t(i))""")
        paths.append(f"{name}.{extension}")
        db.sql(f"copy {name}s to '{paths[-1]}'")
    tenon("join", *paths, "--on", on, "--how", how, "-o", "out.csv")
    want = db.sql(f"from ls {how} join rs using ({on}) order by {ORDER.get(how, 'l, r')}")
    got = db.read_csv("out.csv", dtype=[str(t) for t in want.types], header=True)
    assert got.columns == want.columns
    assert repr(got.fetchall()) == repr(want.fetchall())  # as text, since NaN differs from itself
