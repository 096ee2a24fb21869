"""Times the joins of BenchmarkGPU with each array library that is installed.

Such a library has no hash join, so keys are joined by sorting and searching, and a condition by comparing blocks of pairs.
"""

import argparse
import importlib
import importlib.util
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

Array = Any
Maps = tuple[Array, Array]
RUNS = 3


@dataclass
class Library:
    """A module with NumPy's functions, and its ways to and from the device."""

    xp: Any
    upload: Callable[[Array], Array]
    download: Callable[[Array], Array]
    wait: Callable[[], object]


def load(name: str) -> Library:
    xp = importlib.import_module(name)
    if name == "cupy":
        return Library(xp, xp.asarray, xp.asnumpy, xp.cuda.Device().synchronize)
    if name == "torch":
        return Library(xp, lambda a: xp.from_numpy(a).cuda(), lambda a: a.cpu().numpy(), xp.cuda.synchronize)
    return Library(xp, xp.asarray, xp.asarray, lambda: None)


def join_keys(xp: Any, left: Array, right: Array) -> Maps:
    """The right keys must be unique."""
    order = xp.argsort(right)
    ordered = right[order]
    places = xp.searchsorted(ordered, left).clip(0, len(right) - 1)
    rows = xp.argwhere(ordered[places] == left)[:, 0]
    return rows, order[places[rows]]


def join_condition(xp: Any, left: Array, right: Array) -> Maps:
    block = max(1, 250_000_000 // len(right))
    lefts, rights = [], []
    for start in range(0, len(left), block):
        pairs = xp.argwhere(abs(left[start : start + block, None] - right[None, :]) < 5)
        lefts.append(pairs[:, 0] + start)
        rights.append(pairs[:, 1])
    return xp.concatenate(lefts), xp.concatenate(rights)


def milliseconds(library: Library, work: Callable[[], object]) -> float:
    """The mean of several runs, after one that is not timed."""
    work()
    library.wait()
    start = time.perf_counter()
    for _ in range(RUNS):
        work()
        library.wait()
    return (time.perf_counter() - start) * 1000 / RUNS


def measure(library: Library, join: Callable[[Any, Array, Array], Maps], rows: int) -> str:
    numbers = importlib.import_module("numpy").arange(rows, dtype="int64")
    sides = numbers * 7_368_787 % rows, numbers * 2_750_159 % rows + rows // 10

    def with_transfers() -> list[Array]:
        return [library.download(found) for found in join(library.xp, *map(library.upload, sides))]

    on_device = milliseconds(library, partial(join, library.xp, *map(library.upload, sides)))
    in_all = milliseconds(library, with_transfers)
    return f"{on_device:.1f} ms on the device, {in_all:.1f} ms with transfers, {len(with_transfers()[0])} pairs"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", choices=["true", "false"], default="false")
    parser.add_argument("libraries", nargs="*", default=["cupy", "torch"], help="numpy checks this program with no card")
    arguments = parser.parse_args()
    keyed, looped = (10_000, 1000) if arguments.short == "true" else (10_000_000, 100_000)
    for name in arguments.libraries:
        if importlib.util.find_spec(name) is None:
            print(f"NOT RUN: {name} is not installed")
            continue
        try:
            library = load(name)
            library.wait()
        except (ImportError, RuntimeError, AssertionError) as error:  # the last is PyTorch's, if it was built for the CPU
            print(f"NOT RUN: {name} cannot use the card: {error}")
            continue
        print(f"{name} keys: {measure(library, join_keys, keyed)}")
        print(f"{name} condition: {measure(library, join_condition, looped)}")


if __name__ == "__main__":
    main()
