//! Times one public call on one `.npy` file. `benches/speed.py` runs this beside the peers.
//!
//! Prints the best seconds, the iterations, the inertia, k, and the peak bytes beyond the input.

use std::error::Error;
use std::fs;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use clap::{Parser, ValueEnum};
use kfind::ndarray::{Array1, Array2, Axis, s};
use kfind::prelude::*;
use ndarray_npy::{ReadableElement, read_npy};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Mode {
    /// 20 iterations from the start centres.
    Lloyd,
    /// The default `KMeans`.
    Fit,
    /// The default `MiniBatch`.
    Quick,
    /// `Exact1d`.
    Exact1d,
    /// The default `PenalizedK`, which is not told k.
    Estimate,
    /// `predict` on all rows, with the start centres as the model.
    Predict,
    /// `predict` on one row.
    PredictOne,
    /// The same label from ndarray's matrix-vector product, as a user would write it.
    Product,
    /// `KMeansPlusPlus` alone.
    Seed,
}

#[derive(Parser)]
struct Job {
    #[arg(requires_all = ["data", "start"])]
    mode: Option<Mode>,
    /// The rows, in C or Fortran order.
    data: Option<PathBuf>,
    /// Start centres, which also give k.
    start: Option<PathBuf>,
    /// One weight a row.
    #[arg(long)]
    weights: Option<PathBuf>,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<(), Box<dyn Error>> {
    let job = Job::parse();
    let (Some(mode), Some(data), Some(start)) = (job.mode, &job.data, &job.start) else {
        println!("Run benches/speed.py, which makes the workloads and calls this.");
        return Ok(());
    };
    match read_npy(start) {
        Ok(start) => measure::<f32>(&job, mode, &read_npy(data)?, start),
        Err(_) => measure::<f64>(&job, mode, &read_npy(data)?, read_npy(start)?),
    }
}

fn measure<F: Float + ReadableElement>(
    job: &Job,
    mode: Mode,
    data: &Array2<F>,
    start: Array2<F>,
) -> Result<(), Box<dyn Error>> {
    let weights: Option<Array1<F>> = job.weights.as_ref().map(read_npy).transpose()?;
    let k = start.nrows();
    let lloyd = Lloyd::new().init(Given::new(start.clone())).tolerance(0.0);
    let model = lloyd.clone().max_iter(0).fit(&start, k)?;
    let half_norms = start.map_axis(Axis(1), |centre| centre.dot(&centre) * F::nearest(0.5));
    let fit = |clusterer: &dyn Clusterer<F>| {
        let model = match &weights {
            Some(weights) => clusterer.fit_weighted(data, weights, k),
            None => clusterer.fit(data, k),
        }?;
        Ok((model.iterations(), model.inertia(), model.k()))
    };
    let call = || -> kfind::Result<(usize, f64, usize)> {
        match mode {
            Mode::Lloyd => fit(&lloyd.clone().max_iter(20)),
            Mode::Fit => fit(&KMeans::new().seed(job.seed)),
            Mode::Quick => fit(&MiniBatch::new().seed(job.seed)),
            Mode::Exact1d => fit(&Exact1d::new()),
            Mode::Estimate => {
                let found = PenalizedK::new().seed(job.seed).estimate(data)?;
                let model = found.clustering();
                Ok((model.iterations(), model.inertia(), model.k()))
            }
            Mode::Predict => model.predict(data).map(|_| (0, f64::NAN, k)),
            Mode::PredictOne => model
                .predict(&data.slice(s![..1, ..]))
                .map(|_| (0, f64::NAN, k)),
            Mode::Product => {
                let scores = &half_norms - start.dot(&data.row(0));
                let lowest = (0..k).reduce(|a, b| if scores[b] < scores[a] { b } else { a });
                black_box(lowest);
                Ok((0, f64::NAN, k))
            }
            Mode::Seed => KMeansPlusPlus::new()
                .initialize(&Dataset::new(data)?, k, &mut kfind::Rng::new(0))
                .map(|_| (0, f64::NAN, k)),
        }
    };

    // Resets the peak to the present size.
    let resident = fs::write("/proc/self/clear_refs", "5")
        .ok()
        .and(peak_bytes());
    let (mut times, mut peak) = (Vec::new(), None);
    // The same rule as for the peers: best of three, once if slow, for 0.1 s if fast.
    let (iterations, inertia, k) = loop {
        let started = Instant::now();
        let result = call()?;
        times.push(started.elapsed().as_secs_f64());
        peak = peak.or_else(|| Some(peak_bytes()? - resident?));
        if times[0] > 3.0
            || times.len() >= 3 && (times.len() >= 1000 || times.iter().sum::<f64>() >= 0.1)
        {
            break result;
        }
    };
    let seconds = times.into_iter().fold(f64::INFINITY, f64::min);
    println!(
        "{seconds:.9}\t{iterations}\t{inertia:.9e}\t{k}\t{}",
        peak.unwrap_or(f64::NAN)
    );
    Ok(())
}

/// The most memory that this process has held, where Linux tells.
fn peak_bytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(1024.0 * line.split_whitespace().next()?.parse::<f64>().ok()?)
}
