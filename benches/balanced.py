"""Compares kfind's Balanced with k-means-constrained, and as a vector index with faiss.

Usage: python benches/balanced.py sizes [CASE ...] [--seed S]
       python benches/balanced.py index [--seed S]
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import faiss
import numpy as np
from k_means_constrained import KMeansConstrained
from sklearn.datasets import load_sample_images
from sklearn.feature_extraction.image import extract_patches_2d

from runners import build, output


class Case(NamedTuple):
    """Rows from `groups` Gaussians of uneven weight, in k clusters of equal or bounded size."""

    rows: int
    columns: int
    groups: int
    k: int
    sizes: tuple[int, int] | None = None


CASES = {
    "plane": Case(5_000, 2, 8, 10),
    "few": Case(10_000, 8, 9, 5),
    "one-blob": Case(3_000, 2, 1, 20),
    "wide": Case(4_000, 64, 12, 20),
    "bounded": Case(5_000, 8, 20, 25, (50, 400)),
    "capped": Case(4_000, 8, 15, 40, (1, 125)),
    "teams": Case(1_000, 4, 6, 50),
    "million": Case(1_000_000, 16, 50, 100),
}

# The peer builds a graph with an arc from every row to every cluster.
MOST_ARCS = 1_000_000

PATCHES, QUERIES, LISTS, NEIGHBOURS = 60_000, 1_000, 1_000, 10
RECALLS = (0.8, 0.9, 0.95, 0.99)


def run_kfind(folder: Path, k: int, *options: object) -> tuple[float, np.ndarray]:
    """The seconds and the labels, for the rows in `folder`."""
    (seconds,) = output(build("--bench", "balanced"), folder / "data.npy", k, *options)
    return float(seconds), np.load(folder / "labels.npy")


def checked_inertia(data: np.ndarray, labels: np.ndarray, least: int, most: int) -> float:
    counts = np.bincount(labels)
    assert least <= counts.min() and counts.max() <= most
    means = np.stack([np.bincount(labels, column) for column in data.T], axis=1) / counts[:, None]
    return float(((data - means[labels]) ** 2).sum())


def compare_sizes(names: list[str], seed: int, folder: Path) -> None:
    """Both run with their defaults. The inertia is relative to the peer's."""
    print(f"{'':10}{'kfind s':>9}{'peer s':>9}{'ratio':>7}{'inertia':>9}")
    for name in names:
        rows, columns, groups, k, sizes = CASES[name]
        least, most = sizes or (rows // k, -(-rows // k))
        rng = np.random.default_rng(seed)
        members = rng.choice(groups, rows, p=rng.dirichlet(np.full(groups, 2.0)))
        data = rng.normal(scale=5, size=(groups, columns))[members]
        data += rng.standard_normal(data.shape)
        np.save(folder / "data.npy", data)

        seconds, labels = run_kfind(folder, k, "--sizes", least, most)
        inertia = checked_inertia(data, labels, least, most)
        line = f"{name:10}{seconds:9.3f}"
        if rows * k <= MOST_ARCS:
            start = time.perf_counter()
            peer = KMeansConstrained(k, size_min=least, size_max=most, random_state=0).fit(data)
            peer_seconds = time.perf_counter() - start
            ratio = inertia / checked_inertia(data, peer.labels_, least, most)
            line += f"{peer_seconds:9.2f}{peer_seconds / seconds:7.0f}{ratio:9.4f}"
        print(line, flush=True)


def patches(seed: int) -> np.ndarray:
    """Grey patches of 8 x 8 pixels from scikit-learn's two photos, in random order."""
    count = (PATCHES + QUERIES) // 2
    parts = [
        extract_patches_2d(photo.mean(axis=2) / 255, (8, 8), max_patches=count, random_state=seed)
        for photo in load_sample_images().images
    ]
    return np.random.default_rng(seed).permutation(np.concatenate(parts).reshape(-1, 64))


def exact_search(rows: np.ndarray, queries: np.ndarray, count: int) -> np.ndarray:
    index = faiss.IndexFlatL2(rows.shape[1])
    index.add(rows.astype(np.float32))
    return index.search(queries.astype(np.float32), count)[1]


def compare_indexes(seed: int, folder: Path) -> None:
    """The mean rows that a query scans for each recall, between whole numbers of probes."""
    data, queries = np.split(patches(seed), [PATCHES])
    truth = exact_search(data, queries, NEIGHBOURS)
    np.save(folder / "data.npy", data)
    np.save(folder / "queries.npy", queries)

    def report(name: str, seconds: float, labels: np.ndarray, probes: np.ndarray) -> None:
        sizes = np.bincount(labels, minlength=LISTS)
        recall = np.cumsum((labels[truth][:, :, None] == probes[:, None, :]).mean(axis=(0, 1)))
        scanned = np.interp(RECALLS, recall, np.cumsum(sizes[probes].mean(axis=0)))
        cells = "".join(f"{rows:8.0f}" for rows in scanned)
        print(f"{name:10}{seconds:9.1f}{sizes.max():9}{cells}", flush=True)

    print(f"{'':10}{'seconds':>9}{'longest':>9}" + "".join(f"{r:8.0%}" for r in RECALLS))
    start = time.perf_counter()
    peer = faiss.Kmeans(data.shape[1], LISTS)
    peer.train(data.astype(np.float32))
    labels = exact_search(peer.centroids, data, 1)[:, 0]
    seconds = time.perf_counter() - start
    report("faiss", seconds, labels, exact_search(peer.centroids, queries, LISTS))
    for name, sizes in [("KMeans", ()), ("Balanced", ("--sizes", 1, 2 * PATCHES // LISTS))]:
        seconds, labels = run_kfind(folder, LISTS, "--queries", folder / "queries.npy", *sizes)
        report(name, seconds, labels, np.load(folder / "probes.npy"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=["sizes", "index"])
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.job == "sizes":
            compare_sizes(options.cases or list(CASES), options.seed, Path(folder))
        else:
            compare_indexes(options.seed, Path(folder))


if __name__ == "__main__":
    main()
