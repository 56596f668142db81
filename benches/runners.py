"""Builds and calls the Rust programs that the benchmarks time."""

import json
import os
import subprocess
from dataclasses import dataclass
from functools import cache
from math import nan
from pathlib import Path

from workloads import Files

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Timing:
    seconds: float
    sse: float = nan
    k: int = 0
    iterations: int = 0
    # Beyond the input.
    peak_bytes: float = nan


@cache
def build(*arguments: str, flags: str = "") -> str:
    """The path of the executable that `cargo build --release ARGUMENTS` makes."""
    command = [
        "cargo",
        "build",
        "--release",
        "--quiet",
        "--message-format=json-render-diagnostics",
        *arguments,
    ]
    environment = os.environ | {"RUSTFLAGS": flags}
    messages = subprocess.check_output(command, cwd=ROOT, env=environment, text=True)
    paths = (json.loads(line).get("executable") for line in messages.splitlines())
    return next(path for path in paths if path)


def output(*command: object) -> list[str]:
    return subprocess.check_output([str(word) for word in command], text=True).split()


def kfind(mode: str, files: Files, only_avx2: bool) -> Timing:
    """Built as a user would: plain `--release`, with no `target-cpu`."""
    held = ("--target-dir", "target/avx2") if only_avx2 else ()
    flags = "--cfg disable_dispatch_avx512" if only_avx2 else ""
    weights = ("--weights", files.weights) if files.weights else ()
    program = build("--bench", "speed", *held, flags=flags)
    seconds, iterations, sse, k, peak = output(program, mode, files.data, files.start, *weights)
    return Timing(float(seconds), float(sse), int(k), int(iterations), float(peak))


def kmeans_uni(files: Files, k: int) -> Timing:
    """Built for this very CPU, because it has no run-time dispatch."""
    manifest = ("--manifest-path", "benches/kmeans_uni/Cargo.toml")
    program = build(*manifest, "--target-dir", "target/native", flags="-C target-cpu=native")
    return Timing(float(output(program, files.data, k)[0]))
