"""Measures the quality and the speed of `--similar` beside its peers. See docs/similar.md for the figures."""

import argparse
import csv
import itertools
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from rapidfuzz import fuzz, process, utils

PEOPLE = "given_name,surname,street_number,address_1,suburb,postcode"
Rows = list[dict[str, str]]
# For each query, the position of its best candidate, and whether that is taken.
Choices = list[tuple[int, bool]]


def read(path: Path) -> Rows:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def run(*command: str | Path) -> tuple[float, int]:
    """Returns a command's seconds, and its peak in megabytes."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss // 1024


def by_token_set(queries: list[str], titles: list[str]) -> Choices:
    scores = process.cdist(queries, titles, scorer=fuzz.token_set_ratio, processor=utils.default_process, workers=-1)
    return [(int(row.argmax()), row.max() >= 90) for row in scores]


def by_tf_idf(queries: list[str], titles: list[str]) -> Choices:
    from sklearn.feature_extraction.text import TfidfVectorizer  # type: ignore[import-untyped]

    scores: Any = 0
    for vectorizer in TfidfVectorizer(token_pattern=r"\w+"), TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)):
        known = vectorizer.fit_transform(titles)
        scores += (vectorizer.transform(queries) @ known.T).toarray() / 2
    return [(int(row.argmax()), row.max() >= 0.7) for row in scores]


def titles_by_peer(peer: Callable[[list[str], list[str]], Choices], folder: Path) -> tuple[dict[str, str], dict[str, str]]:
    queries, titles = read(folder / "right.csv"), read(folder / "left.csv")
    choices = peer([row["title"] for row in queries], [row["title"] for row in titles])
    first = {query["id"]: titles[at]["id"] for query, (at, _) in zip(queries, choices, strict=True)}
    return first, {query["id"]: first[query["id"]] for query, (_, taken) in zip(queries, choices, strict=True) if taken}


def titles_by_tenon(tenon: str, folder: Path, out: Path) -> tuple[dict[str, str], dict[str, str]]:
    found = []
    for flags in ["--min-score", "0"], []:
        run(tenon, "join", folder / "right.csv", folder / "left.csv", "--similar", "title", *flags, "-q", "-o", out)
        found.append({row["id"]: row["id_right"] for row in read(out)})
    return found[0], found[1]


def rate_titles(suite: Path, match: Callable[[Path], tuple[dict[str, str], dict[str, str]]]) -> tuple[float, ...]:
    """Returns the means, over the tables, of how often the right row comes first, of precision and of recall."""
    figures = []
    for folder in sorted((suite / "titles").iterdir()):
        truth = {(row["id_r"], row["id_l"]) for row in read(folder / "gt.csv")}
        first, taken = match(folder)
        right = len(truth & taken.items())
        figures.append((len(truth & first.items()) / len(truth), right / max(len(taken), 1), right / len(truth)))
    return tuple(statistics.mean(column) for column in zip(*figures, strict=True))


def person(rec_id: str) -> str:
    return rec_id.split("-")[1]


def rate_pairs(pairs: list[tuple[str, str]], true_pairs: int) -> tuple[float, float]:
    right = sum(person(a) == person(b) for a, b in pairs)
    return right / len(pairs), right / true_pairs


def people_by_tenon(tenon: str, suite: Path, out: Path) -> tuple[float, ...]:
    seconds, _ = run(tenon, "join", suite / "dataset4b.csv", suite / "dataset4a.csv", "--similar", PEOPLE, "-q", "-o", out)
    return *rate_pairs([(row["rec_id"], row["rec_id_right"]) for row in read(out)], len(read(suite / "dataset4b.csv"))), seconds


def people_by_splink(suite: Path) -> tuple[float, ...]:
    import splink.comparison_library as compare
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    tables = [suite / "dataset4a.csv", suite / "dataset4b.csv"]
    start, database = time.perf_counter(), DuckDBAPI()
    for name, path in zip("ab", tables, strict=True):
        database._con.read_csv(str(path), all_varchar=True).create(name)
    rules = [block_on(name) for name in PEOPLE.split(",") if name != "street_number"]
    settings = SettingsCreator(
        link_type="link_only",
        unique_id_column_name="rec_id",
        probability_two_random_records_match=1 / 5000,
        blocking_rules_to_generate_predictions=[*rules],
        comparisons=[
            compare.NameComparison("given_name"),
            compare.NameComparison("surname"),
            compare.ExactMatch("street_number"),
            *(compare.DamerauLevenshteinAtThresholds(name, [1, 2]) for name in ("address_1", "suburb", "postcode")),
        ],
    )
    linker = Linker(["a", "b"], settings, database, set_up_basic_logging=False)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
    for name in "surname", "postcode":
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(name))
    rows = linker.inference.predict(threshold_match_probability=0.5).as_record_dict()
    return *rate_pairs([(row["rec_id_l"], row["rec_id_r"]) for row in rows], len(read(tables[1]))), time.perf_counter() - start


def clusters_by_tenon(tenon: str, suite: Path, out: Path) -> tuple[float, ...]:
    tables = suite / "dataset4a.csv", suite / "dataset4b.csv"
    seconds, _ = run(tenon, "dedup", *tables, "--similar", PEOPLE, "--cluster", "cluster", "-q", "-o", out)
    rows = sorted(read(out), key=lambda row: row["cluster"])
    clusters = ([row["rec_id"] for row in group] for _, group in itertools.groupby(rows, lambda row: row["cluster"]))
    true_pairs = sum(n * (n - 1) // 2 for n in Counter(person(row["rec_id"]) for row in rows).values())
    return *rate_pairs([pair for cluster in clusters for pair in itertools.combinations(cluster, 2)], true_pairs), seconds


def write_names(count: int, folder: Path) -> None:
    """Makes names of three words that are as skewed as people's are, and a copy of each that has one or two slips."""
    draw = random.Random(count)
    syllables = [a + b + c for a in "bcdfghjklmnprstvwz" for b in "aeiou" for c in ["", *"lnrst"]]

    def words(distinct: int) -> list[str]:
        known = ["".join(draw.choices(syllables, k=draw.choice([2, 2, 3]))).title() for _ in range(distinct)]
        return draw.choices(known, [1 / (rank + 10) for rank in range(distinct)], k=count)

    def slip(name: str) -> str:
        at, letter = draw.randrange(len(name) - 1), draw.choice("aeioulnrst")
        return name[:at] + draw.choice(["", letter, letter + name[at]]) + name[at + 1 :]

    names = [" ".join(parts) for parts in zip(words(5000), words(5000), words(count // 5), strict=True)]
    queries = [slip(slip(name) if draw.random() < 0.3 else name) for name in names]
    for file, column in ("queries.csv", queries), ("names.csv", names):
        (folder / file).write_text("id,name\n" + "".join(f"{i},{name}\n" for i, name in enumerate(column)))


def time_names(tenon: str, count: int, folder: Path, with_peer: bool) -> None:
    # A child's peak counts what its parent held, so the names are made in a process of their own.
    if os.fork() == 0:
        write_names(count, folder)
        os._exit(0)
    os.wait()
    out = folder / "out.csv"
    seconds, peak = run(tenon, "join", folder / "queries.csv", folder / "names.csv", "--similar", "name", "-q", "-o", out)
    with out.open() as file:
        right = Counter(row["id"] == row["id_right"] for row in csv.DictReader(file))
    precision, recall = right[True] / right.total(), right[True] / count
    print(f"{count} names, tenon: {seconds:.2f} s, {peak} MB, precision {precision:.3f}, recall {recall:.3f}")
    if with_peer:
        queries, names = ([row["name"] for row in read(folder / file)] for file in ("queries.csv", "names.csv"))
        start, first = time.perf_counter(), 0
        for at in range(0, count, 2000):  # its plain ratio is its fastest scorer
            scores = process.cdist(queries[at : at + 2000], names, scorer=fuzz.ratio, dtype=np.uint8, workers=-1)
            first += int((scores.argmax(axis=1) == np.arange(at, at + len(scores))).sum())
        theirs = time.perf_counter() - start
        print(f"{count} names, rapidfuzz: {theirs:.2f} s, first {first / count:.3f}; ratio {theirs / seconds:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenon", default="bin/tenon")
    parser.add_argument("--names", type=int, default=100_000, help="how many to time; Tenon also gets ten times as many")
    arguments = parser.parse_args()
    tenon, suite = arguments.tenon, Path(os.environ["TENON_SUITES"]) / "similar"
    with tempfile.TemporaryDirectory() as name:
        out = Path(name) / "out.csv"
        time_names(tenon, 10 * arguments.names, Path(name), with_peer=False)
        time_names(tenon, arguments.names, Path(name), with_peer=True)
        titles, pairs = "first {:.3f}, precision {:.3f}, recall {:.3f}", "precision {:.3f}, recall {:.3f}, {:.2f} s"
        print("titles, tenon:", titles.format(*rate_titles(suite, lambda folder: titles_by_tenon(tenon, folder, out))))
        print("titles, rapidfuzz:", titles.format(*rate_titles(suite, lambda folder: titles_by_peer(by_token_set, folder))))
        print("titles, tf-idf:", titles.format(*rate_titles(suite, lambda folder: titles_by_peer(by_tf_idf, folder))))
        print("people, tenon:", pairs.format(*people_by_tenon(tenon, suite, out)))
        print("people, splink:", pairs.format(*people_by_splink(suite)))
        print("clusters, tenon:", pairs.format(*clusters_by_tenon(tenon, suite, out)))


if __name__ == "__main__":
    main()
