"""Times kfind's metrics beside scikit-learn's on the same data, and checks that they agree.

Usage: python benches/metrics.py [WORKLOAD ...]
"""

import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn import metrics

SAMPLE_SIZE = 5000  # The same as in metrics.rs.
EXACT_ROWS = 20_000  # Above this, the silhouette is sampled.


class Workload(NamedTuple):
    rows: int
    columns: int
    k: int
    dtype: str


WORKLOADS = {
    "tiny": Workload(150, 4, 3, "float64"),
    "plane": Workload(10_000, 2, 15, "float64"),
    "table": Workload(10_000, 32, 50, "float32"),
    "many": Workload(10_000, 16, 1000, "float64"),
    "wide": Workload(10_000, 128, 20, "float64"),
    "embeddings": Workload(5000, 768, 20, "float32"),
    "long": Workload(1_000_000, 16, 25, "float32"),
}


def best_time(job: Callable[[], float]) -> float:
    """The best of at least two runs, and of as many as fit in a fifth of a second."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < 0.2:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def run_kfind(folder: str, single: bool, names: list[str]) -> dict[str, tuple[float, float]]:
    """The value and the time of each metric."""
    command = ["cargo", "bench", "-q", "--bench", "metrics", "--", folder, *names]
    output = subprocess.check_output(
        command + ["--single"] * single, cwd=Path(__file__).parent, text=True
    )
    lines = map(str.split, output.splitlines())
    return {name: (float(value), float(seconds)) for name, value, seconds in lines}


def compare(name: str, workload: Workload) -> bool:
    """Prints a line a metric, and returns whether all values agree."""
    rows, columns, k, dtype = workload
    rng = np.random.default_rng(0)
    labels = rng.integers(k, size=rows)
    others = np.where(rng.random(rows) < 0.8, labels, rng.integers(k, size=rows))
    centres = rng.normal(scale=4, size=(k, columns))
    data = (centres[labels] + rng.normal(size=(rows, columns))).astype(dtype)

    sample = SAMPLE_SIZE if rows > EXACT_ROWS else None
    peers: dict[str, Callable[[], float]] = {
        "sampled_silhouette" if sample else "silhouette": lambda: metrics.silhouette_score(
            data, labels, sample_size=sample, random_state=0
        ),
        "calinski_harabasz": lambda: metrics.calinski_harabasz_score(data, labels),
        "davies_bouldin": lambda: metrics.davies_bouldin_score(data, labels),
        "adjusted_rand": lambda: metrics.adjusted_rand_score(labels, others),
    }
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/data.npy", data)
        np.save(f"{folder}/labels.npy", labels.astype(np.uint64))
        np.save(f"{folder}/other_labels.npy", others.astype(np.uint64))
        ours = run_kfind(folder, dtype == "float32", list(peers))

    all_agree = True
    for metric, peer in peers.items():
        (value, seconds), expected, peer_seconds = ours[metric], peer(), best_time(peer)
        # The two samples differ, and scikit-learn takes the means of float32 data in float32.
        tolerance = 1e-2 if metric == "sampled_silhouette" else 1e-5 if dtype == "float32" else 1e-9
        all_agree &= math.isclose(value, expected, rel_tol=tolerance)
        print(
            f"{name:11}{metric:19}{seconds * 1e3:10.3f}{peer_seconds * 1e3:14.3f}"
            f"{peer_seconds / seconds:8.1f}{abs(value / expected - 1):12.0e}"
        )
    return all_agree


def main() -> None:
    print(f"{'':30}{'kfind ms':>10}{'sklearn ms':>14}{'ratio':>8}{'difference':>12}")
    agreements = [compare(name, WORKLOADS[name]) for name in sys.argv[1:] or WORKLOADS]
    if not all(agreements):
        sys.exit("some values differ from scikit-learn's")


if __name__ == "__main__":
    main()
