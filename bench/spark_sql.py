"""Writes the result of a query: spark-submit spark_sql.py QUERY OUTPUT INPUT..., where the inputs are the tables a, b, ..."""

import sys
from pathlib import Path
from string import ascii_lowercase

from pyspark.sql import SparkSession


def main(query: str, output: str, *inputs: str) -> None:
    spark = SparkSession.builder.getOrCreate()
    for name, path in zip(ascii_lowercase, map(Path, inputs), strict=False):
        spark.read.load(str(path.resolve()), path.suffix[1:], header=True).createTempView(name)
    rows = spark.sql(query)
    named_apart = rows.toDF(*(f"{name}_{position}" for position, name in enumerate(rows.columns)))
    named_apart.write.save(output, Path(output).suffix[1:], header=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
