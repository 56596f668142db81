#!/usr/bin/env python3
"""Times kfind beside its peers in one run, on two threads, and prints Markdown tables.

    pip install -r benches/speed-requirements.txt
    python benches/speed.py [TABLE ...] [--seed N] [--only TEXT ...] [--peers NAME ...] [--avx2]

The workloads are kept under target/workloads. A peer's SSE is recomputed in f64 on all rows.
"""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from math import isnan
from multiprocessing import get_context
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from numpy._core._multiarray_umath import __cpu_features__

import peers
import runners
from runners import Timing
from workloads import FIXED_K, INDEXES, LINES, SWEEPS, Files, Workload, grid


@dataclass(frozen=True)
class Comparison:
    our_mode: str
    their_mode: str
    rivals: list[str]
    workloads: list[Workload]


LLOYD_PEERS = [*(name for name in peers.PEERS if name != "ckmeans"), "kmeans_uni"]
EXACT, SAMPLING = ["scikit-learn", "sklearnex"], ["faiss", "superkmeans"]
COMPARISONS = {
    "lloyd": Comparison("lloyd", "lloyd", LLOYD_PEERS, FIXED_K),
    "fit": Comparison("fit", "fit", EXACT, FIXED_K),
    "quick": Comparison("quick", "fit", SAMPLING, FIXED_K),
    "index": Comparison("quick", "fit", ["superkmeans"], INDEXES),
    "index-fit": Comparison("fit", "fit", ["superkmeans"], INDEXES[:1]),
    "sweep": Comparison("estimate", "sweep", EXACT + SAMPLING, SWEEPS),
    "predict": Comparison("predict", "predict", EXACT[:1], FIXED_K),
    "predict-one": Comparison("predict-one", "predict-one", [EXACT[0], "ndarray"], FIXED_K),
    "exact1d": Comparison("exact1d", "fit", ["ckmeans"], LINES),
    "grid": Comparison("lloyd", "lloyd", EXACT[:1], list(grid())),
}


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(cells: list[str]) -> None:
    print_row(cells)
    print("|" + "---|" * len(cells))


def milliseconds(timing: Timing) -> str:
    return f"{float(f'{1e3 * timing.seconds:.3g}'):g}"


def against(theirs: Timing, ours: Timing) -> str:
    """A peer's time, and its SSE above ours."""
    excess = theirs.sse / ours.sse - 1
    return milliseconds(theirs) + ("" if isnan(excess) else f" ({excess:+.2%})")


class Bench:
    def __init__(self, options: argparse.Namespace, stack: ExitStack) -> None:
        self.options, self.stack = options, stack
        self.workers: dict[str, ProcessPoolExecutor] = {}

    def each(self, workloads: list[Workload], keep: bool) -> Iterator[tuple[Workload, Files]]:
        kept, seed = runners.ROOT / "target" / "workloads", self.options.seed
        for workload in workloads:
            if any(text in workload.name for text in self.options.only):
                with TemporaryDirectory() as scratch:
                    yield (
                        workload,
                        workload.write(kept / str(seed) if keep else Path(scratch), seed),
                    )

    def time_peer(self, name: str, mode: str, workload: Workload, files: Files) -> Timing | None:
        if name == "kmeans_uni":
            return runners.kmeans_uni(files, workload.k)
        if name == "ndarray":
            return runners.kfind("product", files, self.options.avx2)
        if workload.d > peers.PEERS[name].max_columns:
            return None
        # A process for each peer keeps their thread pools apart, and their chatter off stdout.
        if name not in self.workers:
            worker = ProcessPoolExecutor(1, get_context("spawn"), os.dup2, (2, 1))
            self.workers[name] = self.stack.enter_context(worker)
        try:
            return Timing(*self.workers[name].submit(peers.measure, name, mode, files).result())
        except (RuntimeError, ValueError) as error:
            print(f"{name} refuses {workload.name}: {error}", file=sys.stderr)
            return None

    def compare(self, comparison: Comparison, keep: bool) -> None:
        names = [name for name in comparison.rivals if name in (self.options.peers or [name])]
        print_header(["Workload", "kfind", "k", *names, "Fastest peer / kfind"])
        ratios = []
        for workload, files in self.each(comparison.workloads, keep):
            ours = runners.kfind(comparison.our_mode, files, self.options.avx2)
            mode = comparison.their_mode
            rivals = [self.time_peer(name, mode, workload, files) for name in names]
            ratio = min(rival.seconds for rival in rivals if rival) / ours.seconds
            cells = (against(rival, ours) if rival else "–" for rival in rivals)
            print_row([workload.name, milliseconds(ours), ours.k, *cells, f"{ratio:.1f}"])
            # That one measures the cost of a Python call more than of k-means.
            ratios += [ratio] if workload.name != "tiny" else []
        if ratios:
            print(f"\nLeast ratio {min(ratios):.2f}, geometric mean {geometric_mean(ratios):.1f}.")

    def scale(self) -> None:
        """Time against a tenth of the rows, and peak memory against 1.5 inputs + 32 bytes a row."""
        print_header(["Workload", "Call", "ms", "Against n / 10", "Peak MB", "Allowed MB"])
        for workload, files in self.each(FIXED_K[2:] + SWEEPS, keep=True):
            tenth = replace(workload, name=f"{workload.name}-tenth", n=workload.n // 10)
            fewer = tenth.write(files.data.parent, self.options.seed)
            allowed = 1.5 * files.data.stat().st_size + 32 * workload.n
            for mode in ["estimate"] if workload in SWEEPS else ["lloyd", "fit", "quick"]:
                large, small = (runners.kfind(mode, x, self.options.avx2) for x in (files, fewer))
                # Fewer rows may converge before the twentieth iteration.
                rounds = large.iterations / small.iterations if mode == "lloyd" else 1
                growth = f"{large.seconds / small.seconds / rounds:.1f}"
                megabytes = (f"{size / 1e6:.1f}" for size in (large.peak_bytes, allowed))
                print_row([workload.name, mode, milliseconds(large), growth, *megabytes])


def set_environment(only_avx2: bool) -> None:
    """For the processes that are started later."""
    for library in ("OMP", "OPENBLAS", "MKL", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = str(peers.THREADS)
    # Wheels with an old OpenBLAS fall back to SSE on CPUs that they do not know.
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    if __cpu_features__.get("AVX512_SKX") and not only_avx2:
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX"
    elif __cpu_features__.get("AVX2"):
        os.environ["OPENBLAS_CORETYPE"] = "Haswell"


def main() -> None:
    tables = [*COMPARISONS, "scale"]
    usual = [table for table in tables if table not in ("grid", "index")]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = f"{', '.join(tables)}; by default all but grid and index"
    parser.add_argument("tables", nargs="*", help=names)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of workloads' names")
    parser.add_argument("--peers", nargs="+", help="time only these of a table's peers")
    parser.add_argument("--avx2", action="store_true", help="hold kfind and OpenBLAS to AVX2")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(tables):
        parser.error(f"no such table: {', '.join(unknown)}")

    set_environment(options.avx2)
    for table in options.tables or usual:
        print(f"\n### {table}\n\nMilliseconds; in brackets, a peer's SSE against kfind's.\n")
        with ExitStack() as stack:
            bench = Bench(options, stack)
            if table == "scale":
                bench.scale()
            else:
                bench.compare(COMPARISONS[table], keep=table != "grid")


if __name__ == "__main__":
    main()
