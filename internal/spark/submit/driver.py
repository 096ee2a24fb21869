"""Runs the stages of a Tenon job on Spark: spark-submit driver.py BINARY JOB OUTCOME.

BINARY and JOB have been shipped with --files. Each task is one run of the binary, with frames on its standard input and
output. This program routes frames by their headers, and never looks at a row.
"""

import collections
import contextlib
import functools
import itertools
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import IO, Any, NamedTuple, TypedDict

from pyspark import RDD, Accumulator, AccumulatorParam, Broadcast, SparkContext, SparkFiles, TaskContext
from pyspark.serializers import NoOpSerializer

HEADER, HEADER_SIZE = "<7I", 28
BLOCK, RESULT, ERROR = 1, 2, 3
EVERYONE = 0xFFFFFFFF
# Spark gives its own readers of S3 the submitter's keys too.
FORWARDED = re.compile(r"AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|(DEFAULT_)?REGION|ENDPOINT_URL\w*)")
# A task's error crosses Spark's exceptions after this mark, in hexadecimal.
FAILURE_MARK = "tenon-failure:"


class Stage(TypedDict):
    id: int
    name: str
    tasks: int
    partitions: int
    shuffles: list[int]
    broadcasts: list[int]


class Finished(NamedTuple):
    """A stage, as later ones read it."""

    shuffled: "RDD[bytes] | None"
    broadcast: Broadcast[list[bytes]] | None
    results: list[bytes]


class Shared(NamedTuple):
    """What every task is given."""

    binary: str
    job: str
    environment: dict[str, str]
    # An error that no retry can mend is put here and not raised, which would have Spark repeat the task.
    fatal: Accumulator[bytes]


class First(AccumulatorParam[bytes]):
    def zero(self, value: bytes) -> bytes:
        return b""

    def addInPlace(self, value1: bytes, value2: bytes) -> bytes:
        return value1 or value2


def kind_of(frame: bytes) -> int:
    return int(struct.unpack_from(HEADER, frame)[0])


def read_frames(stream: IO[bytes]) -> Iterator[bytes]:
    """Yields each whole frame, with its header."""
    while len(header := stream.read(HEADER_SIZE)) == HEADER_SIZE:
        length = struct.unpack(HEADER, header)[6]
        if len(payload := stream.read(length)) == length:
            yield header + payload


def run_task(
    shared: Shared, stage: Stage, broadcasts: list[Broadcast[list[bytes]]], task: int, blocks: Iterable[bytes]
) -> Iterator[bytes]:
    if task == stage["tasks"]:  # the partition that shuffle adds
        collections.deque(blocks, maxlen=0)  # Spark reuses only a worker that has read all its input
        return
    context = TaskContext.get()
    assert context is not None
    numbers = (stage["id"], task, context.attemptNumber())
    command = [SparkFiles.get(shared.binary), "spark-task", SparkFiles.get(shared.job), *map(str, numbers)]
    with tempfile.TemporaryFile() as said:
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=said, env=os.environ | shared.environment
        )
        assert process.stdin is not None
        assert process.stdout is not None
        last = None
        try:
            # A task reads all of its input before it writes, unless it fails, and then its output says why.
            with contextlib.suppress(BrokenPipeError):
                process.stdin.writelines(itertools.chain(*(broadcast.value for broadcast in broadcasts), blocks))
                process.stdin.close()
            for frame in read_frames(process.stdout):
                if kind_of(frame) == BLOCK:
                    yield frame
                else:
                    last = frame
            status = process.wait()
        finally:
            process.kill()
            process.wait()
        if last is None or status != 0:
            said.seek(0)
            raise RuntimeError(f"a task ended with status {status}: {said.readline(500).decode(errors='replace').strip()}")
    if kind_of(last) == ERROR:
        if json.loads(last[HEADER_SIZE:])["retry"]:
            raise RuntimeError(FAILURE_MARK + last[HEADER_SIZE:].hex())
        shared.fatal.add(last[HEADER_SIZE:])
    yield last


