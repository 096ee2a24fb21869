"""Functions that have DuckDB's names give its values, on many rows."""

import pyarrow.parquet
import pytest

EVERY_SPECIFIER = "%a %A %b %B %c %d %-d %f %g %G %H %-H %I %-I %j %-j %m %-m %M %n %p %S %u %U %V %w %W %x %X %y %Y %%"
ZONES = ["Europe/Oslo", "America/Sao_Paulo", "Australia/Lord_Howe", "Asia/Kolkata"]
ROW_FUNCTIONS = [
    *(f"strftime(moment, '{specifier}')" for specifier in EVERY_SPECIFIER.split()),
    *(
        f"strptime(strftime(moment, '{form}'), '{form}')"
        for form in ["%-d/%-m/%Y %-I:%M %p", "%A, %d %B %y", "%Y%m%d%H%M%S.%f", "%Y-%j", "%b %Y"]
    ),
    "try_strptime(i % 33 || '.' || i % 14 || '.2023', '%d.%m.%Y')",
    *(f"half_hour at time zone '{zone}'" for zone in ZONES),
    *(f"to_timestamp(i * 9001.25) at time zone '{zone}'" for zone in ZONES),
    "last_day(moment)",
    "dayname(moment) || monthname(moment)",
    "isoyear(moment)",
    *(f"time_bucket(interval '{width}', moment)" for width in ["7 minutes", "1 week", "5 months", "250 milliseconds"]),
    "time_bucket(interval '3 days', moment::date, date '2020-02-02')",
    "moment + n * interval '90 minutes'",
    "moment - interval '1 month' * n",
    "concat_ws(', ', word, n, other)",
    "printf('%5d|%-9s|%08.2f|%e|%g|%x', n, word, x, x, x, i)",
    "reverse(word || 'e\u0301')",
    "strip_accents(word || 'Ångström')",
    "md5(word) || sha256(other)",
    "levenshtein(word, other)",
    "round(jaro_winkler_similarity(word, other), 12)",
    "string_split(word, 'a')",
    "string_split(word, 'a')[n % 3]",
    "numbers[n % 4]",
    "len(numbers) + len(word)",
    "list_contains(numbers, n)",
    "list_contains(string_split(word, 'a'), 'b')",
    "array_to_string(numbers, '; ')",
    "points[1].y",
    "stock[word]",
    "json_extract(document, '$.numbers[#-1]')",
    "json_extract(document, '/inner')",
    "json_extract_string(document, '$.inner.\"a word\"')",
]
AGGREGATES = [
    "count_if(i % 3 = 0)",
    "count(*) filter (where n > 0)",
    "count(distinct word) filter (where n > 0)",
    "max(word) filter (where x < 50)",
    "median(x) filter (where n < 0)",
    "bool_and(n > -9)",
    "bool_or(n > 8)",
    "round(covar_samp(x, n), 6)",
    "round(covar_pop(x, n), 6)",
    "round(stddev_pop(x), 6)",
    "any_value(word)",
    "string_agg(word, '/')",
    "string_agg(word, '/' order by n desc nulls first, i) filter (where x > 900)",
    "string_agg(distinct word order by word)",
    "list(i order by moment, i)",
    "first(word order by moment, i)",
    "last(n order by x desc, i) filter (where i % 2 = 0)",
    "median(distinct n)",
    "sum(distinct n)::int64",
]


@pytest.fixture
def table(db, tenon):
    db.sql("set timezone = 'UTC'; set threads = 1")
    db.sql("""
        create macro letters(seed) as translate(left((seed % 1000000007)::varchar, (seed % 9)::int), '0123456789', 'aabbccdefg');
        create table t as
        select *, case when i % 17 > 0 then [n, null, i % 5][:i % 4] end as numbers, [{'x': i, 'y': word}] as points,
               map(['a', 'ab', 'b'], [i, n, 3]) as stock,
               json_pretty({'numbers': [n, i], 'inner': {'a word': word || '"'}})::varchar as document
        from (select i, case when i % 7 > 0 then (hash(i, 1) % 19)::int - 9 end as n, hash(i, 2) % 100003 / 7 as x,
                     case when i % 11 > 0 then letters(hash(i, 3)) end as word, letters(hash(i, 4)) as other,
                     timestamp '1950-01-01' + to_microseconds((hash(i, 5) % 3000000000000000)::bigint) as moment,
                     timestamp '2018-01-01' + to_minutes(30 * i) as half_hour
              from range(20000) t(i))""")
    db.sql("copy t to 't.parquet' (row_group_size 5000)")


def assert_same(db, items, sql):
    got, want = pyarrow.parquet.read_table("out.parquet"), db.sql(sql).arrow().read_all()
    assert got.num_rows == want.num_rows
    for item, ours, theirs in zip(items, got.columns, want.columns, strict=True):
        pairs = zip(ours.to_pylist(), theirs.to_pylist(), strict=True)
        assert next(((row, a, b) for row, (a, b) in enumerate(pairs) if a != b), None) is None, item


def named(items):
    return ", ".join(f"{item} as c{i}" for i, item in enumerate(items))


@pytest.mark.usefixtures("table")
def test_functions_of_a_row(tenon, db):
    tenon("select", "t.parquet", "--columns", named(ROW_FUNCTIONS), "-o", "out.parquet")
    assert_same(db, ROW_FUNCTIONS, f"select {named(ROW_FUNCTIONS)} from t order by i")


@pytest.mark.usefixtures("table")
def test_aggregates(tenon, db):
    tenon("group", "t.parquet", "--by", "other", "--agg", named(AGGREGATES), "-o", "out.parquet")
    assert_same(db, ["other", *AGGREGATES], f"select other, {named(AGGREGATES)} from t group by other order by min(i)")


@pytest.mark.usefixtures("table")
def test_tiles(tenon, db):
    items = ["ntile(1)", "ntile(7)", "ntile(100)"]
    window = ["window", "t.parquet", "--by", "other", "--order", "x,i", "--agg", named(items)]
    tenon(*window, "then", "select", "--columns", "columns('^c[0-9]')", "-o", "out.parquet")
    over = [f"{item} over (partition by other order by x, i)" for item in items]
    assert_same(db, items, f"select {named(over)} from t order by i")
