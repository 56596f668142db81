//! Measures the figures of `docs/methods.md`: `cargo bench --bench methods -- --help`.

use std::error::Error;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use clap::{Parser, Subcommand};
use kfind::metrics::Silhouette;
use kfind::ndarray::{Array1, Array2, Axis};
use kfind::prelude::*;
use kfind::{Progress, Rng, synth::Blobs};
use ndarray_npy::read_npy;

type Outcome = Result<(), Box<dyn Error>>;

/// No method was tuned on the seeds from here on.
const FIRST_SEED: u64 = 9001;

#[derive(Parser)]
struct Options {
    #[command(subcommand)]
    task: Option<Task>,
    /// Passed by `cargo bench`.
    #[arg(long, global = true, hide = true)]
    bench: bool,
}

#[derive(Subcommand)]
enum Task {
    /// Compares Genetic with the best known inertia, and fails if it falls short.
    Optima {
        /// Holds other_iris.npy and optima/{ruspini,german,tsplib1060,tsplib3038}.npy.
        dir: PathBuf,
        #[arg(long, default_value_t = 5)]
        seeds: u64,
    },
    /// Repeats the table of the G-means paper, and counts false splits of one Gaussian.
    Gmeans {
        #[arg(long, default_value_t = 30)]
        trials: u64,
        /// The least distance between centres, in standard deviations of a longest axis.
        #[arg(long, default_value_t = 3.0)]
        separation: f64,
    },
    /// Times each method through its public call.
    Times {
        /// Times only the methods whose name contains this.
        #[arg(default_value = "")]
        filter: String,
        /// Uses f32 instead of f64.
        #[arg(long)]
        single: bool,
    },
    /// Measures the longest time that each method leaves an observer without a call.
    Silences {
        /// Measures only the methods whose name contains this.
        #[arg(default_value = "")]
        filter: String,
        /// Cancels each call after this many seconds.
        #[arg(long, default_value_t = 3.0)]
        seconds: f64,
    },
}

fn main() -> Outcome {
    match Options::parse().task {
        Some(Task::Optima { dir, seeds }) => optima(&dir, seeds),
        Some(Task::Gmeans { trials, separation }) => {
            gmeans_table(trials, separation).and_then(|()| false_splits(20 * trials))
        }
        Some(Task::Times {
            filter,
            single: true,
        }) => times::<f32>(&filter),
        Some(Task::Times { filter, .. }) => times::<f64>(&filter),
        Some(Task::Silences { filter, seconds }) => silences(&filter, seconds),
        None => Ok(()),
    }
}

/// The best known inertia of one set at several k, and how far above it a result may be.
struct Reference {
    file: &'static str,
    ks: &'static [usize],
    best: &'static [f64],
    margin: f64,
}

const fn proved(file: &'static str, best: &'static [f64]) -> Reference {
    Reference {
        file,
        ks: &[2, 3, 4, 5, 6, 7, 8, 9, 10],
        best,
        margin: 1e-6,
    }
}

const REFERENCES: [Reference; 5] = [
    proved(
        "other_iris",
        &[
            152.34795, 78.85144, 57.22847, 46.44618, 39.03999, 34.29823, 29.98894, 27.78609,
            25.83405,
        ],
    ),
    proved(
        "optima/ruspini",
        &[
            89337.832, 51063.475, 12881.051, 10126.720, 8575.407, 7126.199, 6149.639, 5181.652,
            4446.282,
        ],
    ),
    proved(
        "optima/german",
        &[
            121425.8, 77008.64, 49600.59, 38716.02, 30535.39, 24432.57, 21483.02, 18550.44,
            16307.96,
        ],
    ),
    Reference {
        file: "optima/tsplib1060",
        ks: &[2, 10, 20, 30, 50, 100],
        best: &[
            9.831950e9, 1.754840e9, 7.917946e8, 4.812516e8, 2.555095e8, 9.631786e7,
        ],
        margin: 0.005,
    },
    Reference {
        file: "optima/tsplib3038",
        ks: &[2, 10, 20, 30, 50],
        best: &[3.168805e9, 5.602512e8, 2.668125e8, 1.755386e8, 9.82754e7],
        margin: 0.005,
    },
];

