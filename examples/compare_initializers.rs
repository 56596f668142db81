//! How much the start matters to Lloyd's algorithm: `cargo run --example compare_initializers`.

use std::time::Instant;

use kfind::Result;
use kfind::metrics::centroid_index;
use kfind::prelude::*;
use kfind::synth::{Blobs, Sample};

const K: usize = 20;
const RUNS: u64 = 30;

/// Prints the means over all runs, and returns the mean inertia.
fn row<C: Clusterer<f64>>(name: &str, sets: &[Sample], seeded: impl Fn(u64) -> C) -> Result<f64> {
    let mut sums = [0.0; 4];
    for (seed, truth) in (0..).zip(sets) {
        let start = Instant::now();
        let model = seeded(seed).fit(&truth.points, K)?;
        sums[3] += 1e3 * start.elapsed().as_secs_f64();
        sums[0] += model.inertia();
        sums[1] += centroid_index(&model.centroids(), &truth.centroids)? as f64;
        sums[2] += model.iterations() as f64;
    }
    let [inertia, missed, iterations, ms] = sums.map(|sum| sum / RUNS as f64);
    println!("{name:<22}{inertia:>9.0}{missed:>9.1}{iterations:>12.1}{ms:>8.2}");
    Ok(inertia)
}

fn lloyd<I: Clone>(init: I) -> impl Fn(u64) -> Lloyd<I> {
    move |seed| Lloyd::new().init(init.clone()).seed(seed)
}

fn main() -> Result<()> {
    let blobs = |seed| Blobs::gaussians(K, 4).spacing(8.0).seed(seed).generate();
    let sets: Vec<Sample> = (9001..9001 + RUNS).map(blobs).collect::<Result<_>>()?;

    println!("Means over {RUNS} sets of {K} Gaussians");
    println!("Lloyd from                  SSE   missed  iterations      ms");
    let blind = [
        row("RandomPartition", &sets, lloyd(RandomPartition::new()))?,
        row("Forgy", &sets, lloyd(Forgy::new()))?,
        row("MacQueen", &sets, lloyd(MacQueen::new()))?,
    ];
    let careful = [
        row("Kaufman", &sets, lloyd(Kaufman::new()))?,
        row("FurthestFirst", &sets, lloyd(FurthestFirst::new()))?,
        row(
            "SubsetFurthestFirst",
            &sets,
            lloyd(SubsetFurthestFirst::new()),
        )?,
        row("GreedyTrials", &sets, lloyd(GreedyTrials::new()))?,
        row("KMeansPlusPlus", &sets, lloyd(KMeansPlusPlus::new()))?,
    ];
    println!("KMeans from");
    let mended = row("Forgy", &sets, |seed| {
        KMeans::new().init(Forgy::new()).seed(seed)
    })?;

    // Any careful start beats any blind one, and `KMeans` makes up for a blind one.
    assert!(
        careful
            .iter()
            .all(|careful| blind.iter().all(|blind| careful < blind))
    );
    assert!(careful.iter().all(|careful| mended < 1.001 * careful));
    Ok(())
}
