"""The same commands on real Spark, with two executors on loopback, against local runs."""

import contextlib
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from test_places import s3, seaweed  # noqa: F401

MASTER = "local-cluster[2,1,1024]"
ROWS = 3000
# Small tables take the paths of large ones.
SPREAD = ["--spark", MASTER, "--spark-option", "spark.tenon.taskBytes=60KB"]
UNHELD = ["--spark-option", "spark.tenon.broadcastBytes=1KB"]


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.1)


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text("#!/bin/sh\n" + text)
    path.chmod(0o755)
    return path.resolve()


def listening(process):
    """Returns the addresses at which a process and those that it started take connections."""
    addresses = set()
    for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            addresses |= {c.laddr.ip.removeprefix("::ffff:") for c in member.net_connections() if c.status == psutil.CONN_LISTEN}
    return addresses


@pytest.fixture(scope="module", autouse=True)
def loopback():
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith(("SPARK_", "PYSPARK_"))]:
            patch.delenv(name)
        Path(folder, "spark-defaults.conf").write_text(f"spark.ui.enabled false\nspark.local.dir {folder}\n")
        for name, value in {
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
            "SPARK_CONF_DIR": folder,
            "PYSPARK_PYTHON": sys.executable,
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1",  # starts sooner
        }.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="module")
def application(loopback):
    """Starts Spark, and gives a SPARK_HOME whose spark-submit uses that."""
    resident = Path(__file__).with_name("spark_resident.py")
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        script(Path(folder, "bin/spark-submit"), f'exec "{sys.executable}" "{resident}" submit "{folder}" "$@"')
        command = ["spark-submit", "--master", MASTER, resident, "serve", folder]
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        try:
            wait_for(Path(folder, "socket").exists, process)
            yield folder
            assert listening(process) == {"127.0.0.1"}
        finally:
            members = psutil.Process(process.pid).children(recursive=True)
            process.terminate()
            process.wait()
            for member in members:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()


@pytest.fixture
def on_spark(tenon, binary, application, monkeypatch, tmp_path_factory):
    """Runs a command in the application. Each task is a script, in which "$@" is its command."""
    monkeypatch.setenv("SPARK_HOME", application)

    def run(*args, task='exec "$@"', status=0):
        shipped = script(tmp_path_factory.mktemp("task") / "tenon", f'set -- "{binary}" "$@"\n{task}\n')
        return tenon(*args, *SPREAD, "--spark-binary", shipped, status=status)

    return run


@pytest.fixture
def tables(tenon):
    """Writes a.csv, of which a third has one key, and b.parquet."""
    draw = random.Random(9)

    def key():
        return draw.choice([7, draw.randrange(2000), draw.randrange(2000) if draw.random() < 0.9 else None])

    lines = [f'{i},{"" if (k := key()) is None else k},{draw.randrange(500)},"say ""{i % 11}"",\nplease"' for i in range(ROWS)]
    Path("a.csv").write_text("\n".join(["id,k,t,note", *lines, ""]))
    keys = [7, 7, None, *(draw.randrange(500, 2500) for _ in range(ROWS))]
    b = pa.table({"k": keys, "at": [draw.randrange(500) for _ in keys], "w": [f"w{i}" for i in range(len(keys))]})
    pq.write_table(b, "b.parquet", row_group_size=500)


def parts_of(folder):
    return sorted(Path(folder).rglob("part-*"))


def rows_of(*paths):
    return [tuple(row.values()) for path in paths for row in pq.ParquetFile(path).read().to_pylist()]


def assert_as_local(tenon, command, done, ordered=False):
    """Compares the folder out.parquet, and what was said, with a local run's."""
    local = tenon(*command, "-o", "local.parquet")
    got, want = rows_of(*parts_of("out.parquet")), rows_of("local.parquet")
    assert want
    assert got == want if ordered else sorted(got, key=repr) == sorted(want, key=repr)
    assert {pq.read_schema(part).remove_metadata() for part in parts_of("out.parquet")} == {pq.read_schema("local.parquet")}
    assert re.sub(b"tenon: note: still waiting for executors.*\n", b"", done.stderr) == local.stderr  # as a busy machine may
    assert sorted(os.listdir("out.parquet")) == ["_SUCCESS", *(part.name for part in parts_of("out.parquet"))]
    assert not list(Path().glob(".tenon-*"))