fn optima(dir: &Path, seeds: u64) -> Outcome {
    println!("Worst excess over the best known inertia in {seeds} seeds, and mean time");
    println!(
        "{:<20}{:>4}{:>11}{:>9}{:>11}{:>11}",
        "set", "k", "Genetic", "ms", "KMeans", "Lloyd"
    );
    let mut misses = 0;
    for Reference {
        file,
        ks,
        best,
        margin,
    } in REFERENCES
    {
        let path = dir.join(format!("{file}.npy"));
        let data: Array2<f64> =
            read_npy(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        for (&k, best) in ks.iter().zip(best) {
            let (mut worst, mut seconds) = ([f64::MIN; 3], 0.0);
            for seed in FIRST_SEED..FIRST_SEED + seeds {
                let start = Instant::now();
                let genetic = Genetic::new().seed(seed).fit(&data, k)?;
                seconds += start.elapsed().as_secs_f64();
                let models = [
                    genetic,
                    KMeans::new().seed(seed).fit(&data, k)?,
                    Lloyd::new().seed(seed).fit(&data, k)?,
                ];
                let excess = models.map(|model| model.inertia() / best - 1.0);
                misses += usize::from(excess[0] > margin);
                worst = std::array::from_fn(|method| worst[method].max(100.0 * excess[method]));
            }
            let ([genetic, kmeans, lloyd], ms) = (worst, 1e3 * seconds / seeds as f64);
            println!("{file:<20}{k:>4}{genetic:>10.4}%{ms:>9.1}{kmeans:>10.2}%{lloyd:>10.2}%");
        }
    }
    if misses > 0 {
        return Err(format!("{misses} runs of Genetic fell short").into());
    }
    Ok(())
}

/// About 5,000 points in `k` stretched and rotated Gaussians, centred at random in the unit cube.
/// The closest two are `separation` standard deviations of a longest axis apart.
fn stretched_gaussians(
    k: usize,
    dims: usize,
    separation: f64,
    seed: u64,
) -> kfind::Result<Array2<f64>> {
    let mut rng = Rng::new(!seed);
    let centres = Array2::from_shape_simple_fn((k, dims), || rng.uniform());
    let pairs = (0..k).flat_map(|a| (0..a).map(move |b| (a, b)));
    let squares = pairs.map(|(a, b)| (&centres.row(a) - &centres.row(b)).pow2().sum());
    let spread = squares.fold(f64::MAX, f64::min).sqrt() / separation;
    let blobs = Blobs::gaussians(k, dims)
        .size(5000 / k)
        .spread(spread)
        .elongation(10.0);
    Ok(blobs.centroids(centres).seed(seed).generate()?.points)
}

fn gmeans_table(trials: u64, separation: f64) -> Outcome {
    println!("k found in {trials} trials: mean ± standard deviation");
    println!(
        "{:>4}{:>4}{:>14}{:>14}{:>14}",
        "d", "k", "the paper", "as_published", "new"
    );
    for (dims, k, paper) in [
        (2, 5, "9.1 ± 9.9"),
        (2, 20, "20.1 ± 0.6"),
        (2, 80, "80.0 ± 0.2"),
        (8, 5, "5.0 ± 0.0"),
        (8, 20, "20.0 ± 0.1"),
        (8, 80, "80.2 ± 0.5"),
        (32, 5, "5.0 ± 0.0"),
        (32, 20, "20.0 ± 0.0"),
        (32, 80, "80.0 ± 0.0"),
    ] {
        print!("{dims:>4}{k:>4}{paper:>14}");
        for method in [GMeans::as_published(), GMeans::new()] {
            let found = |seed| {
                Ok(method
                    .estimate(&stretched_gaussians(k, dims, separation, seed)?)?
                    .k() as f64)
            };
            let found: Array1<f64> = (FIRST_SEED..FIRST_SEED + trials)
                .map(found)
                .collect::<kfind::Result<_>>()?;
            print!(
                "{:>8.1} ± {:.1}",
                found.mean().unwrap_or(f64::NAN),
                found.std(0.0)
            );
        }
        println!();
    }
    Ok(())
}

fn false_splits(trials: u64) -> Outcome {
    println!(
        "\nShare of {trials} round Gaussians of 250 rows that are split at a significance of 5%"
    );
    println!("{:>4}{:>14}{:>14}", "d", "as_published", "new");
    for dims in [1, 2, 8, 32, 128] {
        print!("{dims:>4}");
        for method in [GMeans::as_published(), GMeans::new()] {
            let method = method.significance(0.05).k_range(1..=1);
            let mut splits = 0;
            for seed in FIRST_SEED..FIRST_SEED + trials {
                let data = Blobs::gaussians(1, dims)
                    .size(250)
                    .seed(!seed)
                    .generate()?
                    .points;
                splits += u32::from(method.estimate(&data)?.hit_limit());
            }
            print!("{:>13.1}%", 100.0 * f64::from(splits) / trials as f64);
        }
        println!();
    }
    Ok(())
}

/// Rows, columns and clusters.
const SHAPES: [(usize, usize, usize); 6] = [
    (150, 4, 3),
    (5000, 2, 15),
    (1_000_000, 1, 16),
    (200_000, 16, 50),
    (20_000, 128, 20),
    (50_000, 8, 500),
];

/// A call on data with a known k, perhaps under an observer.
type Job<F> = Box<dyn Fn(&Array2<F>, usize, Option<Watcher<'_>>) -> kfind::Result<()>>;

type Watcher<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Send + Sync);

fn jobs<F: Float>() -> Vec<(&'static str, Job<F>)> {
    fn init<F: Float>(init: impl Initializer<F> + 'static) -> Job<F> {
        Box::new(move |data, k, watcher| match watcher {
            Some(watcher) => {
                let seeding = Lloyd::new().init(&init).max_iter(0);
                Observed::new(seeding, watcher).fit(data, k).map(drop)
            }
            None => init
                .initialize(&Dataset::new(data)?, k, &mut Rng::new(0))
                .map(drop),
        })
    }
    fn fit<F: Float>(clusterer: impl Clusterer<F> + 'static) -> Job<F> {
        Box::new(move |data, k, watcher| match watcher {
            Some(watcher) => Observed::new(&clusterer, watcher).fit(data, k).map(drop),
            None => clusterer.fit(data, k).map(drop),
        })
    }
    fn find<F: Float>(estimator: impl KEstimator<F> + 'static) -> Job<F> {
        Box::new(move |data, _, watcher| match watcher {
            Some(watcher) => Observed::new(&estimator, watcher).estimate(data).map(drop),
            None => estimator.estimate(data).map(drop),
        })
    }
    vec![
        ("KMeansPlusPlus", init(KMeansPlusPlus::new())),
        ("RandomPartition", init(RandomPartition::new())),
        ("Forgy", init(Forgy::new())),
        ("MacQueen", init(MacQueen::new())),
        ("Kaufman", init(Kaufman::new())),
        ("FurthestFirst", init(FurthestFirst::new())),
        ("SubsetFurthestFirst", init(SubsetFurthestFirst::new())),
        ("GreedyTrials", init(GreedyTrials::new())),
        ("Lloyd", fit(Lloyd::new())),
        ("KMeans", fit(KMeans::new())),
        ("MiniBatch", fit(MiniBatch::new())),
        ("Genetic", fit(Genetic::new())),
        ("Exact1d", fit(Exact1d::new())),
        ("PenalizedK", find(PenalizedK::new())),
        ("GMeans", find(GMeans::new())),
        ("SdIterative", find(SdIterative::new())),
        ("SdRecursive", find(SdRecursive::new())),
        ("ByIndex", find(ByIndex::new(Silhouette::sampled(2000)))),
        ("GapStatistic", find(GapStatistic::new())),
    ]
}

fn mixed_gaussians<F: Float>(rows: usize, dims: usize, k: usize) -> kfind::Result<Array2<F>> {
    let blobs = Blobs::gaussians(k, dims).size(rows / k).spacing(7.0);
    let points = blobs.generate()?.points;
    // A prime stride deals the clusters out, as they are in real data.
    let order: Vec<usize> = (0..points.nrows())
        .map(|row| row * 7919 % points.nrows())
        .collect();
    Ok(points.select(Axis(0), &order).mapv(F::nearest))
}

fn times<F: Float>(filter: &str) -> Outcome {
    print!("\n{:<20}", format!("ms in {}", std::any::type_name::<F>()));
    let mut sets = Vec::new();
    for (rows, dims, k) in SHAPES {
        print!("{:>16}", format!("{rows}×{dims}, {k}"));
        sets.push((mixed_gaussians::<F>(rows, dims, k)?, k));
    }
    for (name, job) in jobs().iter().filter(|(name, _)| name.contains(filter)) {
        print!("\n{name:<20}");
        for (data, k) in &sets {
            match least_time(|| job(data, *k, None)) {
                Err(kfind::Error::ColumnMismatch { .. }) => print!("{:>16}", "-"),
                seconds => print!("{:>16.3}", 1e3 * seconds?),
            }
            std::io::stdout().flush()?;
        }
    }
    println!();
    Ok(())
}

/// The least seconds among as many calls as a tenth of a second allows.
fn least_time(call: impl Fn() -> kfind::Result<()>) -> kfind::Result<f64> {
    let (begun, mut least) = (Instant::now(), f64::MAX);
    while begun.elapsed().as_secs_f64() < 0.1 {
        let start = Instant::now();
        call()?;
        least = least.min(start.elapsed().as_secs_f64());
    }
    Ok(least)
}

/// Wide rows, many centres and many rows: each makes other steps long.
const HEAVY_SHAPES: [(usize, usize, usize); 3] =
    [(5000, 3072, 10), (200_000, 128, 2000), (4_000_000, 1, 16)];

fn silences(filter: &str, seconds: f64) -> Outcome {
    for (rows, dims, k) in HEAVY_SHAPES {
        println!("\nLongest silence in ms, on {rows} × {dims} with k = {k}");
        let data = mixed_gaussians::<f32>(rows, dims, k)?;
        for (name, job) in jobs().iter().filter(|(name, _)| name.contains(filter)) {
            let begun = Instant::now();
            let heard = Mutex::new((begun, Duration::ZERO));
            let note = || {
                let (last, longest) = &mut *heard.lock().expect("no observer panics");
                (*longest, *last) = (last.elapsed().max(*longest), Instant::now());
                *longest
            };
            let watcher = |_| {
                note();
                if begun.elapsed().as_secs_f64() < seconds {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            };
            match job(&data, k, Some(&watcher)) {
                Err(kfind::Error::ColumnMismatch { .. }) => continue,
                Err(kfind::Error::Cancelled) => {}
                outcome => outcome?,
            }
            println!("{name:<20}{:>6}", note().as_millis());
        }
    }
    Ok(())
}
