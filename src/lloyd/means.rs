//! The update step: from labels, which need not be those of the nearest centres, to their means.

use ndarray::{Array2, ArrayRef2};

use super::engine::Layout;
use super::fit::{Fit, StopReason};
use super::solver::constrain;
use super::totals::Totals;
use super::{centre, flat};
use crate::data::Points;
use crate::kernel::{Move, blocks};

impl Fit {
    /// The means of the clusters that `labels` name, none empty. Sums are measured from `centres`.
    pub(crate) fn of_labels(points: &Points<'_>, labels: &[u32], centres: &Array2<f64>) -> Self {
        let parts = blocks::ranges(labels.len(), blocks::rows_per_block(points.dim(), 0));
        let joins = Vec::from_iter(parts.map(|rows| rows.map(Move::joining).collect()));
        let totals = Totals::of_batch(Layout::unsorted(points), labels, flat(centres), &joins);
        totals.fit(totals.centres(points, centres), 0, StopReason::Given)
    }
}

impl Totals {
    /// The mean of each cluster, as a centre of `points`. One without a mean keeps its old centre.
    pub(super) fn centres(&self, points: &Points<'_>, centres: &Array2<f64>) -> Array2<f64> {
        let mut means = flat(centres).to_vec();
        for (cluster, mean) in means.chunks_exact_mut(centres.ncols()).enumerate() {
            if self.rows(cluster) > 0 {
                self.mean(cluster, mean);
                if !constrain(points, mean) {
                    mean.copy_from_slice(centre(centres, cluster));
                }
            }
        }
        Array2::from_shape_vec(centres.dim(), means).expect("the shape is unchanged")
    }

    /// The error of each cluster about its row of `centres`.
    pub(super) fn errors(&self, centres: &ArrayRef2<f64>) -> impl Iterator<Item = f64> {
        (0..centres.nrows()).map(|cluster| self.error(cluster, centre(centres, cluster)))
    }

    /// These clusters as a fit with the given `centres`.
    pub(super) fn fit(&self, centres: Array2<f64>, iterations: usize, reason: StopReason) -> Fit {
        Fit {
            weights: (0..centres.nrows()).map(|at| self.weight(at)).collect(),
            errors: self.errors(&centres).collect(),
            centres,
            iterations,
            reason,
        }
    }
}
