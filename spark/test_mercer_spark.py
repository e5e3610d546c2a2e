"""Runs the launcher on two real executors. MERCER names the binary."""

import json
import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import mercer_spark
from pyspark import cloudpickle
from pyspark.sql import SparkSession

MERCER = os.environ["MERCER"]
CLUSTER = "local-cluster[2,1,1024]"
LOOPBACK = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}
os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable)

# Stands in for the binary. The first map of a second round kills the executor that is its own ancestor.
SABOTEUR = """#!/bin/sh
if [ "$2" = map ] && {mercer} shard list "$3" --json | grep -q '"round":2' && mkdir {folder}/once 2>/dev/null; then
  pid=$$
  while [ "$pid" -gt 1 ] && ! grep -qa CoarseGrainedExecutorBacken[d] /proc/$pid/cmdline; do
    pid=$(awk '/^PPid/ {{print $2}}' /proc/$pid/status)
  done
  [ "$pid" -gt 1 ] && kill -9 "$pid" && touch {folder}/killed
fi
exec {mercer} "$@"
"""


def numbers(value):
    if isinstance(value, dict):
        return [number for key in sorted(value) for number in numbers(value[key])]
    if isinstance(value, list):
        return [number for item in value for number in numbers(item)]
    return [value] if isinstance(value, int | float) else []


class Cluster(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        rng = random.Random(1)
        for side, shards, rows in (("a", 10, 400), ("b", 2, 60_000)):
            (cls.folder / side).mkdir()
            whole = []
            for shard in range(shards):
                lines = []
                for _ in range(rows):
                    u, v, kind = rng.gauss(0, 1), rng.gauss(0, 1), rng.choice("pqr")
                    y = u * u + v + (kind == "p") + rng.gauss(0, 1)
                    lines.append(f"{u},{v},{kind},{y},{'yes' if y > 1 else 'no'}\n")
                (cls.folder / side / f"{shard}.csv").write_text("u,v,kind,y,high\n" + "".join(lines))
                whole += lines
            (cls.folder / f"{side}.csv").write_text("u,v,kind,y,high\n" + "".join(whole))
        cloudpickle.register_pickle_by_value(mercer_spark)
        cls.spark = SparkSession.builder.master(CLUSTER).config(map=LOOPBACK).getOrCreate()
        cls.spark.sparkContext.setLogLevel("OFF")
        cls.addClassCleanup(cls.spark.stop)

    def launch(self, *words, mercer=MERCER):
        with tempfile.TemporaryFile("w+") as output:
            stdout = os.dup(1)
            os.dup2(output.fileno(), 1)
            try:
                code = mercer_spark.run(self.spark, mercer_spark.parse(["--mercer", mercer, *words, "--json"]))
            finally:
                os.dup2(stdout, 1)
            self.assertEqual(code, 0)
            output.seek(0)
            return json.load(output)

    def same(self, command, fields, sides="a", spark_reads=False, mercer=MERCER):
        verb, *flags = command.split()
        paths = [str(self.folder / side) for side in sides]
        want = json.loads(subprocess.check_output([MERCER, verb, *(path + ".csv" for path in paths), *flags, "--json"]))
        reading = []
        if spark_reads:
            reading = ["--format", "csv", "--option", "header=true", *(f"--input={path}" for path in paths)]
        got = self.launch(*reading, "--", verb, *([] if spark_reads else paths), *flags, mercer=mercer)
        got, want = (numbers([result[field] for field in fields.split()]) for result in (got, want))
        self.assertTrue(want)
        for ours, theirs in zip(got, want, strict=True):
            self.assertAlmostEqual(ours, theirs, delta=1e-6 * abs(theirs) + 1e-12)

    def test_ridge(self):
        self.same("fit --target y --drop high --method ridge", "coefficients lambda rss")

    def test_logistic(self):
        self.same("fit --target high --drop y --method logistic", "coefficients deviance")

    def test_pca(self):
        self.same("reduce --components 3 --drop high", "explained_variance loadings")

    def test_nystrom(self):
        self.same("fit --target y --drop high --method krr --gamma 0.3 --lambda 1 --centers 200", "norm centers")

    def test_compare(self):
        self.same("compare --gamma 0.3", "mmd2 p_value rows", sides="ab")

    def test_distinct(self):
        self.same("distinct --column u", "estimate lower upper items", sides="b")

    def test_what_spark_reads(self):
        self.same("fit --target y --method ols", "coefficients rows", spark_reads=True)
        self.same("compare", "rows", sides="ab", spark_reads=True)

    def test_a_killed_executor_changes_nothing(self):
        saboteur = self.folder / "saboteur"
        saboteur.write_text(SABOTEUR.format(mercer=MERCER, folder=self.folder))
        saboteur.chmod(0o755)
        self.same("fit --target y --method ridge --lambda 3", "coefficients rss", mercer=str(saboteur))
        self.assertTrue((self.folder / "killed").exists())

    def test_a_missing_shard_is_named(self):
        (self.folder / "gaps").mkdir()
        (self.folder / "gaps" / "0.csv").write_text("x\n1\n")
        (self.folder / "gaps" / "1.csv").symlink_to(self.folder / "lost.csv")
        submit = [Path(sys.executable).with_name("spark-submit"), "--master", CLUSTER]
        submit += [word for key, value in LOOPBACK.items() for word in ("--conf", f"{key}={value}")]
        done = subprocess.run(
            [*submit, mercer_spark.__file__, "--mercer", MERCER, "--", "distinct", self.folder / "gaps"],
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertNotEqual(done.returncode, 0)
        self.assertRegex(done.stdout + done.stderr, r"shard 1: open \S*1\.csv")
