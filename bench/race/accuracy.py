"""Compares the automatic `mercer fit` with gradient-boosted trees on raw tables, both untuned."""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import DATA
from runner import Mercer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

GOAL = 0.97  # geometric mean of mercer's test error over the trees'
WORST = 1.15  # the same ratio on any one table
SECONDS = 60  # for any one fit

# name: (target, training rows, test rows, columns left out)
TABLES = {
    "diamonds": ("price", 40_000, 10_000, []),
    "flights": ("arr_delay", 200_000, 20_000, ["dep_delay", "tailnum", "time_hour"]),
    "concrete": ("compressive_strength", 700, 330, []),
    "letterrecognition": ("lettr", 16_000, 4_000, []),
    "spam": ("type", 3_000, 1_600, []),
    "hpc_data": ("class", 3_000, 1_300, []),
}


def error(predicted: np.ndarray, truth: pd.Series) -> float:
    if pd.api.types.is_numeric_dtype(truth):
        return np.sqrt(np.mean((predicted - truth) ** 2))
    return np.mean(predicted != truth)


def trees(train: pd.DataFrame, test: pd.DataFrame, target: str) -> float:
    features = pd.concat([train, test]).drop(columns=target)
    features = features.astype(dict.fromkeys(features.select_dtypes(exclude=["number", "bool"]), "category"))
    numeric = pd.api.types.is_numeric_dtype(train[target])
    model = (HistGradientBoostingRegressor if numeric else HistGradientBoostingClassifier)(random_state=0)
    return error(model.fit(features[: len(train)], train[target]).predict(features[len(train) :]), test[target])


def mercer(binary: str, train: pd.DataFrame, test: pd.DataFrame, target: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        train.to_csv(f"{folder}/train.csv", index=False)
        test.drop(columns=target).to_csv(f"{folder}/test.csv", index=False)
        command = Mercer(binary, Path(folder))
        command.run("fit", "train.csv", "--target", target, "-o", "m")
        seconds = command.wall
        predicted = pd.read_csv(io.StringIO(command.run("predict", "m", "test.csv")))["prediction"]
    return error(predicted.to_numpy(), test[target]), seconds


def main(tables: dict[str, tuple[str, int, int, list[str]]]) -> None:
    binary, ratios, slowest = str(Path(sys.argv[1]).resolve()), [], 0.0
    for name, (target, n, m, dropped) in tables.items():
        rows = pd.read_csv(DATA / f"{name}.csv").drop(columns=dropped).dropna(subset=target)
        rows = rows.sample(frac=1, random_state=0)
        train, test = rows[:n], rows[n : n + m]
        baseline, (ours, seconds) = trees(train, test, target), mercer(binary, train, test, target)
        ratios.append(ours / baseline)
        slowest = max(slowest, seconds)
        print(
            f"{name:18} trees {baseline:9.5g}  mercer {ours:9.5g}  ratio {ratios[-1]:.3f}  {seconds:.1f} s", flush=True
        )
    mean = np.exp(np.mean(np.log(ratios)))
    print(
        f"mean ratio {mean:.3f} (goal {GOAL}), worst {max(ratios):.3f} ({WORST}), slowest {slowest:.0f} s ({SECONDS})"
    )
    sys.exit(not (mean <= GOAL and max(ratios) <= WORST and slowest <= SECONDS))


if __name__ == "__main__":
    main(TABLES)
