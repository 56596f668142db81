//! The directions in which points spread most, by power iteration.

use ndarray::{Array1, Array2, ArrayRef2, ArrayView2, Axis, aview_mut1, aview1};

use super::columns::means;
use super::points::Points;
use super::rng::{DEFAULT_SEED, Rng};
use super::statistics::stratified_indices;
use crate::kernel::blocks;

/// Applies `multiply` to row-major `axes` of `dim` values until they settle, at most `steps` times.
/// They come back orthonormal, except that those for which no direction is left are zero.
pub(crate) fn power_iteration(
    mut axes: Vec<f64>,
    dim: usize,
    steps: usize,
    mut multiply: impl FnMut(&[f64]) -> Vec<f64>,
) -> Vec<f64> {
    orthonormalize(&mut axes, dim);
    for _ in 0..steps {
        let mut next = multiply(&axes);
        orthonormalize(&mut next, dim);
        let mean_cosine = aview1(&next).dot(&aview1(&axes)) * dim as f64 / axes.len() as f64;
        axes = next;
        if mean_cosine > 1.0 - 1e-6 {
            break;
        }
    }
    axes
}

/// Scales `vector` to length 1, and returns its former length. A zero vector stays as it is.
pub(crate) fn normalize(vector: &mut [f64]) -> f64 {
    // Squares are taken in the vector's own unit, in which they cannot underflow.
    let unit = (vector.iter()).fold(f64::MIN_POSITIVE, |unit, value| value.abs().max(unit));
    let mut vector = aview_mut1(vector);
    vector *= unit.recip();
    let length = vector.dot(&vector).sqrt();
    vector *= length.max(f64::MIN_POSITIVE).recip();
    length * unit
}

/// Gram–Schmidt, twice over. An axis that shrinks again the second time was rounding noise.
fn orthonormalize(axes: &mut [f64], dim: usize) {
    normalize(&mut axes[..dim]);
    for start in (dim..axes.len()).step_by(dim) {
        let (earlier, axis) = axes[..start + dim].split_at_mut(start);
        let [_, kept] = [(); 2].map(|()| {
            for earlier in earlier.chunks_exact(dim).map(aview1) {
                let overlap = earlier.dot(&aview1(axis));
                aview_mut1(axis).scaled_add(-overlap, &earlier);
            }
            normalize(axis)
        });
        if kept < 0.5 {
            axis.fill(0.0);
        }
    }
}

/// The directions in which points spread most, and the point that they pass through.
#[derive(Clone, Debug)]
pub(crate) struct PrincipalAxes {
    pub mean: Array1<f64>,
    /// Orthogonal unit rows, the widest first. Those beyond the rank of the points may be zero.
    pub axes: Array2<f64>,
}

impl PrincipalAxes {
    /// The first `count` axes of a sample of `points`.
    ///
    /// Axes of nearly equal spread stay mixed, and serve as well that way.
    pub(crate) fn of(points: &Points<'_>, count: usize) -> Self {
        Self::roughly(points, count, 30)
    }

    /// The same after only a few `steps`, which find the space that the axes span.
    pub(crate) fn roughly(points: &Points<'_>, count: usize, steps: usize) -> Self {
        const SAMPLE: usize = 2048;

        let (rows, dim) = (stratified_indices(points.len(), SAMPLE), points.dim());
        let mean = Array1::from(means(points));
        let roots = Array1::from_iter(rows.iter().map(|&row| points.weight(row).sqrt()));
        let sample = (points.centres_at(&rows) - &mean) * roots.insert_axis(Axis(1));
        let reach = sample.fold(f64::MIN_POSITIVE, |reach, value| reach.max(value.abs()));
        // Directions need few digits, and products in `f32` take half the time.
        let sample = sample.mapv(|value| (value / reach) as f32);

        let mut rng = Rng::new(DEFAULT_SEED);
        let start = Vec::from_iter((0..count * dim).map(|_| rng.uniform() - 0.5));
        let axes = power_iteration(start, dim, steps, |axes| {
            drop(points.report_work(blocks::work(rows.len(), dim, 2 * count)));
            let axes = ArrayView2::from_shape((count, dim), axes).expect("the shape is kept");
            let along = axes.mapv(|value| value as f32).dot(&sample.t());
            along.dot(&sample).into_iter().map(f64::from).collect()
        });
        let axes = Array2::from_shape_vec((count, dim), axes).expect("the shape is kept");
        Self { mean, axes }
    }

    /// The coordinates of `points` along the axes.
    pub(crate) fn project(&self, points: &ArrayRef2<f64>) -> Array2<f64> {
        (&points.view() - &self.mean).dot(&self.axes.t())
    }
}
