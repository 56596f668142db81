//! The figures of `docs/streaming.md`. `summary.py` runs this for its comparisons.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::{Args, Parser, Subcommand};
use kfind::metrics::centroid_index;
use kfind::ndarray::{Array1, Array2, Axis};
use kfind::synth::Blobs;
use kfind::{Rng, prelude::*};
use ndarray_npy::{ReadableElement, read_npy};
use rand::RngExt;
use rand_distr::StandardNormal;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Options {
    #[command(subcommand)]
    job: Option<Job>,
    /// Cargo passes this.
    #[arg(long, hide = true, global = true)]
    bench: bool,
}

#[derive(Subcommand)]
enum Job {
    /// Streams Gaussian clusters that are never held whole, finds k, and reports time and memory.
    Stream(Stream),
    /// Prints the k of FOLDER/data.npy in memory, and then for each capacity from a summary of its
    /// rows as they come and as sorted by FOLDER/labels.npy.
    Score {
        folder: PathBuf,
        capacities: Vec<usize>,
    },
    /// Prints the seconds that it takes to summarise FILE and fit k centres, and their inertia.
    Fit {
        file: PathBuf,
        k: usize,
        chunk: usize,
        /// The data is `f32`.
        #[arg(long)]
        single: bool,
    },
}

#[derive(Args)]
struct Stream {
    #[arg(long, default_value_t = 100_000_000)]
    rows: usize,
    #[arg(long, default_value_t = 8)]
    columns: usize,
    #[arg(long, default_value_t = 25)]
    k: usize,
    /// The rows in a chunk.
    #[arg(long, default_value_t = 65_536)]
    chunk: usize,
    /// Cuts the stream into this many parts, each with a summary of its own, and merges those.
    #[arg(long, default_value_t = 1)]
    parts: usize,
    /// One cluster after another.
    #[arg(long)]
    sorted: bool,
    /// The last cluster has this share of the rows, and not an even one.
    #[arg(long)]
    rare: Option<f64>,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> Result {
    match Options::parse().job {
        Some(Job::Stream(stream)) => stream.run()?,
        Some(Job::Score { folder, capacities }) => score(&folder, &capacities)?,
        Some(Job::Fit {
            file,
            k,
            chunk,
            single: true,
        }) => fit::<f32>(&file, k, chunk)?,
        Some(Job::Fit { file, k, chunk, .. }) => fit::<f64>(&file, k, chunk)?,
        None => println!("Name a job, such as `stream`, or see --help."),
    }
    Ok(())
}

impl Stream {
    fn run(&self) -> Result {
        let blobs = Blobs::gaussians(self.k, self.columns)
            .size(1)
            .seed(self.seed);
        let centres = blobs.generate()?.centroids;
        let (mut rng, mut summary) = (Rng::new(self.seed), Summary::new());
        let mut summarising = Duration::ZERO;
        let part_rows = self.rows.div_ceil(self.parts);
        for first in (0..self.rows).step_by(part_rows) {
            let (mut part, end) = (Summary::new(), self.rows.min(first + part_rows));
            for start in (first..end).step_by(self.chunk) {
                let mut chunk = Array2::zeros((self.chunk.min(end - start), self.columns));
                for (row, mut values) in (start..).zip(chunk.rows_mut()) {
                    let centre = centres.row(self.cluster_of(row, &mut rng));
                    for (value, mean) in values.iter_mut().zip(centre) {
                        *value = mean + rng.sample::<f64, _>(StandardNormal);
                    }
                }
                summarising += timed(|| part.update(&chunk))?.1;
            }
            summarising += timed(|| summary.merge(&part))?.1;
        }

        let (found, searching) = timed(|| summary.estimate(&PenalizedK::new()))?;
        let missed = centroid_index(&centres, &found.clustering().centroids())?;
        println!(
            "k = {}, {missed} clusters missed; {summarising:.2?} to summarise, {searching:.2?} to search; peak {}",
            found.k(),
            peak_memory().unwrap_or("unknown".into())
        );
        if found.k() != self.k || missed > 0 {
            return Err("the answer is wrong".into());
        }
        Ok(())
    }

    fn cluster_of(&self, row: usize, rng: &mut Rng) -> usize {
        let place = if self.sorted {
            row as f64 / self.rows as f64
        } else {
            rng.uniform()
        };
        let others = self.k as f64 - 1.0;
        let share = (1.0 - self.rare.unwrap_or(1.0 / self.k as f64)) / others;
        (place / share).min(others) as usize
    }
}

fn score(folder: &Path, capacities: &[usize]) -> Result {
    let data: Array2<f64> = read_npy(folder.join("data.npy"))?;
    let labels: Array1<i64> = read_npy(folder.join("labels.npy"))?;
    let shuffled: Vec<usize> = (0..labels.len()).collect();
    let mut sorted = shuffled.clone();
    sorted.sort_by_key(|&row| labels[row]);

    println!("{}", PenalizedK::new().estimate(&data)?.k());
    for &capacity in capacities {
        for order in [&shuffled, &sorted] {
            let mut summary = Summary::new().capacity(capacity);
            for rows in order.chunks(8192) {
                summary.update(&data.select(Axis(0), rows))?;
            }
            println!("{}", summary.estimate(&PenalizedK::new())?.k());
        }
    }
    Ok(())
}

fn fit<F: Float + ReadableElement>(file: &Path, k: usize, chunk: usize) -> Result {
    let data: Array2<F> = read_npy(file)?;
    let (model, time) = timed(|| {
        let mut summary = Summary::new();
        for chunk in data.axis_chunks_iter(Axis(0), chunk) {
            summary.update(&chunk)?;
        }
        summary.fit(&KMeans::new(), k)
    })?;
    let in_memory = KMeans::new().fit(&data, k)?.inertia();
    println!("{} {} {in_memory}", time.as_secs_f64(), model.score(&data)?);
    Ok(())
}

fn timed<T>(job: impl FnOnce() -> kfind::Result<T>) -> Result<(T, Duration)> {
    let start = Instant::now();
    Ok((job()?, start.elapsed()))
}

/// The most memory that this process has held, where Linux tells.
fn peak_memory() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(peak.trim().into())
}
