//! How often the default `KMeans` finds every true cluster, on one labelled `.npy` set.
//!
//! `benches/fit_quality.py` runs this beside scikit-learn. Prints the runs that found them all,
//! and the mean seconds of a run.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use kfind::metrics::centroid_index;
use kfind::ndarray::Array2;
use kfind::prelude::*;
use ndarray_npy::read_npy;

#[derive(Parser)]
struct Job {
    #[arg(requires = "truth")]
    data: Option<PathBuf>,
    /// The mean of each true cluster.
    truth: Option<PathBuf>,
    #[arg(long, default_value_t = 0)]
    first_seed: u64,
    #[arg(long, default_value_t = 20)]
    runs: u32,
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<(), Box<dyn Error>> {
    let job = Job::parse();
    let (Some(data), Some(truth)) = (job.data, job.truth) else {
        println!("Run benches/fit_quality.py, which calls this.");
        return Ok(());
    };
    let (data, truth): (Array2<f64>, Array2<f64>) = (read_npy(data)?, read_npy(truth)?);
    let (mut complete, mut seconds) = (0, 0.0);
    for seed in (job.first_seed..).take(job.runs as usize) {
        let started = Instant::now();
        let model = KMeans::new().seed(seed).fit(&data, truth.nrows())?;
        seconds += started.elapsed().as_secs_f64();
        complete += u32::from(centroid_index(&truth, &model.centroids())? == 0);
    }
    println!("{complete}\t{:.6}", seconds / f64::from(job.runs));
    Ok(())
}