def shuffle(context: SparkContext, frames: "RDD[bytes]", partitions: int) -> "RDD[bytes]":
    """Sends each block to its partition, and what is for everyone to one more.

    These are the steps of RDD.partitionBy, less its pickling and its buffer of a thousand items, which would be gigabytes.
    """

    def address(frames: Iterable[bytes]) -> Iterator[bytes]:
        for frame in frames:
            partition = min(struct.unpack_from(HEADER, frame)[5], partitions)
            # If a stage fails as it is computed again, those that read it must not take its blocks for all.
            for target in range(partitions + 1) if kind_of(frame) == ERROR else [partition]:
                yield struct.pack("!q", target)
                yield frame

    addressed: Any = frames.mapPartitions(address)
    addressed._bypass_serializer = True
    java: Any = context._jvm
    pairs = java.PairwiseRDD(addressed._jrdd.rdd()).asJavaPairRDD().partitionBy(java.PythonPartitioner(partitions + 1, 0))
    return RDD(java.PythonRDD.valueOfPair(pairs), context, NoOpSerializer())


def run_stage(context: SparkContext, shared: Shared, stage: Stage, earlier: list[Future[Finished]]) -> Finished:
    sent = [earlier[other].result().broadcast for other in stage["broadcasts"]]
    shuffled = [earlier[other].result().shuffled for other in stage["shuffles"]]
    # A union of shuffles that are partitioned alike joins them partition by partition.
    sources = [source for source in shuffled if source is not None] or [context.parallelize([], stage["tasks"])]
    task = functools.partial(run_task, shared, stage, [broadcast for broadcast in sent if broadcast is not None])
    frames = functools.reduce(RDD.union, sources).mapPartitionsWithIndex(task)
    assert frames.getNumPartitions() == stage["tasks"] + bool(shuffled)
    context.setJobDescription(stage["name"])
    if stage["partitions"]:
        frames = shuffle(context, frames, stage["partitions"])
    wanted = [stage["partitions"]] if stage["partitions"] else range(stage["tasks"])
    collected: list[bytes] = context.runJob(frames, iter, wanted)
    if shared.fatal.value:
        raise RuntimeError("a task failed")
    blocks = [frame for frame in collected if kind_of(frame) == BLOCK]
    results = [frame[HEADER_SIZE:] for frame in collected if kind_of(frame) == RESULT]
    return Finished(frames if stage["partitions"] else None, context.broadcast(blocks) if blocks else None, results)


def tell_progress(context: SparkContext, stages: list[Stage], futures: list[Future[Finished]]) -> None:
    tracker = context.statusTracker()
    active = [info for info in map(tracker.getStageInfo, tracker.getActiveStageIds()) if info is not None]
    name = next((stage["name"] for stage, future in zip(stages, futures, strict=True) if not future.done()), "")
    done = sum(info.numCompletedTasks for info in active) / max(sum(info.numTasks for info in active), 1)
    print("tenon-progress:", json.dumps({"step": name, "done": done}), flush=True)


def explain(error: BaseException) -> dict[str, Any]:
    """Returns a task's own error, or else the lines of an exception that are not its trace."""
    if found := re.search(FAILURE_MARK + "([0-9a-f]+)", text := str(error)):
        return {"failure": json.loads(bytes.fromhex(found[1]))}
    # Of Python's the last is the cause, and of Java's the first.
    lines = re.findall(r"^\w+Error: (.*)", text, re.MULTILINE)[-1:] or re.findall(r"^: [\w.]+: (.*)", text, re.MULTILINE)
    return {"problem": (lines or text.splitlines() or [repr(error)])[0]}


def run_job(context: SparkContext, pool: ThreadPoolExecutor, binary: Path, job: Path) -> dict[str, Any]:
    environment = {name: value for name, value in os.environ.items() if FORWARDED.fullmatch(name)}
    shared = Shared(binary.name, job.name, environment, context.accumulator(b"", First()))
    stages: list[Stage] = json.loads(job.read_bytes())["stages"]
    futures: list[Future[Finished]] = []
    for stage in stages:
        futures.append(pool.submit(run_stage, context, shared, stage, futures))
    while True:
        done, running = wait(futures, timeout=0.5, return_when=FIRST_EXCEPTION)
        if shared.fatal.value:
            return {"failure": json.loads(shared.fatal.value)}
        finished = [future.result() for future in futures if future in done]  # which raises a stage's failure
        if not running:
            return {"results": [json.loads(result) for stage in finished for result in stage.results]}
        tell_progress(context, stages, futures)


def main(binary: Path, job: Path, outcome: Path) -> None:
    with ThreadPoolExecutor(max_workers=16) as pool, contextlib.ExitStack() as stack:
        try:
            context = SparkContext.getOrCreate()
            stack.callback(context.stop)  # which ends the stages that the pool still waits for
            ending = run_job(context, pool, binary, job)
        except Exception as error:  # noqa: BLE001
            print(error, file=sys.stderr)
            ending = explain(error)
        outcome.write_text(json.dumps(ending))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
