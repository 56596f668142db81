//! Times the metrics on the files that `metrics.py` writes, which runs this.
//!
//! Prints a line for each metric named: its name, its value and its best time in seconds.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Parser;
use kfind::ndarray::{Array1, Array2};
use kfind::{Float, metrics};
use ndarray_npy::{ReadableElement, read_npy};

/// The same as in `metrics.py`.
const SAMPLE_SIZE: usize = 5000;

#[derive(Parser)]
struct Args {
    /// Holds data.npy, labels.npy and other_labels.npy.
    folder: Option<PathBuf>,
    metrics: Vec<String>,
    /// The data is `f32`.
    #[arg(long)]
    single: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<(), Box<dyn Error>> {
    let args = Args::parse();
    match args.folder {
        Some(folder) if args.single => time_all::<f32>(&folder, &args.metrics),
        Some(folder) => time_all::<f64>(&folder, &args.metrics),
        None => {
            println!("Run `python benches/metrics.py`, which makes the data for this benchmark.");
            Ok(())
        }
    }
}

fn time_all<F: Float + ReadableElement>(
    folder: &Path,
    names: &[String],
) -> Result<(), Box<dyn Error>> {
    let read_labels = |name: &str| {
        let labels: Result<Array1<u64>, _> = read_npy(folder.join(name));
        labels.map(|labels| labels.mapv(|label| label as usize).to_vec())
    };
    let data: Array2<F> = read_npy(folder.join("data.npy"))?;
    let (labels, others) = (read_labels("labels.npy")?, read_labels("other_labels.npy")?);

    for name in names {
        let metric: &dyn Fn() -> kfind::Result<f64> = match name.as_str() {
            "silhouette" => &|| metrics::silhouette(&data, &labels),
            "sampled_silhouette" => &|| metrics::sampled_silhouette(&data, &labels, SAMPLE_SIZE, 0),
            "calinski_harabasz" => &|| metrics::calinski_harabasz(&data, &labels),
            "davies_bouldin" => &|| metrics::davies_bouldin(&data, &labels),
            "adjusted_rand" => &|| metrics::adjusted_rand(&labels, &others),
            _ => return Err(format!("there is no metric named {name}").into()),
        };
        println!("{name} {} {}", metric()?, best_time(metric)?.as_secs_f64());
    }
    Ok(())
}

/// The best of at least two runs, and of as many as fit in a fifth of a second.
fn best_time(job: &dyn Fn() -> kfind::Result<f64>) -> kfind::Result<Duration> {
    let mut times = Vec::new();
    while times.len() < 2 || times.iter().sum::<Duration>() < Duration::from_millis(200) {
        let start = Instant::now();
        std::hint::black_box(job()?);
        times.push(start.elapsed());
    }
    Ok(times.into_iter().min().unwrap_or_default())
}
