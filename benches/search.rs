//! What finding k costs as the data gets harder: `cargo bench --bench search`.

use std::time::Instant;

use kfind::ndarray::{Array2, Axis};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Result, Rng};

const SEED: u64 = 9003;

fn blobs<F: Float>(rows: usize, columns: usize, k: usize, cast: fn(f64) -> F) -> Result<Array2<F>> {
    let blobs = Blobs::gaussians(k, columns).size(rows / k).seed(SEED);
    Ok(blobs.generate()?.points.mapv(cast))
}

/// Prints the least of three times, and returns it.
fn time(what: &str, find_k: impl Fn() -> Result<usize>) -> Result<f64> {
    let (mut least, mut k) = (f64::INFINITY, 0);
    for _ in 0..3 {
        let start = Instant::now();
        k = find_k()?;
        least = least.min(start.elapsed().as_secs_f64());
    }
    println!("{what:<36}{:>9.1} ms   k = {k}", 1e3 * least);
    Ok(least)
}

fn search<F: Float>(what: &str, rows: &Array2<F>) -> Result<f64> {
    time(what, || Ok(PenalizedK::new().estimate(rows)?.k()))
}

fn run<F: Float>(cast: fn(f64) -> F) -> Result<()> {
    println!("{}", std::any::type_name::<F>());
    search("300 × 4", &blobs(300, 4, 3, cast)?)?;
    search("1M × 16", &blobs(1_000_000, 16, 20, cast)?)?;

    let (mut rows, mut rng) = (blobs(60_000, 16, 20, cast)?, Rng::new(SEED));
    let clean = search("60k × 16", &rows)?;
    for mut row in rows.axis_iter_mut(Axis(0)).step_by(50) {
        row.mapv_inplace(|_| cast(2e3 * (rng.uniform() - 0.5)));
    }
    let dirty = search("the same with 2% far outliers", &rows)?;
    println!("  ratio {:.1}", dirty / clean);

    let hundred = search("100k × 16", &blobs(100_000, 16, 100, cast)?)?;
    let thousand = search(
        "the same with 1,000 clusters",
        &blobs(100_000, 16, 1000, cast)?,
    )?;
    println!("  ratio {:.1}", thousand / hundred);

    let wide = blobs(20_000, 768, 100, cast)?;
    let found = search("20k × 768", &wide)?;
    let fit = time("one KMeans fit of that", || {
        Ok(KMeans::new().fit(&wide, 100)?.k())
    })?;
    println!("  ratio {:.1}", found / fit);

    let rows = blobs(10_000, 4, 5, cast)?;
    let above = PenalizedK::new().k_range(20_000..);
    time("10k × 4, a range above the rows", || {
        Ok(above.estimate(&rows)?.k())
    })?;
    Ok(())
}

fn main() -> Result<()> {
    run(|value| value as f32)?;
    run(|value| value)
}
