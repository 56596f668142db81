"""Compares kfind's Summary with its own search in memory, and with scikit-learn's partial_fit.

Usage: python benches/summary.py score [--seed S] [--per-family N] [--capacity C] [--max-columns D]
       python benches/summary.py speed [WORKLOAD ...]
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.cluster import MiniBatchKMeans

import synthetic
from metrics import Workload

ROWS_PER_HELD_ROW = 100
CHUNK = 16_384

WORKLOADS = {
    "plane": Workload(20_000_000, 2, 15, "float64"),
    "table": Workload(10_000_000, 8, 25, "float64"),
    "many": Workload(5_000_000, 32, 200, "float32"),
    "embeddings": Workload(1_000_000, 384, 100, "float32"),
}


def run_kfind(*arguments: object) -> list[str]:
    command = ["cargo", "bench", "-q", "--bench", "summary", "--", *map(str, arguments)]
    return subprocess.check_output(command, cwd=Path(__file__).parent, text=True).split()


def score(options: argparse.Namespace, folder: str) -> None:
    """Counts the right k on cases with a hundred times more rows than the summary can hold."""
    print(f"{'':16}{'true':>6}{'memory':>8}{'summary':>9}{'sorted':>8}")
    rows, outcomes = ROWS_PER_HELD_ROW * options.capacity, []
    for family in synthetic.FAMILIES:
        for index in range(options.per_family):
            if synthetic.generate(options.seed, family, index)[0].shape[1] > options.max_columns:
                continue
            data, labels, _ = synthetic.generate(options.seed, family, index, rows)
            np.save(f"{folder}/data.npy", data)
            np.save(f"{folder}/labels.npy", labels.astype(np.int64))
            found = np.array(run_kfind("score", folder, options.capacity), dtype=int)
            outcomes.append(found == labels.max())
            if not outcomes[-1].all():
                name, (memory, summary, in_order) = f"{family}_{index:02d}", found
                print(f"{name:16}{labels.max():6}{memory:8}{summary:9}{in_order:8}", flush=True)
    memory, summary, in_order = np.sum(outcomes, axis=0)
    print(f"{'right':16}{len(outcomes):6}{memory:8}{summary:9}{in_order:8}")


def speed(options: argparse.Namespace, folder: str) -> None:
    """Times one pass that ends with k centres. Inertias are relative to kfind's fit in memory."""
    print(f"{'':12}{'kfind s':>9}{'sklearn s':>11}{'ratio':>7}{'inertia':>9}{'sklearn':>9}")
    for name in options.workloads or WORKLOADS:
        rows, columns, k, dtype = WORKLOADS[name]
        rng = np.random.default_rng(options.seed)
        data = rng.standard_normal((rows, columns), dtype=np.float32).astype(dtype, copy=False)
        data += rng.normal(scale=10, size=(k, columns)).astype(dtype)[rng.integers(k, size=rows)]
        np.save(f"{folder}/data.npy", data)
        single = ["--single"] * (dtype == "float32")
        ours = run_kfind("fit", f"{folder}/data.npy", k, CHUNK, *single)
        seconds, inertia, best = map(float, ours)

        chunks = [data[start : start + CHUNK] for start in range(0, rows, CHUNK)]
        peer = MiniBatchKMeans(k, compute_labels=False, random_state=0)
        start_time = time.perf_counter()
        for chunk in chunks:
            peer.partial_fit(chunk)
        peer_seconds = time.perf_counter() - start_time
        peer_inertia = -sum(map(peer.score, chunks))
        print(
            f"{name:12}{seconds:9.3f}{peer_seconds:11.3f}{peer_seconds / seconds:7.1f}"
            f"{inertia / best:9.4f}{peer_inertia / best:9.4f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=["score", "speed"])
    parser.add_argument("workloads", nargs="*")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--per-family", type=int, default=6)
    parser.add_argument("--capacity", type=int, default=4096)
    parser.add_argument("--max-columns", type=int, default=128)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (score if options.job == "score" else speed)(options, folder)


if __name__ == "__main__":
    main()
