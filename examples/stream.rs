//! Finds k in ten million rows that are never in memory together, and then labels them.
//!
//! Each of four threads summarises its own part, as the workers of a distributed engine would.

use std::thread;

use kfind::ndarray::Array2;
use kfind::prelude::*;
use kfind::synth::Blobs;

const CLUSTERS: usize = 25;
const PARTS: u64 = 4;
const CHUNKS: u64 = 100;

/// Stands for a reader of one large file: chunks of 25,000 rows, the same on every pass.
fn read(part: u64) -> impl Iterator<Item = kfind::Result<Array2<f64>>> {
    let blobs = Blobs::gaussians(CLUSTERS, 8);
    (0..CHUNKS).map(move |chunk| {
        let centres = blobs.clone().size(1).generate()?.centroids;
        let rows = blobs.clone().centroids(centres).size(1000);
        Ok(rows.seed(part * CHUNKS + chunk).generate()?.points)
    })
}

fn summarise(part: u64) -> kfind::Result<Summary<f64>> {
    let mut summary = Summary::new();
    for chunk in read(part) {
        summary.update(&chunk?)?;
    }
    Ok(summary)
}

fn main() -> kfind::Result<()> {
    let workers: Vec<_> = (0..PARTS)
        .map(|part| thread::spawn(move || summarise(part)))
        .collect();
    let mut summary = Summary::new();
    for worker in workers {
        summary.merge(&worker.join().expect("a worker panicked")?)?;
    }

    let found = summary.estimate(&PenalizedK::new())?;
    println!("{found}");
    assert_eq!(found.k(), CLUSTERS);

    let mut sizes = [0_u64; CLUSTERS];
    for chunk in (0..PARTS).flat_map(read) {
        for label in found.clustering().predict(&chunk?)? {
            sizes[label] += 1;
        }
    }
    println!("The second pass counts {sizes:?} rows.");
    assert!(sizes.iter().all(|size| size.abs_diff(400_000) < 100));
    Ok(())
}
