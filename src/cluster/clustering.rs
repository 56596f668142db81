//! The result of a fit.

use ndarray::{Array2, ArrayRef2, ArrayView2};

use crate::data::{
    Dataset, Float, Points, Transform, checked_centres, checked_rows, narrowed, widened,
};
use crate::error::{Error, Result};
use crate::kernel::{Rows, Search, blocks, distances_to_centres};
use crate::lloyd::{Fit, Solver, StopReason, flat};

/// k centres, and for every row the label of its nearest one. No cluster is empty.
///
/// ```
/// use kfind::{ndarray::array, prelude::*};
///
/// let model = KMeans::new().fit(&array![[0.0], [2.0], [10.0]], 2)?;
/// assert_eq!((model.k(), model.inertia()), (2, 2.0));
/// assert_eq!(model.predict(&array![[9.0]])?, [model.labels()[2]]);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Clustering<F> {
    centroids: Array2<F>,
    /// The maps from the coordinates of `centroids` to those that distances are measured in.
    transforms: Vec<Transform>,
    /// The centres after those maps.
    working_centres: Array2<f64>,
    labels: Vec<usize>,
    cluster_inertias: Vec<f64>,
    iterations: usize,
    stop_reason: StopReason,
}

impl<F: Float> Clustering<F> {
    /// The clustering that `centres` give to `data`. This is how a plug-in makes its result.
    ///
    /// # Errors
    /// If there are no centres, or they are not finite or not as wide as the data, or one of them
    /// is no row's nearest.
    pub fn new(data: &Dataset<'_, F>, centres: Array2<F>) -> Result<Self> {
        data.points().check_k(centres.nrows())?;
        let centres = checked_centres(&centres, (centres.nrows(), data.ncols()))?;
        let labels = nearest(data.points().rows(), &centres);
        let mut is_used = vec![false; centres.nrows()];
        for &label in &labels {
            is_used[label] = true;
        }
        if let Some(cluster) = is_used.iter().position(|is_used| !is_used) {
            return Err(Error::EmptyCluster { cluster });
        }
        Ok(Self::assemble(data.points(), centres, labels))
    }

    /// Records how many iterations a plug-in took, and why it stopped.
    #[must_use]
    pub fn with_stop(self, iterations: usize, stop_reason: StopReason) -> Self {
        Self {
            iterations,
            stop_reason,
            ..self
        }
    }

    /// The clustering for `fit`, which `solver` made.
    pub(crate) fn from_fit(mut solver: Solver<'_>, fit: Fit) -> Self {
        // It may have run from other centres since.
        solver.assign(&fit.centres);
        let (points, labels) = (solver.points(), solver.labels());
        drop(solver);
        Self::assemble(points, fit.centres, labels).with_stop(fit.iterations, fit.reason)
    }

    fn assemble(points: &Points<'_>, centres: Array2<f64>, labels: Vec<usize>) -> Self {
        Self {
            centroids: narrowed(&centres),
            transforms: Vec::new(),
            cluster_inertias: cluster_inertias(points, &centres, &labels),
            working_centres: centres,
            labels,
            iterations: 0,
            stop_reason: StopReason::Given,
        }
    }

    /// The number of clusters.
    pub fn k(&self) -> usize {
        self.centroids.nrows()
    }

    /// The centres, one a row.
    pub fn centroids(&self) -> ArrayView2<'_, F> {
        self.centroids.view()
    }

    /// The cluster of each row that was fitted, as [`predict`](Self::predict) gives it.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// The sum over all rows of weight times squared distance to the centre.
    pub fn inertia(&self) -> f64 {
        self.cluster_inertias.iter().sum()
    }

    /// Each cluster's part of the [`inertia`](Self::inertia).
    pub fn cluster_inertias(&self) -> &[f64] {
        &self.cluster_inertias
    }

    /// How many times the centres were moved, counting the round that found them in place.
    pub fn iterations(&self) -> usize {
        self.iterations
    }

    /// Why the centres stopped moving.
    pub fn stop_reason(&self) -> StopReason {
        self.stop_reason
    }

    /// The nearest centre for each row of `data`; the lowest label where several are as near.
    ///
    /// # Errors
    /// If `data` is not finite, or has another number of columns than the model.
    pub fn predict(&self, data: &ArrayRef2<F>) -> Result<Vec<usize>> {
        if data.ncols() != self.centroids.ncols() {
            return Err(Error::ColumnMismatch {
                expected: self.centroids.ncols(),
                found: data.ncols(),
            });
        }
        if data.nrows() == 0 {
            return Ok(Vec::new());
        }
        let (rows, _) = checked_rows(data)?;
        let rows = self.transforms.iter().fold(rows, |rows, transform| {
            Rows::new(
                transform
                    .apply(&rows.view::<F>())
                    .into_raw_vec_and_offset()
                    .0,
                rows.dim(),
            )
        });
        Ok(nearest(&rows, &self.working_centres))
    }

    /// The centres as the driver takes them.
    pub(crate) fn wide_centres(&self) -> Array2<f64> {
        widened(&self.centroids)
    }

    /// Checks what a plug-in returned for `data`.
    pub(crate) fn check_against(&self, data: &Dataset<'_, F>, k: usize) -> Result<()> {
        if self.centroids.dim() != (k, data.ncols()) {
            return Err(Error::CentreShape {
                expected: (k, data.ncols()),
                found: self.centroids.dim(),
            });
        }
        if self.labels.len() != data.nrows() {
            return Err(Error::LengthMismatch {
                what: "labels",
                expected: data.nrows(),
                found: self.labels.len(),
            });
        }
        Ok(())
    }

    /// Carries a clustering of `dataset` back to `original`, the caller's rows that it came from.
    pub(crate) fn restore(
        mut self,
        dataset: &Dataset<'_, F>,
        original: &ArrayRef2<F>,
    ) -> Result<Self> {
        for transform in dataset.transforms().iter().rev() {
            self.centroids = transform.invert(&self.centroids);
            self.transforms.insert(0, transform.clone());
        }
        dataset.restore_inertia(self.inertia())?;
        for inertia in &mut self.cluster_inertias {
            *inertia = dataset.restore_inertia(*inertia)?;
        }
        if self.labels.len() < original.nrows() {
            self.labels = self.predict(original)?;
        }
        Ok(self)
    }
}

fn nearest(rows: &Rows<'_>, centres: &Array2<f64>) -> Vec<usize> {
    Search::new(rows, None, flat(centres)).labels()
}

/// From direct differences, summed over fixed blocks.
fn cluster_inertias(points: &Points<'_>, centres: &Array2<f64>, labels: &[usize]) -> Vec<f64> {
    let (k, dim) = centres.dim();
    let ranges = blocks::ranges(points.len(), blocks::rows_per_block(dim, 1).max(k));
    let parts = blocks::map(ranges, blocks::work(points.len(), dim, 1), |range| {
        let labels: Vec<u32> = labels[range.clone()]
            .iter()
            .map(|&label| label as u32)
            .collect();
        let distances = distances_to_centres(points.rows(), range.start, &labels, flat(centres));
        let mut sums = vec![0.0; k];
        for ((row, label), distance) in range.zip(labels).zip(distances) {
            sums[label as usize] += points.weight(row) * distance;
        }
        sums
    });
    (0..k)
        .map(|cluster| parts.iter().map(|sums| sums[cluster]).sum())
        .collect()
}
