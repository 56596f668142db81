//! Times one fit on one `.npy` file of `f64`. `benches/balanced.py` runs this beside the peers.
//!
//! Prints the seconds, and saves `labels.npy` beside the data. Given queries, it also saves their
//! nearest clusters as `probes.npy`.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use kfind::ndarray::{Array2, aview1};
use kfind::prelude::*;
use ndarray_npy::{read_npy, write_npy};

#[derive(Parser)]
struct Job {
    #[arg(requires = "k")]
    data: Option<PathBuf>,
    k: Option<usize>,
    /// The fewest and the most rows in a cluster. Without them, this runs `KMeans`.
    #[arg(long, num_args = 2)]
    sizes: Vec<usize>,
    #[arg(long)]
    queries: Option<PathBuf>,
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<(), Box<dyn Error>> {
    let job = Job::parse();
    let (Some(path), Some(k)) = (&job.data, job.k) else {
        println!("Run benches/balanced.py, which makes the cases and calls this.");
        return Ok(());
    };
    let data: Array2<f64> = read_npy(path)?;
    let start = Instant::now();
    let model = match job.sizes[..] {
        [least, most] => Balanced::new().sizes(least..=most).fit(&data, k)?,
        _ => KMeans::new().fit(&data, k)?,
    };
    println!("{}", start.elapsed().as_secs_f64());

    let labels = aview1(model.labels()).mapv(|label| label as i64);
    write_npy(path.with_file_name("labels.npy"), &labels)?;
    if let Some(queries) = &job.queries {
        let queries: Array2<f64> = read_npy(queries)?;
        let probes = model.nearest(&queries, k)?.mapv(|cluster| cluster as i64);
        write_npy(path.with_file_name("probes.npy"), &probes)?;
    }
    Ok(())
}
