"""The data that speed.py times. Each workload is made from a seed and written once."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.random import Generator
from sklearn.datasets import load_sample_images

Maker = Callable[[Generator, int, int, int], np.ndarray]


def blocks(n: int) -> Iterator[slice]:
    """Working on a few rows at a time saves copies of a large table."""
    return (slice(first, first + 8192) for first in range(0, n, 8192))


def blobs(rng: Generator, n: int, d: int, k: int, spread: float, apart: float = 0) -> np.ndarray:
    """k unit-variance Gaussians whose centres are uniform in ±spread, at least `apart` apart."""
    while True:
        centres = rng.uniform(-spread, spread, (k, d))
        if not apart or least_distance(centres) >= apart:
            break
    labels, x = rng.integers(k, size=n), rng.standard_normal((n, d))
    for rows in blocks(n):
        x[rows] += centres[labels[rows]]
    return x


def least_distance(points: np.ndarray) -> float:
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    return float(distances[np.triu_indices(len(points), 1)].min())


def uniform(rng: Generator, n: int, d: int, _k: int) -> np.ndarray:
    """No structure at all, so distance bounds prune very little."""
    return rng.random((n, d))


def pixels(rng: Generator, n: int, d: int, _k: int) -> np.ndarray:
    """RGB pixels of scikit-learn's two photos (547k, so drawn with repeats)."""
    rgb = np.concatenate([photo.reshape(-1, d) for photo in load_sample_images().images])
    return rgb[np.sort(rng.integers(len(rgb), size=n))] / 255


def spectrum(rng: Generator, n: int, d: int, k: int, decay: float, unit: bool) -> np.ndarray:
    """4k overlapping clusters, with variance i**-decay along random axes."""
    x = blobs(rng, n, d, 4 * k, spread=1.0)
    spreads = np.arange(1, d + 1) ** (-decay / 2)
    axes = np.linalg.qr(rng.standard_normal((d, d)))[0]
    for rows in blocks(n):
        block = x[rows] * spreads @ axes
        x[rows] = block / np.linalg.norm(block, axis=1, keepdims=True) if unit else block
    return x


def overlapping(rng: Generator, n: int, d: int, k: int) -> np.ndarray:
    """Neighbours overlap in any dimension, so that Lloyd's algorithm keeps moving."""
    return blobs(rng, n, d, k, spread=2 * k ** (1 / d) / d**0.5)


@dataclass(frozen=True)
class Files:
    data: Path
    start: Path
    weights: Path | None


@dataclass(frozen=True)
class Workload:
    name: str
    n: int
    d: int
    k: int
    dtype: str
    make: Maker
    order: Literal["C", "F"] = "C"
    is_weighted: bool = False

    def write(self, folder: Path, seed: int) -> Files:
        """Writes the rows, k distinct ones as start centres, and any weights."""
        data, start, weights = (folder / f"{self.name}.{x}.npy" for x in ("x", "start", "w"))
        if not start.exists():
            rng = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
            x = self.make(rng, self.n, self.d, self.k).astype(self.dtype, order=self.order)
            # Distinct by value, not just by index: photos repeat colours.
            rows = x[rng.choice(self.n, min(self.n, 4 * self.k), replace=False)]
            first = np.sort(np.unique(rows, axis=0, return_index=True)[1])
            folder.mkdir(parents=True, exist_ok=True)
            np.save(data, x)
            if self.is_weighted:
                np.save(weights, rng.uniform(0.1, 2, self.n).astype(self.dtype))
            np.save(start, rows[first[: self.k]])
        return Files(data, start, weights if self.is_weighted else None)


FIXED_K = [
    Workload("tiny", 150, 4, 3, "f8", partial(blobs, spread=3)),
    Workload("small", 5_000, 2, 15, "f8", partial(blobs, spread=20)),
    Workload("blobs2", 1_000_000, 2, 100, "f8", partial(blobs, spread=50)),
    Workload("colour3", 1_000_000, 3, 64, "f4", pixels),
    Workload("overlap16", 200_000, 16, 50, "f8", partial(blobs, spread=2)),
    Workload("uniform32", 200_000, 32, 64, "f4", uniform),
    Workload("sift128", 100_000, 128, 256, "f4", partial(spectrum, decay=1.0, unit=False)),
    Workload("embed768", 50_000, 768, 512, "f4", partial(spectrum, decay=0.8, unit=True)),
    Workload("stream64", 500_000, 64, 8, "f4", partial(blobs, spread=0.3)),
]
INDEXES = [
    Workload("index128", 300_000, 128, 4096, "f4", partial(spectrum, decay=1.0, unit=False)),
    Workload("index768", 1_000_000, 768, 16_384, "f4", partial(spectrum, decay=0.8, unit=True)),
]
SWEEPS = [
    Workload("sweep2", 100_000, 2, 15, "f8", partial(blobs, spread=30, apart=6)),
    Workload("sweep16", 100_000, 16, 20, "f8", partial(blobs, spread=5, apart=6)),
]
LINES = [
    Workload("line", 1_000_000, 1, 16, "f8", partial(blobs, spread=50)),
    Workload("flat-line", 100_000, 1, 100, "f8", uniform),
]


def grid() -> Iterator[Workload]:
    """Shapes that nothing was tuned on, as far as scikit-learn takes about a second."""
    sizes = (1_000, 30_000, 1_000_000, 10_000_000)
    widths, counts = (1, 5, 7, 20, 50, 100, 300, 1536), (2, 10, 33, 100, 1000, 4096)
    for n, d, k in product(sizes, widths, counts):
        if 2 * k <= n and n * d <= 5e7 and n * k * (d + 100) <= 2e10:
            name = f"{n}x{d}-k{k}"
            # Every shape is run in both types. The other variants alternate, as on a chessboard.
            if (sizes.index(n) + widths.index(d) + counts.index(k)) % 2:
                yield Workload(f"{name}-f32", n, d, k, "f4", overlapping)
                yield Workload(f"{name}-f64-columns", n, d, k, "f8", overlapping, order="F")
            else:
                yield Workload(f"{name}-f32-weighted", n, d, k, "f4", overlapping, is_weighted=True)
                yield Workload(f"{name}-f64", n, d, k, "f8", overlapping)
