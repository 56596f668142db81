//! Many clusters, for the tests of ranges.

use kfind::ndarray::Array2;
use kfind::synth::Blobs;

/// `k` Gaussians of `size` rows each, `spacing` standard deviations apart on a square grid.
pub fn grid(k: usize, size: usize, spacing: f64) -> Array2<f64> {
    let width = (k as f64).sqrt().ceil() as usize;
    let centres = Array2::from_shape_fn((k, 2), |(cluster, column)| {
        spacing * [cluster % width, cluster / width][column] as f64
    });
    let blobs = Blobs::gaussians(k, 2).size(size).centroids(centres);
    blobs.generate().unwrap().points
}
