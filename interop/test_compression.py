"""Compression around text, against other programs' codecs."""

import bz2
import gzip
import lzma
from pathlib import Path

import cramjam
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

# Several blocks, of which the last shows that a guess at the column's type was wrong.
TEXT = b"n,s\n" + b"".join(b"%d,some text\n" % i for i in range(400_000)) + b"late,end\n"
COMPRESS = {
    "gz": gzip.compress,
    "zst": cramjam.zstd.compress,
    "sz": cramjam.snappy.compress,
    "lz4": cramjam.lz4.compress,
    "bz2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "br": lambda data: cramjam.brotli.compress(data, level=1),
}


@pytest.mark.parametrize("extension", COMPRESS)
def test_read(tenon, tmp_path, extension):
    path = tmp_path / f"in.csv.{extension}"
    parts = [TEXT] if extension == "br" else [TEXT[:1000], TEXT[1000:]]
    path.write_bytes(b"".join(bytes(COMPRESS[extension](part)) for part in parts))
    assert tenon("convert", path).stdout == TEXT
    tenon("convert", path, "-o", "out.parquet")
    assert pq.read_table("out.parquet")["n"].to_pylist() == [*map(str, range(400_000)), "late"]
    path.write_bytes(path.read_bytes()[:-9])
    assert path.name.encode() in tenon("count", path, status=1).stderr


@pytest.mark.parametrize("extension", ["gz", "zst", "sz", "lz4"])
def test_write(tenon, tmp_path, extension):
    (tmp_path / "in.csv").write_bytes(TEXT)
    path = tmp_path / f"out.csv.{extension}"
    tenon("convert", "in.csv", "-o", path)
    got = cramjam.snappy.decompress(path.read_bytes()) if extension == "sz" else pa.input_stream(path).read()
    assert bytes(got) == TEXT


def test_zstd_may_begin_with_a_frame_to_skip(tenon):
    Path("a.csv.zst").write_bytes(b"\x50\x2a\x4d\x18\x02\0\0\0.." + bytes(cramjam.zstd.compress(b"a\n1\n")))
    assert tenon("convert", "a.csv.zst").stdout == b"a\n1\n"