JOIN = ["join", "a.csv", "b.parquet", "--on", "k"]
FULL = [*JOIN, "--how", "full"]
# Each with the flags that choose its way, and whether that shuffles rows.
OPERATORS = {
    **{f"{how}-shuffled": ([*JOIN, "--how", how], UNHELD, True) for how in ["inner", "left", "right", "full", "semi", "anti"]},
    "full-broadcast": (FULL, [], False),
    "condition": ([*JOIN, "--where", "t < at", "--how", "left"], UNHELD, True),
    "as-of": ([*JOIN, "--asof", "t=at", "--how", "left"], UNHELD, True),
    "cross-broadcast": (["cross", "a.csv", "b.parquet", "--where", "id + at = 100"], [], False),
    "cross-tiled": (["cross", "a.csv", "b.parquet", "--where", "id + at = 100"], UNHELD, True),
    "group": (["group", "a.csv", "--by", "k", "--agg", "sum(t) as s, count(*) as n, first(id) as f"], [], True),
    "sort": (["sort", "a.csv", "--by", "t:desc,k"], [], True),
    "window": (["window", "a.csv", "--by", "k", "--order", "t", "--rows", "2,0", "--agg", "sum(id) as s"], [], True),
    "dedup": (["dedup", "a.csv", "--by", "k"], [], True),
    "row-wise": (["filter", "a.csv", "--where", "t > 9", "then", "select", "--columns", "id, t * 2 as twice"], [], False),
}


@pytest.mark.parametrize("name", OPERATORS)
def test_operators_give_the_rows_of_a_local_run(tenon, on_spark, tables, name):
    command, flags, shuffles = OPERATORS[name]
    done = on_spark(*command, *flags, "-o", "out.parquet", "--report", "report.json")
    assert_as_local(tenon, command, done, ordered=name == "sort")
    assert (json.loads(Path("report.json").read_text()).get("shuffled_bytes", 0) > 10_000) == shuffles


def test_a_count(tenon, on_spark, tables):
    assert on_spark("count", "a.csv").stdout == f"{ROWS}\n".encode()


def test_a_pipeline_with_partitions_and_a_manifest(tenon, on_spark, tables):
    sink = {"schema": {"format": "parquet"}, "partitions": ["t"], "manifestLot": "1"}
    pipeline = {"source": {"inputs": ["a.csv"], "schema": {"embedsSchema": True}}, "transform": ["t ~/^1[0-2]$/"], "sink": sink}
    Path("job.json").write_text(json.dumps(pipeline))
    on_spark("run", "job.json", "-o", "out", "-t", "manifest.json")
    tenon("run", "job.json", "-o", "local")
    for folder in ["t=10", "t=11", "t=12"]:
        assert rows_of(*parts_of(f"out/{folder}")) == rows_of(*parts_of(f"local/{folder}")) != []
    assert json.loads(Path("manifest.json").read_text())["uris"] == [f"file://{part.resolve()}" for part in parts_of("out")]
    assert Path("out/_SUCCESS").exists()


def test_tasks_that_fail_after_writing_change_nothing(tenon, on_spark, tables, tmp_path):
    # The staged files that there are after each first attempt show that some had written.
    task = f'"$@" || exit; [ "$6" != 0 ] && exit; ls -A "{tmp_path}"/.tenon-*/ >> "{tmp_path}/staged"; exit 9'
    assert_as_local(tenon, FULL, on_spark(*FULL, *UNHELD, "-o", "out.parquet", task=task))
    assert "\n.tenon-" in Path("staged").read_text()


def test_killing_an_executor_changes_nothing(tenon, on_spark, tables, tmp_path):
    # Once a file has been staged, one task kills the executor that it runs in, and with that its share of the shuffles.
    kill = "import psutil; next(p for p in psutil.Process().parents() if p.name() == 'java').kill()"
    task = f"""echo "$4 $5" >> "{tmp_path}/started"
        if ls "{tmp_path}"/.tenon-*/.tenon-* && mkdir "{tmp_path}/killed"; then "{sys.executable}" -c "{kill}"; exit; fi >&2
        exec "$@"
    """
    assert_as_local(tenon, FULL, on_spark(*FULL, *UNHELD, "-o", "out.parquet", task=task))
    assert Path("killed").exists()
    started = [tuple(map(int, line.split())) for line in Path("started").read_text().splitlines()]
    repeated = {stage for stage, task in started if started.count((stage, task)) > 1}
    assert min(repeated) < max(stage for stage, _ in started), "no earlier stage had to be computed again"


