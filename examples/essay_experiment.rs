//! The three experiments of the essay "k-Means Clustering & Finding k", run on every estimator:
//! `cargo run --example essay_experiment`.

use std::f64::consts::TAU;

use kfind::metrics::Silhouette;
use kfind::ndarray::{Array1, Array2, Axis};
use kfind::prelude::*;
use kfind::{Result, Rng};

const TRIALS: usize = 100;

#[derive(Clone, Copy)]
enum Experiment {
    /// Means from 0 to 100, and standard deviations from 0 to 5.
    Varying,
    /// Means from 0 to 100, and a standard deviation of 2.
    Fixed,
    /// Means 12 apart, and a standard deviation of 2.
    Spaced,
}

impl Experiment {
    /// From 5 to 12 Gaussian samples of 50 to 100 values each, as one column, and their number.
    fn draw(self, rng: &mut Rng) -> (Array2<f64>, usize) {
        let (k, first_mean) = (5 + rng.index(8), 100.0 * rng.uniform());
        let mut values = Vec::new();
        for sample in 0..k {
            let (mean, sd) = match self {
                Self::Varying => (100.0 * rng.uniform(), 5.0 * rng.uniform()),
                Self::Fixed => (100.0 * rng.uniform(), 2.0),
                Self::Spaced => (first_mean + 12.0 * sample as f64, 2.0),
            };
            values.extend((0..50 + rng.index(51)).map(|_| mean + sd * box_muller(rng)));
        }
        (Array1::from(values).insert_axis(Axis(1)), k)
    }
}

fn box_muller(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.uniform()).ln()).sqrt() * (TAU * rng.uniform()).cos()
}

/// Prints one row of the table, and returns the share of right answers in each experiment.
fn row(name: &str, estimator: impl KEstimator<f64>) -> Result<Vec<f64>> {
    print!("{name:<30}");
    let mut hit_rates = Vec::new();
    for experiment in [Experiment::Varying, Experiment::Fixed, Experiment::Spaced] {
        let (mut rng, mut errors) = (Rng::new(9001), Vec::new());
        for _ in 0..TRIALS {
            let (data, k) = experiment.draw(&mut rng);
            let found = estimator.estimate(&data)?.k();
            errors.extend((found != k).then(|| found.abs_diff(k) as f64 / k as f64));
        }
        let hit_rate = 1.0 - errors.len() as f64 / TRIALS as f64;
        let error = Array1::from(errors).mean().unwrap_or(0.0);
        print!("{:>9.0}% ({:>3.0}%)", 100.0 * hit_rate, 100.0 * error);
        hit_rates.push(hit_rate);
    }
    println!();
    Ok(hit_rates)
}

fn main() -> Result<()> {
    println!("Right k in {TRIALS} trials (mean error when wrong)");
    // The essay does not say which of the first two experiments its first figures are from.
    for [name, varying, fixed, spaced] in [
        ["", "varying sd", "fixed sd", "spaced means"],
        ["the essay, iterative", "10% ( 45%)", "<-", "9% ( 71%)"],
        ["the essay, recursive", "16% ( 19%)", "<-", "26% ( 17%)"],
    ] {
        println!("{name:<30}{varying:>17}{fixed:>17}{spaced:>17}");
    }
    let published = [
        row("SdIterative::as_published", SdIterative::as_published())?,
        row("SdRecursive::as_published", SdRecursive::as_published())?,
    ];
    let mended = [
        row("SdIterative::new", SdIterative::new())?,
        row("SdRecursive::new", SdRecursive::new())?,
        row("PenalizedK::new", PenalizedK::new())?,
    ];
    for penalty in [
        Penalty::Additive,
        Penalty::Multiplicative,
        Penalty::Combined,
    ] {
        row(
            &format!("Penalty::{penalty:?}"),
            PenalizedK::new().penalty(penalty),
        )?;
    }
    row("GMeans::as_published", GMeans::as_published())?;
    row("GMeans::new", GMeans::new())?;
    row(
        "ByIndex, silhouette",
        ByIndex::new(Silhouette::exact()).k_range(2..=15),
    )?;
    row("GapStatistic", GapStatistic::new().k_range(1..=15))?;
    println!("\nRandom means often overlap, and then no method can tell the samples apart.");

    assert!(published.iter().flatten().all(|&rate| rate < 0.3));
    assert!(mended.iter().all(|rates| rates[2] >= 0.9));
    Ok(())
}
