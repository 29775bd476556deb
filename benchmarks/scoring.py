"""Time of a whole `trocar score` on the 40 Cholec80 test videos, beside a plain NumPy script.

    python -m benchmarks.scoring

Needs $TROCAR_DATA. The script gives the four strict scores; Trocar also gives all its others.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

RUNS = 5
TROCAR = [sys.executable, "-c", "from trocar.cli import main; main()", "score", "--json"]
METRICS = ("accuracy", "precision", "recall", "jaccard")


def score_with_numpy(truth: Path, predicted: Path) -> dict[str, float]:
    import numpy as np

    accuracies, per_phase = [], []
    for file in sorted(truth.iterdir()):
        true, guess = (np.loadtxt(side / file.name, dtype=int)[:, 1] for side in (truth, predicted))
        counts = np.bincount(7 * true + guess, minlength=49).reshape(7, 7)
        hits, trues, guesses = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
        accuracies.append(hits.sum() / counts.sum())
        with np.errstate(invalid="ignore"):
            shares = hits / np.array([guesses, trues, trues + guesses - hits])
        per_phase.append(np.where(trues > 0, shares, np.nan))
    means = [np.mean(accuracies), *np.nanmean(per_phase, axis=0).mean(axis=1)]
    return {metric: 100 * mean for metric, mean in zip(METRICS, means, strict=True)}


def measure(command: list[str]) -> tuple[float, dict[str, float]]:
    times_s = []
    for _ in range(RUNS):
        began = time.perf_counter()
        printed = subprocess.check_output(command)
        times_s.append(time.perf_counter() - began)
    return statistics.median(times_s), json.loads(printed)


def main() -> None:
    folder = Path(os.environ["TROCAR_DATA"]) / "scoring/cholec80"
    sides = folder / "truth", folder / "predicted"
    if sys.argv[1:] == ["peer"]:
        print(json.dumps(score_with_numpy(*sides)))
        return
    commands = {"NumPy script": [sys.executable, "-m", "benchmarks.scoring", "peer"]}
    for protocol in ("strict", "relaxed", "official"):
        commands[protocol] = [*TROCAR, *map(str, sides), "--protocol", protocol]
    results = {name: measure(command) for name, command in commands.items()}
    print(f"{'':14}{'seconds':>8}{'ratio':>7}", *(f"{metric:>9}" for metric in METRICS))
    for name, (seconds, scores) in results.items():
        ratio = seconds / results["NumPy script"][0]
        print(f"{name:14}{seconds:8.2f}{ratio:7.1f}", *(f"{scores[m]:9.2f}" for m in METRICS))


if __name__ == "__main__":
    main()
