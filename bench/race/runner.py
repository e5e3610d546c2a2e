"""Times mercer and its peers on the same work, checks mercer's answer, and prints the ratio."""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


class Mercer:
    """Calls the command line, and adds up its compute time and its whole-process time."""

    def __init__(self, binary: str, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        self.compute = self.wall = 0.0

    def file(self, name: str, *columns: np.ndarray) -> str:
        path = self.folder / f"{name}.npy"
        if not path.exists():
            np.save(path, np.ascontiguousarray(np.column_stack(columns)))
        return str(path)

    def run(self, *args: Any) -> str:
        start = time.perf_counter()
        done = subprocess.run(
            [self.binary, *map(str, args), "--timings"], cwd=self.folder, capture_output=True, text=True, check=False
        )
        self.wall += time.perf_counter() - start
        if done.returncode:
            raise RuntimeError(f"mercer {args[0]} exited {done.returncode}: {done.stderr.strip()[-200:]}")
        self.compute += json.loads(done.stderr.splitlines()[-1])["compute"]
        return done.stdout

    def json(self, *args: Any) -> dict[str, Any]:
        return json.loads(self.run(*args, "--json"))

    def fit(self, data: Any, *flags: Any) -> dict[str, Any]:
        train, target = self.file("train", data.x, data.y), f"c{data.x.shape[1] + 1}"
        return self.json("fit", train, "--target", target, "--scale", "none", "--holdout", 0, "-o", "m", *flags)

    def fit_predict(self, data: Any, *flags: Any, column: str = "prediction") -> np.ndarray:
        self.fit(data, *flags)
        rows = self.run("predict", "m", self.file("test", data.x_test))
        return pd.read_csv(io.StringIO(rows))[column].to_numpy(float)


@dataclass
class Contest:
    mercer: Callable[[Mercer], Any]
    peers: dict[str, Callable[[], Any]]  # the first one's answer is the reference
    loss: Callable[[Any, Any], float]  # of an answer, given the reference; lower is better
    allowed: Callable[[float], float]  # the largest loss that counts, given the reference's own
    slow_peers: dict[str, Callable[[], Any]] = field(default_factory=dict)
    whole_process: bool = False


def best_of(attempt: Callable[[], tuple[float, Any]]) -> tuple[float, Any]:
    """The fastest of up to five runs, stopping once six seconds are spent."""
    start = time.perf_counter()
    runs = [attempt()]
    while len(runs) < 5 and time.perf_counter() - start < 6:
        runs.append(attempt())
    return min(runs, key=lambda run: run[0])


def time_peer(peer: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = peer()
    return time.perf_counter() - start, answer


def time_mercer(contest: Contest, binary: str, folder: Path) -> tuple[float, Any]:
    mercer = Mercer(binary, folder)
    answer = contest.mercer(mercer)
    return mercer.wall if contest.whole_process else mercer.compute, (answer, mercer.wall)


def race(name: str, contest: Contest, goal: float, options: argparse.Namespace) -> str | None:
    """Runs one contest. Returns how it falls short, or None."""
    reference, limit, fastest = None, 0.0, np.inf
    for label, peer in (contest.peers | (contest.slow_peers if options.all else {})).items():
        seconds, answer = best_of(partial(time_peer, peer))
        if reference is None:
            reference, limit = answer, contest.allowed(contest.loss(answer, answer))
        loss = contest.loss(answer, reference)
        if loss <= limit:
            fastest = min(fastest, seconds)
        note = "" if loss <= limit else "  (not accurate enough)"
        print(f"{name:14} {label:26} {seconds:8.3f} s  loss {loss:.5g}{note}", flush=True)
    if not options.mercer:
        return None
    try:
        with tempfile.TemporaryDirectory() as folder:
            seconds, (answer, wall) = best_of(lambda: time_mercer(contest, options.mercer, Path(folder)))
        loss = contest.loss(answer, reference)
    except (RuntimeError, KeyError, ValueError, IndexError) as error:
        print(f"{name:14} {error!r}")
        return f"{name} failed"
    ratio = fastest / seconds
    print(
        f"{name:14} {'mercer':26} {seconds:8.3f} s  loss {loss:.5g}  {ratio:.2f}x, goal {goal}x, process {wall:.2f} s"
    )
    if not loss <= limit:
        return f"{name} loss {loss:.4g} > {limit:.4g}"
    return None if ratio >= goal else f"{name} {ratio:.2f}x < {goal}x"


def main(card: dict[str, tuple[float, Callable[[], Contest]]]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contests", nargs="*", help=f"default: all of {', '.join(card)}")
    parser.add_argument("--mercer", type=lambda p: str(Path(p).resolve()), help="the binary; without it, peers only")
    parser.add_argument("--all", action="store_true", help="also run the peers that are known to be slower")
    options = parser.parse_args()
    if unknown := set(options.contests) - set(card):
        parser.error(f"no such contest: {', '.join(sorted(unknown))}")
    results = [race(name, card[name][1](), card[name][0], options) for name in options.contests or card]
    if options.mercer:
        print("; ".join(filter(None, results)) or "every goal met")
    sys.exit(any(results))
