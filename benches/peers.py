"""The PyPI libraries that speed.py times, each behind the same call.

faiss, superkmeans and fastkmeanspp take only f32, and mlpack only f64; the conversion is not
timed. superkmeans and faiss-super take no start centres, so their SSE after 20 iterations is not
comparable with the others'.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from workloads import Files

THREADS = 2
ITERATIONS = 20
SWEEP = range(1, 31)

# The start centres, or None for the library's defaults.
Start = np.ndarray | None


def sklearn(
    x: np.ndarray,
    k: int,
    start: Start,
    weights: np.ndarray | None = None,
    package: str = "sklearn",
    **options: Any,
) -> np.ndarray:
    if start is not None:
        options.update(init=start, n_init=1, max_iter=ITERATIONS, tol=0)
    model = import_module(f"{package}.cluster").KMeans(k, random_state=0, **options)
    return model.fit(x, sample_weight=weights).cluster_centers_


def faiss(x: np.ndarray, k: int, start: Start, kind: str = "Kmeans") -> np.ndarray:
    options = {} if start is None else {"niter": ITERATIONS, "max_points_per_centroid": len(x)}
    model = getattr(import_module("faiss"), kind)(
        x.shape[1], k, min_points_per_centroid=1, **options
    )
    model.train(x, init_centroids=start if kind == "Kmeans" else None)
    if start is None:
        model.assign(x)  # Training saw only a sample.
    return model.centroids


def superkmeans(x: np.ndarray, k: int, start: Start) -> np.ndarray:
    on_all_rows = {"sampling_fraction": 1.0, "hierarchical": False, "early_termination": False}
    options = {} if start is None else {"iters": ITERATIONS, **on_all_rows}
    model = import_module("superkmeans").SuperKMeans(k, x.shape[1], n_threads=THREADS, **options)
    centres = model.train(x)
    if start is None:
        model.assign(x, centres)
    return centres


def fastkmeanspp(x: np.ndarray, k: int, start: Start) -> np.ndarray:
    model = import_module("fastkmeanspp").KMeans(k, random_state=0, n_jobs=THREADS)
    if start is not None:  # There is no public way to pass start centres.
        model.n_iter, model._init_centroids = ITERATIONS, lambda _: start.copy()
    return model.fit(x).cluster_centers_


def mlpack(x: np.ndarray, k: int, start: Start, algorithm: str) -> np.ndarray:
    options = {}
    if start is not None:
        options = {"initial_centroids": start.copy(), "max_iterations": ITERATIONS}
    kmeans = import_module("mlpack").kmeans
    result = kmeans(k, x, algorithm=algorithm, labels_only=True, seed=1, **options)
    # The result can point into initial_centroids without keeping it alive.
    return result["centroid"].copy()


def ckmeans(x: np.ndarray, k: int, _start: Start) -> np.ndarray:
    return np.array([[part.mean()] for part in import_module("ckmeans").ckmeans(x[:, 0], k)])


@dataclass(frozen=True)
class Peer:
    fit: Callable[..., np.ndarray]
    only_dtype: str | None = None
    # mlpack's methods are meant for few columns, and take minutes on many.
    max_columns: float = np.inf


PEERS = {
    "scikit-learn": Peer(sklearn),
    "scikit-learn-elkan": Peer(partial(sklearn, algorithm="elkan")),
    "sklearnex": Peer(partial(sklearn, package="sklearnex", n_jobs=THREADS)),
    "faiss": Peer(faiss, "f4"),
    "faiss-super": Peer(partial(faiss, kind="SuperKmeans"), "f4"),
    "superkmeans": Peer(superkmeans, "f4"),
    "fastkmeanspp": Peer(fastkmeanspp, "f4"),
    "mlpack-hamerly": Peer(partial(mlpack, algorithm="hamerly"), "f8", 16),
    "mlpack-dualtree": Peer(partial(mlpack, algorithm="dualtree"), "f8", 4),
    "mlpack-pelleg-moore": Peer(partial(mlpack, algorithm="pelleg-moore"), "f8", 4),
    "ckmeans": Peer(ckmeans, "f8", 1),
}


def sse(x: np.ndarray, centres: np.ndarray, weights: np.ndarray | None) -> float:
    """The weighted squared distances to the nearest centre, summed in f64."""
    centres = np.asarray(centres, "f8")
    half_norms, total = (centres**2).sum(axis=1) / 2, 0.0
    for first in range(0, len(x), 2048):
        block = x[first : first + 2048].astype("f8")
        nearest = (half_norms - block @ centres.T).argmin(axis=1)
        squares = ((block - centres[nearest]) ** 2).sum(axis=1)
        total += squares.sum() if weights is None else squares @ weights[first : first + 2048]
    return total


def best_time(job: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    """The best of three runs; one if it takes over 3 s; as many as take 0.1 s if short."""
    times: list[float] = []
    while not times or (times[0] <= 3 and (len(times) < 3 or sum(times) < 0.1)):
        started = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - started)
    return min(times), result


def measure(name: str, mode: str, files: Files) -> tuple[float, float]:
    """One peer's seconds and SSE. Imports and thread start-up are not timed."""
    peer, rows = PEERS[name], np.load(files.data)
    x = rows.astype(peer.only_dtype or rows.dtype, copy=False)
    start = np.load(files.start).astype(x.dtype)
    weights = None if files.weights is None else np.load(files.weights)
    fit, k = peer.fit if weights is None else partial(peer.fit, weights=weights), len(start)
    peer.fit(x[:150].copy(), 3, None)

    if mode.startswith("predict"):
        model = import_module("sklearn.cluster").KMeans(k, init=start, n_init=1).fit(start)
        batch = x[:1] if mode == "predict-one" else x
        return best_time(lambda: model.predict(batch))[0], np.nan
    jobs = {
        "lloyd": lambda: fit(x, k, start),
        "fit": lambda: fit(x, k, None),
        "sweep": lambda: {j: fit(x, j, None) for j in SWEEP}[k],
    }
    seconds, centres = best_time(jobs[mode])
    return seconds, sse(rows, centres, weights)
