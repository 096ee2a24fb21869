"""JSON Lines and JSON arrays, checked both ways against Python's json."""

import datetime
import decimal
import json
import random
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

LETTERS = 'ab ,:{}[]"\\/\n\t\b\x00\x7fé€\u2028😀'

LAYOUTS = {
    "lines": lambda rows: "".join(json.dumps(row) + "\n" for row in rows),
    "tight lines": lambda rows: "\r\n".join(json.dumps(row, ensure_ascii=False, separators=",:") for row in rows),
    "pretty objects": lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows),
    "array": json.dumps,
    "pretty array": lambda rows: "\ufeff" + json.dumps(rows, indent="\t", ensure_ascii=False),
}


def make_rows(count):
    """Rows of every kind of value, with nulls at every level."""
    rng = random.Random(5)

    def maybe(value):
        return None if rng.random() < 0.15 else value

    def text():
        return "".join(rng.choices(LETTERS, k=rng.randrange(20)))

    def item():
        return {"name": maybe(text()), "sizes": maybe([maybe(rng.randrange(99)) for _ in range(rng.randrange(3))])}

    return [
        {
            "id": i,
            "signed": maybe(rng.randrange(-(2**63), 2**63) >> rng.randrange(64)),
            "unsigned": maybe(rng.randrange(2**64)),
            "huge": maybe(rng.randrange(-(10**37), 10**37)),
            "float": maybe(rng.uniform(-1, 1) * 10 ** rng.randrange(-8, 22)),
            "bool": maybe(rng.random() < 0.5),
            'odd "key" é': maybe(text()),
            "items": maybe([maybe(item()) for _ in range(rng.randrange(4))]),
            "item": maybe(item()),
            "nothing": None,
        }
        for i in range(count)
    ]


def refuse(word):
    raise ValueError(f"{word} is not JSON")


def load(path, **options):
    text = Path(path).read_text(encoding="utf-8")
    if path.endswith(".jsonl"):
        return [json.loads(line, parse_constant=refuse, **options) for line in text.split("\n")[:-1]]
    return json.loads(text, parse_constant=refuse, **options)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_values_survive(tenon, layout):
    rows = make_rows(4000)
    sparse = rows[:1] + [{k: v for k, v in reversed(row.items()) if v is not None} for row in rows[1:]]
    for saved, out in (rows, "out.json"), (sparse, "out.jsonl"):
        Path("in.json").write_text(LAYOUTS[layout](saved), encoding="utf-8")
        tenon("convert", "in.json", "-o", out)
        assert json.dumps(load(out)) == json.dumps(rows)


def test_types_in_parquet(tenon):
    rows = [{k: v for k, v in row.items() if not k.startswith("item")} for row in make_rows(4000)]
    Path("in.ndjson").write_text(LAYOUTS["lines"](rows))
    tenon("convert", "in.ndjson", "-o", "out.parquet")
    table = pq.read_table("out.parquet")
    numbers = [pa.int64(), pa.int64(), pa.uint64(), pa.decimal128(38, 0), pa.float64()]
    assert table.schema.types == [*numbers, pa.bool_(), pa.string(), pa.null()]
    assert table.to_pylist() == rows


def test_the_last_row_counts(tenon):
    rows = [{"n": i, "mixed": i} for i in range(50_000)] + [{"n": 0.5, "mixed": {"a": ["b"]}, "late": True}]
    Path("in.jsonl").write_text(LAYOUTS["lines"](rows))
    assert b"mixes numbers and objects" in tenon("convert", "in.jsonl", "-o", "out.json").stderr
    got = [{**row, "mixed": json.loads(row["mixed"])} for row in load("out.json")]
    assert got == [{"late": None, **row} for row in rows]


@pytest.mark.parametrize("out", ["out.json", "out.jsonl"])
def test_writing_other_types(tenon, out):
    table = pa.table(
        {
            "float": [float("nan"), float("inf"), None],
            "decimal": [decimal.Decimal("-0.10"), None, decimal.Decimal("12345678901234567890.12")],
            "date": [datetime.date(2024, 2, 29), None, None],
            "binary": [b"\xff\x00", None, b""],
            "repeated": ["x", None, "x"],
        }
    )
    pq.write_table(table, "in.parquet")
    tenon("convert", "in.parquet", "-o", out)
    assert [list(row.values()) for row in load(out, parse_float=decimal.Decimal)] == [
        ["NaN", decimal.Decimal("-0.10"), "2024-02-29", "/wA=", "x"],
        ["inf", None, None, None, None],
        [None, decimal.Decimal("12345678901234567890.12"), None, "", "x"],
    ]
    pq.write_table(table.slice(0, 0), "in.parquet")
    tenon("convert", "in.parquet", "-o", out)
    assert load(out) == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_standard_input_is_recognised(binary, layout):
    text = LAYOUTS[layout]([{"a": 1}, {"a": 2, "b": [True]}])
    done = subprocess.run([binary, "convert", "-"], input=text.encode(), capture_output=True, check=True)
    assert done.stdout == b"a,b\n1,\n2,[true]\n"
