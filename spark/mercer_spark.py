"""Runs a mercer command on a Spark cluster. docs/scale.md describes its use.

spark-submit mercer_spark.py -- fit /shared/sales --target price --method ridge -o price.mercer
spark-submit mercer_spark.py --format parquet --input s3a://bucket/sales -- distinct --column user
"""

import argparse
import contextlib
import csv
import io
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from pyspark import RDD, Broadcast, SparkFiles
from pyspark.sql import SparkSession, functions

FAN_IN = 8  # summaries that one task merges

Shard = tuple[int, Iterable[str] | None]  # its number, and its lines unless mercer reads a shared file
Part = tuple[int, bytes]


def call(command: list[str], lines: Iterable[str] | None = None) -> None:
    """Fails the task, with mercer's own message, unless the command succeeds."""
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=errors, encoding="utf-8")
        assert process.stdin
        try:
            with contextlib.suppress(BrokenPipeError), process.stdin:  # then its exit code says why
                process.stdin.writelines(line + "\n" for line in lines or ())
        except BaseException:
            process.kill()
            raise
        if process.wait():
            errors.seek(0)
            raise RuntimeError(errors.read() or f"mercer ended with code {process.returncode}")


def save(folder: str, parts: Iterable[Part]) -> list[str]:
    paths = []
    for number, content in parts:
        paths.append(f"{folder}/{number}.part")
        Path(paths[-1]).write_bytes(content)
    return paths


def summarise(name: str, plan: Broadcast[bytes], shards: RDD[Shard], count: int) -> RDD[Part]:
    """Maps every shard, and merges neighbours in a tree until few parts are left."""

    def step(verb: str, folder: str, arguments: list[str], lines: Iterable[str] | None = None) -> bytes:
        Path(folder, "plan").write_bytes(plan.value)
        call([SparkFiles.get(name), "shard", verb, f"{folder}/plan", *arguments, "-o", f"{folder}/out"], lines)
        return Path(folder, "out").read_bytes()

    def map_shard(shard: Shard) -> Part:
        number, lines = shard
        with tempfile.TemporaryDirectory() as folder:
            return number, step("map", folder, [str(number)] + ([] if lines is None else ["-"]), lines)

    def merge(group: tuple[int, Iterable[Part]]) -> Part:
        with tempfile.TemporaryDirectory() as folder:
            return group[0], step("merge", folder, save(folder, group[1]))

    parts = shards.map(map_shard)
    while count > FAN_IN:
        count = -(-count // FAN_IN)
        parts = parts.groupBy(lambda part: part[0] // FAN_IN, count).map(merge)
    return parts


def read(spark: SparkSession, path: str, kind: str, options: dict[str, str], first: int) -> tuple[RDD[Shard], int]:
    """Returns a shard for each partition that has rows, as CSV or as the lines of a text, numbered from first."""
    frame, header = spark.read.format(kind).options(**options).load(path), []
    if kind != "text":
        names = io.StringIO()
        csv.writer(names, lineterminator="").writerow(frame.columns)
        frame, header = frame.select(functions.to_csv(functions.struct("*"), {"escape": '"'})), [names.getvalue()]
    filled = frame.rdd.mapPartitionsWithIndex(lambda index, rows: [index for _ in zip(range(1), rows)]).collect()
    numbers = {index: first + place for place, index in enumerate(filled)}

    def shard(index: int, rows: Iterable[tuple[str]]) -> Iterator[Shard]:
        if index in numbers:
            yield numbers[index], (line for lines in (header, (row[0] for row in rows)) for line in lines)

    return frame.rdd.mapPartitionsWithIndex(shard), len(filled)


def run(spark: SparkSession, arguments: argparse.Namespace) -> int:
    """Returns the exit code of the command, which prints its own result."""
    context, mercer, command, planning = spark.sparkContext, arguments.mercer, arguments.command, []
    context.addFile(mercer)
    sources: list[RDD[Shard]] = []
    counts: list[int] = []
    for path in arguments.input:
        options = dict(option.split("=", 1) for option in arguments.option)
        source, count = read(spark, path, arguments.format, options, sum(counts))
        sources.append(source)
        counts.append(count)
    if sources:
        planning = ["--parts", ",".join(map(str, counts))]
        command = [command[0], *arguments.input, "--header", "yes", "--decimal", ".", *command[1:]]

    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/plan"
        code = subprocess.call([mercer, "shard", "plan", path, *planning, "--", *command])
        while code == 0 and (count := len(pending(mercer, path))):
            plan = context.broadcast(Path(path).read_bytes())
            shared: list[Shard] = [(number, None) for number in range(count)]
            # A union would pickle the lines, so each source is summarised by itself.
            trees = [summarise(Path(mercer).name, plan, shards, size) for shards, size in zip(sources, counts)]
            trees = trees or [summarise(Path(mercer).name, plan, context.parallelize(shared, count), count)]
            with tempfile.TemporaryDirectory() as scratch:
                parts = save(scratch, enumerate(content for tree in trees for _, content in tree.collect()))
                code = subprocess.call([mercer, "shard", "merge", path, *parts])
            plan.destroy()
    return code


def pending(mercer: str, plan: str) -> list[str]:
    shards: list[str] = json.loads(subprocess.check_output([mercer, "shard", "list", plan, "--json"]))["shards"]
    return shards


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mercer", default=shutil.which("mercer"), help="the binary, built for the executors too")
    parser.add_argument("--input", action="append", default=[], help="data for Spark to read; twice for compare")
    parser.add_argument("--format", default="parquet", help="of the inputs, as Spark names it")
    parser.add_argument("--option", action="append", default=[], metavar="KEY=VALUE", help="for Spark's reader")
    parser.add_argument("command", nargs="+", help="after --: fit, reduce, compare or distinct, with its flags")
    arguments = parser.parse_args(words)
    if not arguments.mercer:
        parser.error("mercer is not on the path: give --mercer")
    arguments.mercer = str(Path(arguments.mercer).resolve())
    return arguments


if __name__ == "__main__":
    parsed = parse(sys.argv[1:])
    sys.exit(run(SparkSession.builder.appName("mercer").getOrCreate(), parsed))
