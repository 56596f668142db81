//! The main job on a 32-bit target. A failed assertion traps, which fails `run.mjs`.

use kfind::metrics::adjusted_rand;
use kfind::ndarray::{Array2, Axis};
use kfind::prelude::*;
use kfind::summary::Summary;
use kfind::synth::Blobs;

fn finds_every_cluster<F: Float>(k: usize, columns: usize) -> kfind::Result<()> {
    let blobs = Blobs::gaussians(k, columns).size(2000).spacing(14.0);
    let sample = blobs.generate()?;
    let rows = sample.points.mapv(F::nearest);

    let mut summary = Summary::new().capacity(4096);
    for chunk in rows.axis_chunks_iter(Axis(0), 3000) {
        summary.update(&chunk)?;
    }
    for model in [
        PenalizedK::new().estimate(&rows)?.into_clustering(),
        summary.estimate(&PenalizedK::new())?.into_clustering(),
        KMeans::new().fit(&rows, k)?,
    ] {
        assert_eq!(adjusted_rand(&model.predict(&rows)?, &sample.labels)?, 1.0);
    }
    Ok(())
}

/// The work of this call, in rows times columns times centres, nears the end of a 32-bit `usize`.
fn measures_many_distances() -> kfind::Result<()> {
    let centres = Array2::from_shape_fn((100, 128), |(centre, _)| centre as f32);
    let distances =
        Clustering::from_centroids(centres)?.distances(&Array2::zeros((75_000, 128)))?;
    assert!((distances[[74_999, 99]] - 99.0 * 128_f32.sqrt()).abs() < 1e-2);
    Ok(())
}

fn main() {
    finds_every_cluster::<f64>(7, 3).unwrap();
    finds_every_cluster::<f32>(12, 100).unwrap();
    measures_many_distances().unwrap();
}
