"""PostgreSQL, MySQL and SQLite, against their own clients."""

import contextlib
import datetime as dt
import json
import re
import socket
import sqlite3
import subprocess
import threading
import time
import uuid
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

import deltalake
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import servers


class Database:
    def __init__(self, url, ask):
        self.url, self.ask = url, ask


def client(*words):
    def ask(statement):
        done = subprocess.run([*words, statement], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip("\n")

    return ask


@pytest.fixture(scope="module")
def postgres():
    with servers.postgres() as url:
        yield Database(url, client("psql", url, "-XAtqF", "\t", "-v", "ON_ERROR_STOP=1", "-c", "set timezone = 'UTC'", "-c"))


@pytest.fixture(scope="module")
def mysql(apart):
    with servers.mysql(apart) as (url, words):
        yield Database(url, client(*words, "--init-command=set time_zone = '+00:00'", "-e"))


@pytest.fixture
def sqlite(tmp_path):
    def ask(statements):
        with contextlib.closing(sqlite3.connect(tmp_path / "shop.sqlite", isolation_level=None)) as connection:
            rows = [connection.execute(statement).fetchall() for statement in statements.split("; ")][-1]
        return "\n".join("\t".join(map(str, row)) for row in rows)

    return Database(str(tmp_path / "shop.sqlite"), ask)


@pytest.fixture(params=["postgres", "mysql", "sqlite"])
def database(request):
    return request.getfixturevalue(request.param)


def as_iso(text):
    return re.sub(r"(-\d\d) (\d\d:)", r"\1T\2", text).replace("+00,", "Z,")


def read(tenon, path, *steps):
    tenon("convert", path, *steps, "-o", "read.arrow")
    return pa.ipc.open_file("read.arrow").read_all()


def test_postgres_values_are_those_that_psql_prints(tenon, postgres):
    postgres.ask(
        """create type mood as enum ('glad'); create domain cents as numeric(12, 2);
        create table kinds (id int primary key, small smallint, big bigint, x float8, price cents, tiny numeric(38, 37), free numeric,
            name text, code char(3), day date, clock time, at timestamp, instant timestamptz, tag uuid, doc jsonb, mood mood,
            span interval, host inet);
        insert into kinds values
            (3, -32768, 9223372036854775807, 0.1, -12345678.05, -0.0000000000000000000000000000000000001, 1e40 + 0.50, 'é"\n,', 'a',
                '1969-12-31', '23:59:59.999999', '1999-12-31 23:59:59.5', '2024-03-31 02:30+02', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
                '{"a": [1, 2.50]}', 'glad', '1 month 2 days', '10.0.0.1/8'),
            (1, 0, 0, -1.5, 10000, 0, 0, '', 'abc', '2000-01-01', '00:00', '2000-01-01', '2000-01-01Z', null, 'null', null, '0', null);
        insert into kinds (id) values (2)"""
    )
    want = postgres.ask("copy (select * from kinds order by id) to stdout (format csv, header)")
    assert tenon("convert", postgres.url + "#public.kinds").stdout.decode().strip() == as_iso(want)
    postgres.ask(
        "create table lists as select array[1, null] a, '{}'::text[] b, array[1.5]::numeric(3, 1)[] c, '\\x00ff'::bytea d, true e"
    )
    assert read(tenon, postgres.url + "#lists").to_pylist() == [
        {"a": [1, None], "b": [], "c": [Decimal("1.5")], "d": b"\0\xff", "e": True}
    ]
    for value in "'infinity'::date", "'-infinity'::timestamp", "'NaN'::numeric(3)", "array[[1]]":
        postgres.ask(f"drop table if exists odd; create table odd as select {value} v")
        assert b"is beyond what" in tenon("convert", postgres.url + "#odd", status=1).stderr
    tenon(
        "convert",
        postgres.url + "#kinds",
        "then",
        "select",
        "--columns",
        "* replace (id + 10 as id)",
        "-o",
        postgres.url + "#kinds",
        "--append",
    )
    assert postgres.ask("select count(distinct (to_jsonb(kinds) - 'id')::text), count(*) from kinds") == "3\t6"


def test_mysql_values_are_those_that_its_client_prints(tenon, mysql):
    mysql.ask(
        """create table kinds (id int primary key, small tinyint, big bigint unsigned, price decimal(12, 2), wide decimal(60, 3),
            name varchar(9), day date, at datetime(6), doc json, mood enum('glad'), y year);
        insert into kinds values (2, -128, 18446744073709551615, -0.05, 1e50 + 0, 'é🙂', '1000-01-01', '1999-12-31 23:59:59.123456',
            '{"a": 1}', 'glad', 2024);
        insert into kinds (id) values (1);
        create table odd (f float, b bit(3), raw blob, span time, instant timestamp);
        insert into odd values (1.2345678, 5, 0x00ff, '-838:59:59', '2024-03-31 02:30:00+02:00')"""
    )
    got = tenon("convert", mysql.url + "#kinds", "--to", "tsv", "--out-null", "NULL", "--out-no-header").stdout.decode().strip()
    assert got.replace('"{""a"": 1}"', '{"a": 1}') == as_iso(mysql.ask("select * from kinds order by id"))
    assert read(tenon, mysql.url + "#odd").to_pylist() == [
        {
            "f": pa.scalar(1.2345678, pa.float32()).as_py(),
            "b": 5,
            "raw": b"\0\xff",
            "span": -dt.timedelta(hours=838, minutes=59, seconds=59),
            "instant": dt.datetime(2024, 3, 31, 0, 30, tzinfo=dt.UTC),
        }
    ]


def test_sqlite_columns_have_the_types_of_their_cells(tenon, sqlite):
    sqlite.ask(
        """create table t (code text primary key, n integer, mixed integer, x real, day date, ok boolean, raw blob); """
        """insert into t values ('1', 9223372036854775807, 'none', 0.1, '2024-01-05T10:00:00Z', 1, x'00'), ('007', null, 5, 2, null, 0, null)"""
    )
    assert read(tenon, sqlite.url, "--types", "day:text").to_pylist() == [
        {"code": "007", "n": None, "mixed": "5", "x": 2.0, "day": None, "ok": False, "raw": None},
        {"code": "1", "n": 2**63 - 1, "mixed": "none", "x": 0.1, "day": "2024-01-05T10:00:00Z", "ok": True, "raw": b"\0"},
    ]
    sqlite.ask("create view v as select 1")
    assert b'has 2 tables: "t", "v"' in tenon("count", sqlite.url, status=2).stderr
    assert b"would replace all" in tenon("convert", sqlite.url + "#t", "-o", sqlite.url, "--to", "csv", status=2).stderr


def test_what_is_written_is_read_back(tenon, database):
    name = 'x"; drop table t; --`'
    table = pa.table(
        {
            name: ["'); drop table t; -- \\", "", None],
            "n": [-(2**63), None, 0],
            "x": [0.1, 1e300, None],
            "price": pa.array([Decimal("-12345678901234567890.0500"), Decimal("0.0001"), None], pa.decimal128(38, 4)),
            "day": [dt.date(1969, 12, 31), None, dt.date(2024, 2, 29)],
            "at": [dt.datetime(2024, 2, 29, 1, 2, 3, 4), None, None],  # noqa: DTZ001
            "raw": [b"\0\xff", b"", None],
        }
    )
    pq.write_table(table, "in.parquet")
    place = f"{database.url}#a 'b' `c`"
    tenon("convert", "in.parquet", "-o", place)
    assert read(tenon, place).to_pylist() == table.to_pylist()
    assert b"the table exists" in tenon("convert", "in.parquet", "-o", place, status=1).stderr
    tenon("select", "in.parquet", "--columns", "x, n as N", "-o", place, "--append")
    tenon("filter", place, "--where", "x > 1", "-o", place, "--overwrite")
    assert read(tenon, place)["x"].to_pylist() == [1e300, 1e300]


def test_postgres_stores_every_type(tenon, postgres):
    table = pa.table(
        {
            "a": pa.array([2**64 - 1], pa.uint64()),
            "b": [["x", None]],
            "c": [{"k": [1]}],
            "d": pa.array([dt.timedelta(hours=-1)]),
            "e": pa.array([dt.datetime(2024, 1, 1, tzinfo=dt.UTC)]),
            "f": pa.array([uuid.UUID(int=1).bytes], pa.uuid()),
            "g": pa.array([[]], pa.list_(pa.int8())),
            "h": [dt.time(1, 2)],
        }
    )
    pq.write_table(table, "in.parquet")
    tenon("convert", "in.parquet", "-o", postgres.url + "#public.every")
    want = [
        str(2**64 - 1),
        "{x,NULL}",
        '{"k":[1]}',
        "-01:00:00",
        "2024-01-01 00:00:00+00",
        str(uuid.UUID(int=1)),
        "{}",
        "01:02:00",
    ]
    assert postgres.ask("select * from every").split("\t") == want


def test_appended_cells_take_the_types_of_the_table(tenon, database):
    database.ask("create table prices (code varchar(3), price decimal(6, 2))")
    Path("in.csv").write_text("Code;Price\n1.0;1,50\n")
    tenon("convert", "in.csv", "-o", database.url + "#prices", "--append")
    assert database.ask("select code from prices") == "1.0"
    if "sqlite" not in database.url:
        for bad in "a,1.005\n", "long,1\n":
            Path("in.csv").write_text("code,price\nb,2\n" + bad)
            tenon("convert", "in.csv", "-o", database.url + "#prices", "--append", status=1)
        assert database.ask("select * from prices") == "1.0\t1.50"


def test_conditions_that_are_sent_down_change_no_row(tenon, database):
    collation = {"my": "collate utf8mb4_0900_ai_ci", "po": ""}.get(database.url[:2], "collate nocase")
    database.ask(
        f"create table people (id integer primary key, name varchar(9) {collation}, day date); "
        "insert into people values (3, 'a', '2024-01-05'), (1, 'A', null), (2, 'B', '2024-02-01'), (4, 'á', null), (5, 'x''\\\\', null)"
    )
    place = database.url + "#people"
    tenon("convert", place, "-o", "people.parquet")
    for condition, is_sent in [
        ("id >= 2 and id < 4", True),
        ("id in (1, 5)", True),
        ("name = 'a'", True),
        ("name is not null", True),
        ("name > 'B'", False),
        ("name <> 'a'", False),
        ("name = 'x''\\'", False),
        ("id = 1 or name = 'B'", False),
        ("day < '2024-02-01'", "sqlite" not in place),
    ]:
        assert (
            tenon("filter", place, "--where", condition).stdout == tenon("filter", "people.parquet", "--where", condition).stdout
        )
        asked = tenon("filter", place, "--where", condition, "--explain").stdout.decode().split("asks for: ")[1]
        assert (" where " in asked) == is_sent, asked
    top = "sql", f"select name from '{place}' limit 2 offset 1"
    assert tenon(*top).stdout == b"name\nB\na\n"
    assert tenon(*top, "--explain").stdout.strip().endswith(b"limit 3")
    assert tenon("join", place, place, "--on", "id", "--count").stdout == tenon("count", place).stdout == b"5\n"


def test_a_second_reading_sees_the_same_snapshot(tenon, binary, postgres):
    postgres.ask("create table moving as select i from generate_series(1, 200000) i")
    place = postgres.url + "#moving"
    with subprocess.Popen([binary, "convert", place, place], stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        postgres.ask("delete from moving")
        assert len(run.stdout.readlines()) == 400_000


@pytest.mark.parametrize("flag", [[], ["--append"], ["--overwrite"]])
def test_a_killed_run_leaves_the_table_as_it_was(tenon, binary, database, flag):
    Path("one.csv").write_text("n\n1\n")
    name = "killed" + "".join(flag).strip("-")
    place = f"{database.url}#{name}"
    tenon("convert", "one.csv", "-o", place if flag else database.url + "#other", "--overwrite")
    tables = tenon("count", database.url + "#none", status=2).stderr
    with subprocess.Popen([binary, "convert", "-", "--types", "n:int64", "-o", place, *flag], stdin=subprocess.PIPE) as run:
        run.stdin.write(b"n\n" + b"2\n" * 2_000_000)
        run.kill()
    assert tenon("count", database.url + "#none", status=2).stderr == tables
    assert not flag or database.ask(f"select * from {name}") == "1"


@contextlib.contextmanager
def cut_after(url, limit):
    """Gives a URL that leads to a server, until so many bytes have passed either way."""
    port = urlsplit(url).port

    def carry(source, sink):
        with contextlib.suppress(OSError):
            passed = 0
            while passed < limit and (data := source.recv(4096)):
                sink.sendall(data)
                passed += len(data)
        for end in source, sink:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def serve():
        while True:  # since a client that is refused TLS connects again
            try:
                near = listener.accept()[0]
            except OSError:
                return
            with near, socket.create_connection(("127.0.0.1", port)) as far:
                threading.Thread(target=carry, args=(near, far), daemon=True).start()
                carry(far, near)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield url.replace(f":{port}/", f":{listener.getsockname()[1]}/")


@pytest.mark.parametrize("kind", ["postgres", "mysql"])
def test_a_dropped_connection_is_an_error_and_leaves_nothing(tenon, request, kind):
    url = request.getfixturevalue(kind).url
    Path("in.csv").write_text("n\n" + "123456\n" * 200_000)
    with cut_after(url, 100_000) as cut:
        assert b"cannot write" in tenon("convert", "in.csv", "-o", cut + "#dropped", status=1).stderr
    tenon("convert", "in.csv", "-o", url + "#dropped")
    with cut_after(url, 100_000) as cut:
        assert b"cannot read" in tenon("convert", cut + "#dropped", "-o", "out.csv", status=1).stderr
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(("kind", "variable"), [("postgres", "PGPASSWORD"), ("mysql", "MYSQL_PWD")])
def test_passwords_are_found_and_never_shown(tenon, request, monkeypatch, kind, variable):
    url = request.getfixturevalue(kind).url
    Path("in.csv").write_text("k,at\n1,2024-01-01T00:00:00+02:00\n")
    place, bare = url + "#secrets", url.replace(":" + servers.PASSWORD, "")
    runs = [
        tenon("convert", "in.csv", "-o", place, "--analyze", "--report", "report.json"),
        tenon("join", "in.csv", place, "--on", "k", "-o", url + "#x", "--explain"),
        tenon("join", "in.csv", place, "--on", "k", "--unmatched-left", url + "#y", "-o", url + "#x", "--print-pipeline"),
        tenon("sql", f"select * from '{place}', t", "--table", f"t={place}", "--print-pipeline"),
        tenon("sql", f"select nothing from '{place}'", status=2),
        tenon("check", "in.csv", place, "--on", "k", "--json"),
        tenon("diff", "in.csv", place, "-o", "page.html"),
        tenon("count", url + "#none", status=2),
        tenon("count", url.replace("me:", "you:") + "#secrets", status=1),
        tenon("count", url.replace("@", "#a@"), status=2),
        tenon("count", url.replace("me:", "me:1/"), status=2),
        tenon("count", f"{bare}?password={servers.PASSWORD}#none", status=2),
        tenon("convert", "in.csv", "-o", place, status=1),
        tenon("convert", "in.csv", "-o", place, "--partition-by", "k", status=2),
        tenon("convert", "in.csv", "--report", place, status=2),
    ]
    said = [(run.stdout + run.stderr).decode() for run in runs] + [
        Path(name).read_text() for name in ("report.json", "page.html")
    ]
    assert not [text for text in said if servers.PASSWORD[:5] in text or servers.PASSWORD[-5:] in text]
    assert json.loads(runs[2].stdout)["sink"]["output"] == bare + "#x"
    monkeypatch.setenv("HOME", ".")
    tenon("count", bare + "#secrets", status=1)
    Path(".my.cnf").write_text(f"[client]\npassword = {servers.PASSWORD}\n")
    Path("pgpass").write_text(f"*:*:*:me:{servers.PASSWORD}\n")
    with monkeypatch.context() as patch:
        patch.setenv("PGPASSFILE", "pgpass")
        assert tenon("count", bare + "#secrets").stdout == b"1\n"
    Path(".my.cnf").unlink()
    monkeypatch.setenv(variable, servers.PASSWORD)
    Path("job.json").write_bytes(runs[2].stdout)
    tenon("run", "job.json")
    assert tenon("count", bare + "#x").stdout == b"1\n"


def test_a_file_a_table_and_a_lake_land_in_a_workbook(tenon, postgres):
    Path("orders.csv").write_text("id,total\n1,19.90\n2,5.00\n")
    postgres.ask("create table names as select 1 id, 'Ana' name")
    deltalake.write_deltalake("days", pa.table({"id": [1], "day": [dt.date(2024, 2, 29)]}))
    tenon("join", "orders.csv", postgres.url + "#names", "days", "--on", "id", "-o", "report.xlsx#Orders")
    assert list(openpyxl.load_workbook("report.xlsx")["Orders"].values) == [
        ("id", "total", "name", "day"),
        (1, 19.9, "Ana", dt.datetime(2024, 2, 29)),  # noqa: DTZ001
    ]


@pytest.mark.parametrize(
    ("kind", "declared", "kept", "changed"),
    [
        ("postgres", "timestamp(0)", "2024-12-31 23:59:59", "2024-12-31 23:59:59.6"),
        ("postgres", "time(1)", "10:00:00.5", "10:00:00.55"),
        ("postgres", "interval(0)", "00:00:01", "00:00:01.5"),
        ("postgres", "numeric(50,2)", "1.23", "1.239"),
        ("postgres", "money", "1.01", "1.005"),
        ("postgres", "bit(2)", "10", "101"),
        ("postgres", "inet", "10.0.0.1", None),
        ("mysql", "datetime", "2024-12-31 23:59:59", "2024-12-31 23:59:59.6"),
        ("mysql", "time", "09:30:00", "09:30:00.5"),
        ("mysql", "float(5,2)", "1.1", "1.005"),
        ("mysql", "decimal(50,2)", "1.23", "1.239"),
        ("mysql", "enum('a','7')", "7", "1"),
        ("mysql", "year", "2024", "24"),
        ("sqlite", "decimal(30,2)", "1.25", "12345678901234567890.12"),
        ("sqlite", "string", "x07", "007"),
    ],
)
def test_an_appended_value_is_never_changed(tenon, request, kind, declared, kept, changed):
    database = request.getfixturevalue(kind)
    database.ask(f"drop table if exists fit; create table fit (v {declared})")
    Path("kept.csv").write_text(f"V\n{kept}\n")
    tenon("convert", "kept.csv", "-o", database.url + "#fit", "--append")
    if changed:
        Path("changed.csv").write_text(f"v\n{changed}\n")
        assert b"would be rounded" in tenon("convert", "changed.csv", "-o", database.url + "#fit", "--append", status=1).stderr
    assert database.ask("select count(*) from fit") == "1"
    assert kept in database.ask("select * from fit")
    assert tenon("filter", database.url + "#fit", "--where", f"v = '{kept}'", "then", "count").stdout == b"1\n"


def test_a_table_is_known_by_any_of_its_names(tenon, postgres, sqlite):
    Path("a.csv").write_text("k\n1\n")
    for url, one, other in (postgres.url, "#public.named", "#named"), (sqlite.url, "#named", "#NAMED"):
        join = ["join", "a.csv", "a.csv", "--on", "k", "--overwrite", "--unmatched-left", url + other]
        assert b"this one place" in tenon(*join, "-o", url + one, status=2).stderr
        tenon("convert", "a.csv", "-o", url + one)
        assert b"this is an input" in tenon(*join[:1], url + one, *join[2:], status=2).stderr


def test_postgres_tables_stay_where_and_what_they_are(tenon, postgres):
    postgres.ask(
        "create schema far; create table far.away (k int); create schema me; create table public.stays (n numeric);"
        "insert into public.stays values (0.1), (0.2); create table public.whole (k int) partition by range (k);"
        "create table public.piece partition of whole default"
    )
    Path("a.csv").write_text("k\n1\n")
    assert b'there is "far.away"' in tenon("convert", "a.csv", "-o", postgres.url + "#away", "--append", status=2).stderr
    assert b"a part of another" in tenon("convert", "a.csv", "-o", postgres.url + "#piece", "--overwrite", status=2).stderr
    tenon("convert", postgres.url + "#stays", "-o", postgres.url + "#stays", "--overwrite")
    assert postgres.ask("drop schema me; select sum(n) from public.stays") == "0.3"


def test_a_table_cannot_be_emptied_before_it_is_read(binary, postgres):
    postgres.ask("create table live as select 1 as k")
    command = [binary, "join", postgres.url + "#live", "-", "--on", "k", "--count"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        deadline = time.monotonic() + 30
        while postgres.ask("select count(*) from pg_locks where relation = 'live'::regclass") == "0":
            assert time.monotonic() < deadline
        assert run.communicate(b"k\n1\n")[0] == b"1\n"


def test_sqlite_times_have_one_spelling_and_compare_as_times(tenon, sqlite):
    Path("a.csv").write_text("at,zoned\n2024-01-02 00:00:00,2024-01-02T00:00Z\n")
    for _ in range(2):
        tenon("convert", "a.csv", "-o", sqlite.url + "#t", "--append")
    assert sqlite.ask("select distinct at from t") == "2024-01-02 00:00:00"
    where = "at = '2024-01-02' and zoned >= '2024-01-02T01:00:00+02:00'"
    assert tenon("filter", sqlite.url, "--where", where, "then", "count").stdout == b"2\n"
