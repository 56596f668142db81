#!/usr/bin/env python3
"""Families whose clusters are curved, nested, bridged or of unlike density.

    shapes.py DIR --seed S --per-family N

writes what `hard.py` writes, and its families follow the same conventions.
"""

import numpy as np
from numpy.random import Generator

from hard import Case, Family, between, direction, shuffled, write_cases


def _size(rng: Generator) -> int:
    return between(rng, 150, 1000)


def _blob(rng: Generator, n: int, deviation: float, d: int = 2) -> np.ndarray:
    return deviation * rng.standard_normal((n, d))


def _blurred(rng: Generator, x: np.ndarray, deviation: float) -> np.ndarray:
    return x + deviation * rng.standard_normal(x.shape)


def _circle(angles: np.ndarray) -> np.ndarray:
    return np.c_[np.cos(angles), np.sin(angles)]


def _sphere(rng: Generator, n: int, d: int = 2) -> np.ndarray:
    return np.array([direction(rng, d) for _ in range(n)])


def _disc(rng: Generator, n: int) -> np.ndarray:
    return _sphere(rng, n) * np.sqrt(rng.random((n, 1)))


def _case(rng: Generator, clusters: list[np.ndarray], noise: np.ndarray | None = None) -> Case:
    x = np.vstack(clusters)
    y = np.repeat(np.arange(len(clusters)), [len(cluster) for cluster in clusters])
    if noise is not None:
        x, y = np.vstack([x, noise]), np.r_[y, np.full(len(noise), -1)]
    return shuffled(rng, x, y)


def moons(rng: Generator) -> Case:
    """scikit-learn's `make_moons`: two half circles that interlock."""
    half, blur = _circle(np.linspace(0, np.pi, _size(rng))), rng.uniform(0.04, 0.09)
    return _case(rng, [_blurred(rng, moon, blur) for moon in (half, [1, 0.5] - half)])


def spirals(rng: Generator) -> Case:
    """2 or 3 arms about one centre, each of nearly a full turn."""
    n, k = _size(rng), int(rng.integers(2, 4))
    radii = [np.linspace(0.3, 1, n) * rng.uniform(7, 8) for _ in range(k)]
    arms = [r[:, None] * _circle(r + 2 * np.pi * arm / k) for arm, r in enumerate(radii)]
    return _case(rng, [_blurred(rng, arm, 0.08) for arm in arms])


def atom(rng: Generator) -> Case:
    """A blob inside a shell of radius 10, in three columns."""
    n = _size(rng)
    return _case(rng, [_blob(rng, n, 1, 3), _sphere(rng, n, 3) * (10 + _blob(rng, n, 0.5, 1))])


def chain(rng: Generator) -> Case:
    """Two linked rings, at right angles to each other."""
    n = _size(rng)
    flat = np.insert(_sphere(rng, n), 2, 0, axis=1)
    upright = np.insert(_sphere(rng, n), 1, 0, axis=1) + [1, 0, 0]
    return _case(rng, [_blurred(rng, ring, 0.05) for ring in (flat, upright)])


def bridged(rng: Generator) -> Case:
    """Four evenly filled discs and ovals, of which two are joined by a line of four rows."""
    n = _size(rng)
    joined = [_disc(rng, n // 2), _disc(rng, n // 2) + [2.3, 0]]
    apart = [_disc(rng, n) * [2, 1] + [0, 3], 0.6 * _disc(rng, n // 5) + [3.5, 3]]
    return _case(rng, joined + apart, noise=np.c_[np.linspace(1, 1.3, 4), np.zeros(4)])


def noisy_rings(rng: Generator) -> Case:
    """Two rings about one centre, with one row in 16 scattered over them."""
    n = _size(rng)
    rings = [_blurred(rng, ring, 0.06) for ring in (_sphere(rng, n), 3 * _sphere(rng, 2 * n))]
    return _case(rng, rings, noise=rng.uniform(-4, 4, (n // 5, 2)))


def smile(rng: Generator) -> Case:
    """A ring around two blobs and an arc."""
    n = _size(rng)
    face = _blurred(rng, 5 * _sphere(rng, 2 * n), 0.1)
    eyes = [_blob(rng, n // 3, 0.25) + [side, 2] for side in (-2, 2)]
    mouth = _blurred(rng, 3 * _circle(rng.uniform(3.6, 5.8, n // 2)), 0.1)
    return _case(rng, [face, *eyes, mouth])


def ell(rng: Generator) -> Case:
    """Two bars that nearly meet at a right angle, and a blob between them."""
    n = _size(rng)
    bars = [rng.random((n, 2)) * [4, 0.8], rng.random((n // 2, 2)) * [0.8, 4] + [0, 1.5]]
    return _case(rng, [*bars, _blob(rng, n // 2, 0.35) + [3, 3]])


def two_densities(rng: Generator) -> Case:
    """A blob of deviation 0.15, 4 from the centre of an ordinary one."""
    n = _size(rng)
    return _case(rng, [_blob(rng, n, 0.15), _blob(rng, n, 1) + [4, 0]])


def close_pair(rng: Generator) -> Case:
    """Two blobs of 1,000 rows in 1 to 64 columns, only 3 to 3.6 apart."""
    d = int(rng.choice([1, 2, 4, 16, 64]))
    centres = np.zeros(d), rng.uniform(3, 3.6) * direction(rng, d)
    return _case(rng, [_blob(rng, 1000, 1, d) + centre for centre in centres])


def long_and_round(rng: Generator) -> Case:
    """Three long blobs, each at an angle of its own, and a small round one."""
    n = _size(rng)
    long = [
        rng.normal(0, [3, 0.4], (n, 2)) @ np.linalg.qr(rng.standard_normal((2, 2)))[0] + centre
        for centre in ([0, 0], [14, 0], [0, 14])
    ]
    return _case(rng, [*long, _blob(rng, n // 3, 0.5) + [12, 12]])


def parabolas(rng: Generator) -> Case:
    """Two parabolas that interlock."""
    t, u = rng.uniform(-1, 1, (2, _size(rng)))
    curves = np.c_[t, t * t], np.c_[u + 0.9, 1.45 - u * u]
    return _case(rng, [_blurred(rng, curve, 0.05) for curve in curves])


def touching_pair(rng: Generator) -> Case:
    """Two Gaussians of 40 to 300 rows, 3 to 4.2 deviations apart, and up to two far ones."""
    d, n = int(rng.choice([2, 3, 5, 10])), between(rng, 40, 300)
    places = [0, rng.uniform(3, 4.2), 14, -10][: rng.integers(2, 5)]
    along = direction(rng, d)
    return _case(rng, [_blob(rng, n, 1, d) + place * along for place in places])


def even_box(rng: Generator) -> Case:
    """One evenly filled box of 2,000 to 30,000 rows, in 2 to 5 columns."""
    return _case(rng, [rng.random((between(rng, 2000, 30_000), rng.integers(2, 6)))])


FAMILIES: tuple[Family, ...] = (
    moons,
    spirals,
    atom,
    chain,
    bridged,
    noisy_rings,
    smile,
    ell,
    two_densities,
    close_pair,
    long_and_round,
    parabolas,
    touching_pair,
    even_box,
)

if __name__ == "__main__":
    write_cases(FAMILIES, __doc__)
