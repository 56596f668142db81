//! Ten ideal clusters, and the k that each penalty finds: `cargo run --example ten_clusters`.
//!
//! With `--features plot` it also writes three pictures to the current folder.

use std::error::Error;

use kfind::ideal::IdealClusters;
use kfind::prelude::*;
use kfind::synth::Blobs;

const CLUSTERS: usize = 10;
const RADIUS: f64 = 1.0;
const SPACING: f64 = 3.0;
const LAST_K: usize = 15;

fn main() -> Result<(), Box<dyn Error>> {
    let discs = Blobs::balls(CLUSTERS, 2).spread(RADIUS).spacing(SPACING);
    let data = discs.generate()?.points;
    let ideal = IdealClusters::new(CLUSTERS, 2, RADIUS, SPACING)?.with_points(data.nrows());
    let (lambda, bounds) = (ideal.lambda(), ideal.lambda_bounds());
    println!(
        "{} points in {CLUSTERS} discs of radius {RADIUS}, with centres at least {SPACING} apart.",
        data.nrows()
    );
    println!(
        "Any λ from {:.0} to {:.0} suits such discs, and the table uses {lambda:.0}.\n",
        bounds.start, bounds.end
    );

    let published = |penalty| {
        let estimator = PenalizedK::new().penalty(penalty).k_range(1..=LAST_K);
        estimator.estimate(&data)
    };
    let additive = published(Penalty::Additive)?;
    let multiplicative = published(Penalty::Multiplicative)?;
    let combined = published(Penalty::Combined)?;
    let adaptive = PenalizedK::new().estimate(&data)?;

    println!("  k       E_k   E_k + λk    k·E_k   estimated k");
    for point in combined.curve() {
        let (k, error) = (point.k, point.inertia);
        let (sum, product) = (error + lambda * k as f64, k as f64 * error);
        let estimated = point.estimated_k.map_or("-".into(), |k| k.to_string());
        println!("{k:>3}{error:>10.0}{sum:>11.0}{product:>9.0}{estimated:>14}");
    }
    println!("The estimated k has the least E_k + λk when λ comes from the centres of that row.\n");

    let mut candidates = additive.candidates().to_vec();
    candidates.sort_unstable();
    println!("Additive candidates:   {candidates:?}");
    println!("Multiplicative answer: k = {}", multiplicative.k());
    println!("Combined answer:       k = {}", combined.k());
    println!("\nThe default rule, given no range:\n{adaptive}");

    assert!(candidates.contains(&CLUSTERS));
    assert_eq!(
        [multiplicative.k(), combined.k(), adaptive.k()],
        [CLUSTERS; 3]
    );

    #[cfg(feature = "plot")]
    {
        let plot = kfind::plot::Plot::new();
        for (name, picture) in [
            ("evidence.svg", plot.evidence(&combined)?),
            ("estimated_k.svg", plot.estimated_k(&combined)?),
            ("clusters.svg", plot.clusters(combined.clustering(), &data)?),
        ] {
            let name = format!("ten_clusters_{name}");
            std::fs::write(&name, picture)?;
            println!("Wrote {name}");
        }
    }
    Ok(())
}
