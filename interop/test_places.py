"""Folders of key=value folders against DuckDB and PyArrow, and S3 against a SeaweedFS on loopback."""

import contextlib
import json
import os
import random
import socket
import subprocess
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.fs
import pyarrow.parquet as pq
import pytest

KEY, SECRET = "tenon-test", "tenon-test-secret"
VALUES = ["plain", "..", "../up", "a/b", "a=b", "50%", "%2F", "a b+c", "é東京", "", None, "x."]
HIVE = ds.partitioning(pa.schema([("k", pa.string())]), flavor="hive")


def table_of(values):
    return pa.table({"id": range(3 * len(values)), "k": pa.array(values * 3, pa.string())})


def pairs(table):
    return sorted(zip(table["id"].to_pylist(), table["k"].to_pylist(), strict=True))


def read_with(tenon, path, *flags):
    tenon("convert", path, "-o", "read.parquet", *flags)
    return pq.read_table("read.parquet")


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_peers_read_our_folders(tenon, db, kind):
    table = table_of([*VALUES, "NULL"])
    pq.write_table(table, "in.parquet")
    tenon("convert", "in.parquet", "--partition-by", "k", "--to", kind, "-o", "out")
    assert pairs(ds.dataset("out", format=kind, partitioning=HIVE).to_table()) == pairs(table)
    query = f"select id, k from read_{kind}('out/*/*', hive_partitioning = true, hive_types_autocast = false)"
    assert sorted(db.sql(query).fetchall()) == pairs(table)
    assert pairs(read_with(tenon, "out")) == pairs(table)


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_we_read_the_folders_of_peers(tenon, db, kind):
    table = table_of(VALUES)
    ds.write_dataset(table, "arrow", format=kind, partitioning=HIVE)
    db.from_arrow(table).create("source")
    db.sql(f"copy source to 'duck' (format {kind}, partition_by k)")
    for folder in ["arrow", "duck"]:
        assert pairs(read_with(tenon, folder)) == pairs(table)
        assert b"reads 1 of 12 files" in tenon("filter", folder, "--where", "k = 'a/b'", "--explain").stdout


