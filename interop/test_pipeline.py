"""Pipeline files against a JSON Schema validator, and what they write against PyArrow."""

import datetime
import json
import re
from pathlib import Path

import jsonschema
import pyarrow.dataset as ds
import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def validator():
    schema = json.loads((ROOT / "docs/pipeline.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize("name", ["lookup", "postage", "logs"])
def test_the_schema_takes_the_examples(tenon, validator, name):
    example = ROOT / "examples" / f"{name}.json"
    validator.validate(json.loads(re.sub(r"(?m)^//.*", "", example.read_text())))
    validator.validate(json.loads(tenon("run", example, "--print-pipeline=all").stdout))


def test_the_schema_takes_a_printed_command(tenon, validator):
    command = "join a.csv b.csv --on k --left-null NA --trim then sample --rows 3 --seed 1 --threads 2 --metadata k=v"
    validator.validate(json.loads(tenon(*command.split(), "--print-pipeline").stdout))


@pytest.mark.parametrize(
    "file",
    [
        {"sinc": {}},
        {"sources": {"a": {"schema": {"format": "cvs"}}}},
        {"transform": [{"sort": {"bye": "a"}}]},
        {"transform": [{"sort": {}, "head": {}}]},
    ],
)
def test_the_schema_refuses_what_tenon_does(tenon, validator, file):
    Path("p.json").write_text(json.dumps(file))
    assert b"p.json:1: " in tenon("run", "p.json", status=1).stderr
    assert not validator.is_valid(file)


def test_logs_become_a_partitioned_dataset(tenon):
    tenon("run", ROOT / "examples/logs.json", "-o", "logs")
    table = ds.dataset("logs", partitioning="hive").to_table(columns=["day", "time", "http_status", "bytes_sent"])
    assert [str(field.type) for field in table.schema] == ["string", "timestamp[ms, tz=UTC]", "int32", "int64"]
    assert table.sort_by("time").to_pylist()[1] == {
        "day": "2024-03-05",
        "time": datetime.datetime(2024, 3, 5, 23, 59, 58, tzinfo=datetime.UTC),
        "http_status": 200,
        "bytes_sent": None,
    }
