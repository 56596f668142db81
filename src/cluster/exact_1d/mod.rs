//! The optimal clustering of one column.

mod penalized;
mod search;

use ndarray::{Array1, Axis};

use super::{Clusterer, Clustering};
use crate::data::{Dataset, Float, Points, Progress};
use crate::error::{Error, Result, ensure_memory};
use crate::lloyd::{Solver, Stop};
use penalized::Point;

/// The clustering of one column that has the least possible inertia. Centres ascend.
///
/// Optimal clusters on a line are runs of the sorted values. Dynamic programming finds the best
/// runs when each costs a fixed price, and a search finds the price that gives k of them
/// (Grønlund et al., "Fast exact k-means, k-medians and Bregman divergence clustering in 1D",
/// 2017). Each price takes O(n log n) time whatever k is, and a few prices are enough as a rule.
/// Memory is O(n).
///
/// Data with more than one column is refused with [`Error::ColumnMismatch`].
///
/// ```
/// use kfind::{ndarray::array, prelude::*};
///
/// let model = Exact1d::new().fit(&array![[11.0], [0.0], [30.0], [1.0], [10.0]], 3)?;
/// assert_eq!(model.centroids(), array![[0.5], [10.5], [30.0]]);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exact1d;

impl Exact1d {
    /// It has no options.
    pub fn new() -> Self {
        Self
    }

    /// Does nothing, since nothing here is random. Every clusterer has this setter.
    #[must_use]
    pub fn seed(self, _seed: u64) -> Self {
        self
    }
}

impl<F: Float> Clusterer<F> for Exact1d {
    fn cluster(&self, data: &Dataset<'_, F>, k: usize) -> Result<Clustering<F>> {
        if data.ncols() != 1 {
            return Err(Error::ColumnMismatch {
                expected: 1,
                found: data.ncols(),
            });
        }
        let points: &Points<'_> = data.points();
        points.check_k(k)?;
        ensure_memory::<[f64; 5]>(points.len())?;
        let mut iteration = 0;
        let means = search::optimal_means(&sorted_line(data), k, &mut || {
            iteration += 1;
            points.report(Progress::Iteration { k, iteration })
        })?;

        // The optimum is a fixed point. The driver rounds it to the data's type and labels the rows.
        let mut solver = Solver::for_passes(points, 2);
        let fit = solver.run(
            Array1::from(means).insert_axis(Axis(1)),
            Stop::new(10, 1e-12),
        )?;
        Ok(Clustering::from_fit(solver, fit))
    }
}

/// The distinct values in ascending order, each with its total weight.
fn sorted_line<F: Float>(data: &Dataset<'_, F>) -> Vec<Point> {
    let point = |(row, &value): (usize, &F)| Point {
        value: value.into(),
        weight: data.weight(row),
    };
    let mut line: Vec<Point> = data.view().iter().enumerate().map(point).collect();
    line.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));
    line.dedup_by(|next, kept| {
        let is_repeat = next.value == kept.value;
        if is_repeat {
            kept.weight += next.weight;
        }
        is_repeat
    });
    line
}