def test_a_bad_cell_is_told_as_it_is_locally(tenon, on_spark, tables):
    Path("a.csv").write_text(Path("a.csv").read_text() + "x,1,2,3\n")
    command = [*JOIN, "--left-types", "id:int64", "-o", "out.parquet"]
    said = on_spark(*command, *UNHELD, status=1).stderr
    assert said == tenon(*command, status=1).stderr
    assert f"a.csv:{2 * ROWS + 2}:".encode() in said
    assert sorted(os.listdir()) == ["a.csv", "b.parquet"]


def test_a_task_that_always_fails_publishes_nothing(on_spark, tables):
    task = '"$@"; echo "out of memory" >&2; exit 137'
    said = on_spark("convert", "b.parquet", "-o", "out.parquet", task=task, status=1).stderr.decode()
    message, log = said.removesuffix(")\n").split(" (its log is in ")
    assert message == "tenon: Spark failed: a task ended with status 137: out of memory"
    os.remove(log)
    assert sorted(os.listdir()) == ["a.csv", "b.parquet"]


def test_s3(tenon, on_spark, tables, s3):  # noqa: F811
    tenon("convert", "a.csv", "-o", "s3://data/spark/a.csv")
    tenon("convert", "b.parquet", "--partition-by", "at", "-o", "s3://data/spark/out", "then", "head")
    command = ["sort", "s3://data/spark/a.csv", "--by", "t"]
    on_spark(*command, "-o", "s3://data/spark/out", "--overwrite", task='"$@" && [ "$6" != 0 ]')
    assert tenon("convert", "s3://data/spark/out").stdout == tenon(*command).stdout
    names = sorted(
        info.base_name for info in s3.get_file_info(pa.fs.FileSelector("data/spark/out", recursive=True)) if info.is_file
    )
    assert names == ["_SUCCESS", *(f"part-{part:05}.csv" for part in range(len(names) - 1))]
    assert len(names) > 2


def test_through_spark_submit_itself(tenon, tables):
    """Tenon ships itself, an option passes through, and Spark reads the folder."""
    Path("events").mkdir()
    logging = ["--spark-option", "spark.eventLog.enabled=true", "--spark-option", "conf=spark.eventLog.dir=events"]
    assert_as_local(tenon, FULL, tenon(*FULL, *SPREAD, *UNHELD, *logging, "-o", "out.parquet"))
    assert os.listdir("events")
    Path("read.py").write_text(
        "import pathlib, pyspark.sql\n"
        "rows = pyspark.sql.SparkSession.builder.getOrCreate().read.parquet('out.parquet').collect()\n"
        "pathlib.Path('read').write_text(repr(sorted((tuple(row) for row in rows), key=repr)))"
    )
    subprocess.run(["spark-submit", "--master", "local[1]", "read.py"], check=True)
    assert Path("read").read_text() == repr(sorted(rows_of("local.parquet"), key=repr))


def test_an_interrupt_stops_spark_and_publishes_nothing(binary, tables, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("interrupted")
    monkeypatch.setenv("TMPDIR", str(folder))
    task = script(folder / "task", f'"{binary}" "$@"; touch "{folder}/wrote"; exec sleep 100')
    command = [binary, "convert", "b.parquet", "-o", "out.parquet", "--spark", "local[1]", "--spark-binary", task]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        wait_for((folder / "wrote").exists, process)
        assert listening(process) == {"127.0.0.1"}
        members = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"tenon: interrupted\n", 130)
    _, left = psutil.wait_procs(members, timeout=10)
    assert [member for member in left if member.status() != psutil.STATUS_ZOMBIE] == []
    assert sorted(os.listdir()) == ["a.csv", "b.parquet"]
    assert not list(folder.glob("tenon-spark-*"))


def test_a_master_that_spark_does_not_know(tenon, tables):
    said = tenon("convert", "a.csv", "-o", "out", "--spark", "nonsense", status=1).stderr.decode()
    assert said.startswith("tenon: Spark failed: Master must")
    assert said.count("\n") == 1
    os.remove(said.removesuffix(")\n").split(" (its log is in ")[1])
