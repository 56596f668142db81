#!/usr/bin/env python3
"""How often k-means finds every true cluster when k is given, on one thread.

    python benches/fit_quality.py DIR [--first-seed N]

DIR holds sipu_NAME.npy and sipu_NAME.labels.npy for the sets below (Fränti and Sieranoja,
"K-means properties on six clustering benchmark datasets", 2018; D31 is by Veenman et al., 2002).
A run counts if its centroid index (Fränti et al., 2014) is 0.
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from threadpoolctl import threadpool_limits

import runners

RUNS = dict.fromkeys(("s1", "s2", "s3", "s4", "a1", "a2", "a3", "unbalance", "d31"), 20)
RUNS |= {"birch1": 3, "birch2": 3}


def finds_all(truth: np.ndarray, centres: np.ndarray) -> bool:
    pairs = ((truth, centres), (centres, truth))
    return all(len(set(pairwise_distances_argmin(a, b))) == len(truth) for a, b in pairs)


def run_sklearn(x: np.ndarray, truth: np.ndarray, seeds: range) -> tuple[int, float]:
    """The runs that find every cluster, and the mean seconds of a run."""
    started = time.perf_counter()
    models = [KMeans(len(truth), random_state=seed).fit(x) for seed in seeds]
    seconds = (time.perf_counter() - started) / len(seeds)
    return sum(finds_all(truth, model.cluster_centers_) for model in models), seconds


def run_kfind(data: Path, truth: np.ndarray, seeds: range) -> tuple[int, float]:
    program = runners.build("--bench", "quality")
    with TemporaryDirectory() as scratch:
        np.save(path := Path(scratch, "truth.npy"), truth)
        options = ("--first-seed", seeds.start, "--runs", len(seeds))
        complete, seconds = runners.output(program, data, path, *options)
    return int(complete), float(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    os.environ["RAYON_NUM_THREADS"] = "1"
    threadpool_limits(1)
    KMeans(1).fit([[0.0]])  # The first call loads code.

    print("| Set | Runs | kfind | ms | scikit-learn | ms |\n|---|---|---|---|---|---|")
    for name, runs in RUNS.items():
        data = options.folder / f"sipu_{name}.npy"
        x, labels = np.load(data), np.load(data.with_suffix(".labels.npy"))
        truth = np.array([x[labels == label].mean(axis=0) for label in np.unique(labels)])
        seeds = range(options.first_seed, options.first_seed + runs)
        results = (run_kfind(data, truth, seeds), run_sklearn(x, truth, seeds))
        cells = " | ".join(f"{complete} | {1e3 * seconds:.2f}" for complete, seconds in results)
        print(f"| {name} | {runs} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
