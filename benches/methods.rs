//! Measures the figures of `docs/methods.md`: `cargo bench --bench methods -- --help`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{Parser, Subcommand};
use kfind::ndarray::Array2;
use kfind::prelude::*;
use ndarray_npy::read_npy;

type Outcome = Result<(), Box<dyn Error>>;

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
}

fn main() -> Outcome {
    match Options::parse().task {
        Some(Task::Optima { dir, seeds }) => optima(&dir, seeds),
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

#[rustfmt::skip]
const REFERENCES: [Reference; 5] = [
    proved("other_iris", &[152.34795, 78.85144, 57.22847, 46.44618, 39.03999, 34.29823, 29.98894, 27.78609, 25.83405]),
    proved("optima/ruspini", &[89337.832, 51063.475, 12881.051, 10126.720, 8575.407, 7126.199, 6149.639, 5181.652, 4446.282]),
    proved("optima/german", &[121425.8, 77008.64, 49600.59, 38716.02, 30535.39, 24432.57, 21483.02, 18550.44, 16307.96]),
    Reference {
        file: "optima/tsplib1060",
        ks: &[2, 10, 20, 30, 50, 100],
        best: &[9.831950e9, 1.754840e9, 7.917946e8, 4.812516e8, 2.555095e8, 9.631786e7],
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
            for seed in 0..seeds {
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