def test_every_file_has_the_same_types(tenon):
    Path("in.csv").write_text("k,v,w\na,1,\nb,2.5,x\n")
    tenon("convert", "in.csv", "--partition-by", "k", "--to", "parquet", "-o", "out")
    first, second = (pq.read_schema(f"out/k={k}/part-00000.parquet") for k in "ab")
    assert first == second
    assert first.names == ["v", "w"]


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@pytest.fixture(scope="session")
def seaweed(tmp_path_factory):
    """Starts an S3 server, points the AWS variables at it, and gives PyArrow's way to it."""
    folder = tmp_path_factory.mktemp("weed")
    identities = [
        {"name": "tests", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]},
        {"name": "anonymous", "actions": ["Read:public", "List:public"]},
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    names = [f"{part}.port{kind}" for part in ["master", "volume", "filer", "s3"] for kind in ["", ".grpc"]]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = ["weed", "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    command += ["-s3", "-s3.config=s3.json", "-s3.iam=false", "-s3.port.iceberg=0"]
    command += ["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=200", "-volume.minFreeSpace=0"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    with pytest.MonkeyPatch.context() as patch, (folder / "log").open("w") as log:
        for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_ENDPOINT_URL", endpoint)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(folder / "none"))
        patch.setenv("AWS_CONFIG_FILE", str(folder / "none"))
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 90
            while True:
                assert server.poll() is None, (folder / "log").read_text()
                assert time.monotonic() < deadline, (folder / "log").read_text()
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", ports["s3.port"])):
                    break
                time.sleep(0.2)
            files = pyarrow.fs.S3FileSystem(
                access_key=KEY,
                secret_key=SECRET,
                region="us-east-1",
                endpoint_override=endpoint,
                allow_bucket_creation=True,
            )
            files.create_dir("data")
            files.create_dir("public")
            yield files
        finally:
            server.kill()
            server.wait()


@pytest.fixture
def s3(seaweed, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    return seaweed


def keys_under(s3, prefix):
    found = s3.get_file_info(pyarrow.fs.FileSelector(prefix, recursive=True, allow_not_found=True))
    return sorted(info.path.removeprefix(prefix + "/") for info in found if info.is_file)


def test_s3_objects_both_ways(tenon, s3):
    noise = random.Random(1)
    table = pa.table({"id": range(18_000), "blob": [noise.randbytes(1000) for _ in range(18_000)]})  # two parts
    pq.write_table(table, "data/objects/in.parquet", filesystem=s3, row_group_size=5000)
    tenon("convert", "s3://data/objects/in.parquet", "-o", "s3://data/objects/a b+%.parquet")
    assert pq.read_table("data/objects/a b+%.parquet", filesystem=s3).equals(table)
    tenon("select", "s3://data/objects/a b+%.parquet", "--columns", "id", "-o", "s3://data/objects/id.csv")
    assert read_with(tenon, "s3://data/objects/id.csv").equals(table.select(["id"]))
    done = tenon("convert", "read.parquet", "-o", "s3://data/objects/id.csv", "--no-overwrite", status=1)
    assert b"the file exists" in done.stderr
    tenon("head", "read.parquet", "-n", "0", "--out-no-header", "-o", "s3://data/objects/empty.csv")
    assert s3.get_file_info("data/objects/empty.csv").size == 0


def test_s3_folders_both_ways(tenon, s3):
    table = table_of(VALUES)
    ds.write_dataset(table, "data/theirs", filesystem=s3, format="parquet", partitioning=HIVE)
    for path in ["theirs", "theirs/", "th?irs/*/*.parquet", "theirs/**"]:
        assert pairs(read_with(tenon, f"s3://data/{path}")) == pairs(table)
    write = ["--partition-by", "k", "--to", "parquet", "-o", "s3://data/ours"]
    tenon("convert", "s3://data/theirs", *write)
    assert pairs(ds.dataset("data/ours", filesystem=s3, partitioning=HIVE).to_table()) == pairs(table)
    assert b"not empty" in tenon("convert", "s3://data/theirs", *write, status=1).stderr
    assert b"since it holds" in tenon("convert", "s3://data/our*", *write, "--overwrite", status=2).stderr
    tenon("filter", "s3://data/theirs", "--where", "k = 'plain'", *write, "--overwrite")
    assert keys_under(s3, "data/ours") == ["k=plain/part-00000.parquet"]


def test_s3_failures_leave_nothing(tenon, s3):
    Path("in.csv").write_text("k,v\na,1\nb,x\n")
    for output in [["s3://data/failed/a.csv"], ["s3://data/failed/folder", "--partition-by", "k"]]:
        tenon("filter", "in.csv", "--where", "v > 0", "-o", *output, status=1)
    assert keys_under(s3, "data/failed") == []
    assert b"404" in tenon("convert", "s3://data/missing.csv", status=1).stderr
    assert b"no file matches" in tenon("convert", "s3://data/missing*", status=1).stderr
    assert b"404" in tenon("convert", "s3://no-bucket/a.csv", status=1).stderr


def test_s3_keys(tenon, s3, monkeypatch):
    Path("in.csv").write_text("a\n1\n")
    for bucket in ["data", "public"]:
        tenon("convert", "in.csv", "-o", f"s3://{bucket}/keys.csv")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert b"403" in tenon("convert", "s3://data/keys.csv", status=1).stderr
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert tenon("convert", "s3://public/keys.csv").stdout == b"a\n1\n"
    assert b"no keys were found" in tenon("convert", "s3://data/keys.csv", status=1).stderr
    Path("credentials").write_text(f"[work]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\n")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", "credentials")
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert tenon("convert", "s3://data/keys.csv").stdout == b"a\n1\n"
    monkeypatch.setenv("AWS_PROFILE", "other")
    assert b"gives no keys" in tenon("convert", "s3://data/keys.csv", status=2).stderr
