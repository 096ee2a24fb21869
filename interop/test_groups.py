"""Groups, windows and reshaping give DuckDB's rows, in the order that Tenon promises."""

import pyarrow.compute as pc
import pyarrow.parquet
import pytest

ROWS = 300_000  # enough for a group's tables to overflow, and for a window to be cut into parts
LIMITS = ["4GB", "48MB"]
# Tenon's spelling, and DuckDB's where that differs.
AGGREGATES = {
    "count(*)": None,
    "count(distinct word)": None,
    "sum(n)": "sum(n)::bigint",
    "sum(price)": None,
    "mean(x)": None,
    "std(x)": "stddev_samp(x)",
    "corr(x, n)": "nullif(corr(x, n), 'nan'::double)",
    "min(word)": None,
    "max(moment)": None,
    "bit_xor(n)": None,
    "median(x)": None,
    "quantile(n, 0.9)": "quantile_cont(n, 0.9)",
    "last(word)": "last(word order by i)",
}


@pytest.fixture
def table(db, tenon):
    db.sql(f"""
        create table t as
        select i, (hash(i, 1) % 5)::int as few, case when i % 97 > 0 then 'key ' || hash(i, 2) % 3000 end as label,
               (hash(i, 3) % {10 * ROWS})::bigint as many, case when i % 7 > 0 then (hash(i, 4) % 2000)::int - 1000 end as n,
               (hash(i, 5) % 100000 / 100)::decimal(12, 2) as price, hash(i, 6) % 1000003 / 7 as x,
               case when i % 5 > 0 then 'a word that is not inline ' || hash(i, 7) % 50 end as word,
               timestamp '2024-01-01' + to_seconds((hash(i, 8) % 10000000)::bigint) as moment
        from range({ROWS}) t(i)""")
    db.sql("copy t to 't.parquet' (row_group_size 20000)")


def assert_same(db, sql):
    got, want = pyarrow.parquet.read_table("out.parquet"), db.sql(sql).arrow().read_all()
    assert got.num_columns == want.num_columns
    for name, ours, theirs in zip(got.column_names, got.columns, want.columns, strict=True):
        if pyarrow.types.is_floating(ours.type):
            assert ours.is_null().equals(theirs.is_null()), name
            excess = pc.subtract(pc.abs(pc.subtract(ours, theirs)), pc.multiply(pc.abs(theirs), 1e-9))
            assert pc.max(excess).as_py() <= 1e-9, name
        else:
            assert ours.equals(theirs.cast(ours.type)), name


@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.parametrize("by", ["few", "label", "many,few"])
def test_group(tenon, db, table, by, limit):
    tenon("group", "t.parquet", "--by", by, "--agg", ", ".join(AGGREGATES), "--memory-limit", limit, "-o", "out.parquet")
    assert_same(
        db,
        f"select {by}, {', '.join(theirs or ours for ours, theirs in AGGREGATES.items())} from t group by {by} order by min(i)",
    )


@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.parametrize("by", ["few", "label"])
@pytest.mark.parametrize(
    ("flags", "frame"),
    [
        (["--rows", "9000,2"], "order by moment, i rows between 9000 preceding and 2 following"),
        (["--range", "3d,1h"], "order by moment range between interval 3 days preceding and interval 1 hour following"),
        ([], "order by moment"),
    ],
)
def test_window(tenon, db, table, by, flags, frame, limit):
    framed, ranks = ["sum(price)", "mean(x)", "max(word)", "count(n)"], ["rank()", "dense_rank()", "percent_rank()"]
    calls = ", ".join([*framed, *ranks, "lag(word, 2)"])
    tenon(
        "window",
        "t.parquet",
        "--by",
        by,
        "--order",
        "moment",
        *flags,
        "--agg",
        calls,
        "--memory-limit",
        limit,
        "-o",
        "out.parquet",
    )
    over = [f"{call} over (partition by {by} {frame})" for call in framed]
    over += [f"{call} over (partition by {by} order by moment)" for call in ranks]
    assert_same(db, f"select *, {', '.join(over)}, lag(word, 2) over (partition by {by} order by moment, i) from t order by i")


@pytest.mark.parametrize("limit", LIMITS)
def test_dedup(tenon, db, table, limit):
    tenon("dedup", "t.parquet", "--by", "many", "--keep", "last", "--memory-limit", limit, "-o", "out.parquet")
    assert_same(db, "from t qualify i = max(i) over (partition by many) order by i")


def test_pivot(tenon, db, table):
    tenon("pivot", "t.parquet", "--by", "label", "--names", "few", "--values", "price", "--agg", "sum", "-o", "out.parquet")
    names = [name for (name,) in db.sql("select few from t group by few order by min(i)").fetchall()]
    cells = ", ".join(f"sum(price) filter (few = {name})" for name in names)
    assert_same(db, f"select label, {cells} from t group by label order by min(i)")
