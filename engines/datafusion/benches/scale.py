"""Times kfind-engine on generated Parquet, beside Spark's KMeans. Needs Linux, and Java for Spark.

Usage: python benches/scale.py make FOLDER [--rows N] [--columns D] [--k K] [--dtype TYPE]
       python benches/scale.py run FOLDER {local,one,two,spark} ... [--labels] [--NAME=VALUE ...]
       python benches/scale.py score FOLDER

`one` and `two` are that many executors, each held to a core. `local` and `spark` get two cores.
Other options go to `kfind-engine estimate`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

BINARY = Path(__file__).resolve().parents[1] / "target/quick/kfind-engine"
VALUES_PER_FILE = 2_000_000
PORT = 28050
SCHEDULER = f"127.0.0.1:{PORT}"
CORES = sorted(os.sched_getaffinity(0))[:2]
EXECUTORS = {"local": 0, "one": 1, "two": 2}


def make(options: argparse.Namespace) -> None:
    """Writes unit Gaussians in random order, around centres that spread ten times as widely."""
    rng = np.random.default_rng(options.seed)
    centres = 10 * rng.standard_normal((options.k, options.columns))
    (options.folder / "rows").mkdir(parents=True)
    np.save(options.folder / "truth.npy", centres)
    step = VALUES_PER_FILE // options.columns
    for start in range(0, options.rows, step):
        rows = centres[rng.integers(options.k, size=min(step, options.rows - start))]
        values = (rows + rng.standard_normal(rows.shape)).astype(options.dtype).ravel()
        table = pa.table({"vector": pa.FixedSizeListArray.from_arrays(values, options.columns)})
        pq.write_table(table, options.folder / f"rows/{start:012}.parquet", use_dictionary=False)


def peak_megabytes(pid: int) -> int:
    """The most memory that a process has held so far, or 0 once it has ended."""
    fields = Path(f"/proc/{pid}/status").read_text().split()
    return int(fields[fields.index("VmHWM:") + 1]) * 1024 // 10**6 if "VmHWM:" in fields else 0


@contextmanager
def started(cores: list[int], *arguments: object) -> Iterator[subprocess.Popen[bytes]]:
    command = ["taskset", "-c", ",".join(map(str, cores)), BINARY, "--verbose", *arguments]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_for_executors(count: int) -> None:
    direct = build_opener(ProxyHandler({}))
    for _ in range(200):
        with suppress(OSError), direct.open(f"http://{SCHEDULER}/readyz") as answer:
            if f"ready: {count}".encode() in answer.read():
                return
        time.sleep(0.05)
    sys.exit("the executors did not start")


def run_kfind(options: argparse.Namespace, executors: int) -> tuple[float, str, np.ndarray]:
    """Times the whole command. The servers are up before it starts, and log its stages."""
    model, labels = options.folder / "model.json", options.folder / "labels"
    job = ["estimate", options.folder / "rows", "--columns", "vector", "--model", model]
    job += options.more + (["--labels", labels] if options.labels else [])
    with ExitStack() as stack:
        servers = {}
        if executors:
            servers["scheduler"] = stack.enter_context(started(CORES, "scheduler", "--port", PORT))
            for number, core in enumerate(CORES[:executors], 1):
                executor = ["executor", "--scheduler", SCHEDULER, "--port", PORT + 2 * number]
                process = started([core], *executor, "--cores", 1)
                servers[f"executor {number}"] = stack.enter_context(process)
            wait_for_executors(executors)
            job += ["--scheduler", SCHEDULER]

        start, peaks = time.perf_counter(), {"driver": 0}
        driver = stack.enter_context(started(CORES, *job))
        while driver.poll() is None:
            peaks["driver"] = max(peaks["driver"], peak_megabytes(driver.pid))
            time.sleep(0.01)
        seconds = time.perf_counter() - start
        peaks |= {name: peak_megabytes(server.pid) for name, server in servers.items()}
    if driver.returncode != 0:
        sys.exit("the job failed")
    shutil.rmtree(labels, ignore_errors=True)

    found = json.loads(model.read_text())["clustering"]
    assert not found["transforms"], "the stored centres are not in the units of the rows"
    notes = [f"{found['iterations']} rounds", f"inertia {sum(found['cluster_inertias']):.1f}"]
    notes += [f"{name} {peak} MB" for name, peak in peaks.items()]
    return seconds, ", ".join(notes), np.reshape(found["centres"], (-1, found["columns"]))


def run_spark(options: argparse.Namespace) -> tuple[float, str, np.ndarray]:
    """Times reading and one fit with the true k and Spark's defaults, in a JVM that is up."""
    os.sched_setaffinity(0, CORES)
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.ml.clustering import KMeans
    from pyspark.ml.functions import array_to_vector
    from pyspark.sql import SparkSession

    settings = {
        "spark.master": f"local[{len(CORES)}]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": options.spark_memory,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as spark:
        kmeans = KMeans(k=len(np.load(options.folder / "truth.npy")), seed=1)
        start = time.perf_counter()
        table = spark.read.parquet(str(options.folder / "rows"))
        model = kmeans.fit(table.select(array_to_vector(table["vector"]).alias("features")))
        seconds = time.perf_counter() - start
        peak = peak_megabytes(spark._jvm.java.lang.ProcessHandle.current().pid())
        notes = f"{model.summary.numIter} rounds, JVM {peak} MB"
        return seconds, notes, np.array(model.clusterCenters())


def run(options: argparse.Namespace) -> None:
    for name in options.setups:
        is_spark = name == "spark"
        seconds, notes, centres = (
            run_spark(options) if is_spark else run_kfind(options, EXECUTORS[name])
        )
        np.save(options.folder / f"{name}.npy", centres)
        print(f"{name}: {seconds:.2f} s, k = {len(centres)}, {notes}", flush=True)


def score(options: argparse.Namespace) -> None:
    """Measures the inertia of every run's centres in one way, trusting neither side's own."""
    models = {path.stem: np.load(path) for path in sorted(options.folder.glob("*.npy"))}
    inertias = dict.fromkeys(models, 0.0)
    for path in (options.folder / "rows").iterdir():
        vectors = pq.read_table(path)["vector"].combine_chunks()
        rows = vectors.flatten().to_numpy().astype(float).reshape(len(vectors), -1)
        for name, centres in models.items():
            nearest = ((centres**2).sum(axis=1) - 2 * rows @ centres.T).argmin(axis=1)
            inertias[name] += ((rows - centres[nearest]) ** 2).sum()
    for name, inertia in inertias.items():
        print(f"{name}: {inertia:.1f}, {inertia / inertias['truth']:.6f} of the true centres'")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    commands = parser.add_subparsers(required=True)
    parsers = {action: commands.add_parser(action.__name__) for action in (make, run, score)}
    for action, command in parsers.items():
        command.set_defaults(action=action)
        command.add_argument("folder", type=Path)
    parsers[make].add_argument("--rows", type=int, default=50_000_000)
    parsers[make].add_argument("--columns", type=int, default=8)
    parsers[make].add_argument("--k", type=int, default=25)
    parsers[make].add_argument("--dtype", default="float64")
    parsers[make].add_argument("--seed", type=int, default=1)
    parsers[run].add_argument("setups", nargs="+", choices=[*EXECUTORS, "spark"])
    parsers[run].add_argument("--labels", action="store_true")
    parsers[run].add_argument("--spark-memory", default="12g")
    options, more = parser.parse_known_args()
    options.more = more
    options.action(options)


if __name__ == "__main__":
    main()
