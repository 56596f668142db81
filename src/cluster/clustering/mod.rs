//! The result of a fit.

mod new_rows;
#[cfg(feature = "serde")]
mod stored;

use ndarray::{Array2, ArrayRef2, ArrayView2};

use crate::data::{Dataset, Float, Points, Transform, checked_centres, narrowed, widened};
use crate::error::{Error, Result};
use crate::kernel::{blocks, distances_to_centres};
use crate::lloyd::{Fit, Solver, StopReason, flat};

/// k centres, and for every row the label of its nearest one. No cluster is empty.
///
/// With the `serde` feature it can be saved and loaded. Loading checks the format version, the
/// float type, and everything that the methods here rely on.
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
    cluster_weights: Vec<f64>,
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
        let labels = data.points().nearest(flat(&centres));
        Self::assemble(data.points(), centres, labels).without_empty_clusters()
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
        let (cluster_weights, cluster_inertias) = cluster_sums(points, &centres, &labels);
        Self {
            centroids: narrowed(&centres),
            transforms: Vec::new(),
            working_centres: centres,
            labels,
            cluster_weights,
            cluster_inertias,
            iterations: 0,
            stop_reason: StopReason::Given,
        }
    }

    fn without_empty_clusters(self) -> Result<Self> {
        match self.sizes().iter().position(|&size| size == 0) {
            Some(cluster) => Err(Error::EmptyCluster { cluster }),
            None => Ok(self),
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

    /// How many rows have each label.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.k()];
        for &label in &self.labels {
            sizes[label] += 1;
        }
        sizes
    }

    /// The total weight of each cluster: its size, if the rows were not weighted.
    pub fn cluster_weights(&self) -> &[f64] {
        &self.cluster_weights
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

    /// The centres as the driver takes them.
    pub(crate) fn wide_centres(&self) -> Array2<f64> {
        widened(&self.centroids)
    }

    #[cfg(feature = "plot")]
    pub(crate) fn transforms(&self) -> &[Transform] {
        &self.transforms
    }

    #[cfg(feature = "plot")]
    pub(crate) fn working_centres(&self) -> &Array2<f64> {
        &self.working_centres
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
        if self.seems_made_for(data.points()) {
            return Ok(());
        }
        Err(Error::Plugin {
            reason: "the clustering is of other rows or weights than the plug-in was given; \
                     make it with Clustering::new"
                .into(),
        })
    }

    /// A spot check: the total weight, and the labels of a few rows.
    fn seems_made_for(&self, points: &Points<'_>) -> bool {
        let held: f64 = self.cluster_weights.iter().sum();
        let rows: Vec<usize> = (0..points.len())
            .step_by(points.len().div_ceil(8))
            .collect();
        let labels = rows.iter().map(|&row| self.labels[row]);
        let nearest = || points.select(&rows).nearest(flat(&self.working_centres));
        (held / points.total_weight() - 1.0).abs() < 1e-4
            && (!self.transforms.is_empty() || labels.eq(nearest()))
    }

    /// Carries a clustering of `dataset` back to `original`, the caller's rows that it came from.
    pub(crate) fn restore(
        mut self,
        dataset: &Dataset<'_, F>,
        original: &ArrayRef2<F>,
    ) -> Result<Self> {
        let mut inertias = std::mem::take(&mut self.cluster_inertias);
        self.restore_inertia(dataset, inertias.iter().sum())?;
        for inertia in &mut inertias {
            *inertia = self.restore_inertia(dataset, *inertia)?;
        }
        self.cluster_inertias = inertias;
        for weight in &mut self.cluster_weights {
            *weight = dataset.restore_sum(*weight, 0).unwrap_or(f64::MAX);
        }
        let mut model = dataset.transforms().iter().rfold(self, Self::preceded_by);
        if model.labels.len() < original.nrows() {
            model.labels = model.label_any(original)?;
        }
        Ok(model)
    }

    /// An inertia that was measured like this clustering's on `dataset`, in the caller's units.
    pub(crate) fn restore_inertia(&self, dataset: &Dataset<'_, F>, inertia: f64) -> Result<f64> {
        if self.keeps_units() {
            dataset.restore_inertia(inertia)
        } else {
            dataset.restore_sum(inertia, 0)
        }
    }

    /// Whether distances are in the units of the data, and not between standard scores or directions.
    pub(crate) fn keeps_units(&self) -> bool {
        self.transforms.iter().all(Transform::keeps_units)
    }

    /// The same clustering, for the rows as they were before `transform`.
    pub(crate) fn preceded_by(mut self, transform: &Transform) -> Self {
        // Directions were taken from the rows as they were before any rescaling.
        if !(transform.keeps_units() && self.transforms.first() == Some(&Transform::Normalize)) {
            self.centroids = transform.invert(&self.centroids);
            self.transforms.insert(0, transform.clone());
        }
        self
    }
}

/// Each cluster's weight and inertia, from direct differences, summed over fixed blocks.
fn cluster_sums(
    points: &Points<'_>,
    centres: &Array2<f64>,
    labels: &[usize],
) -> (Vec<f64>, Vec<f64>) {
    let (k, dim) = centres.dim();
    let ranges = blocks::ranges(points.len(), blocks::rows_per_block(dim, 1).max(k));
    let parts = blocks::map(ranges, blocks::work(points.len(), dim, 1), |range| {
        let labels: Vec<u32> = labels[range.clone()]
            .iter()
            .map(|&label| label as u32)
            .collect();
        let distances = distances_to_centres(points.rows(), range.start, &labels, flat(centres));
        let mut sums = vec![(0.0, 0.0); k];
        for ((row, label), distance) in range.zip(labels).zip(distances) {
            let (weight, inertia) = &mut sums[label as usize];
            *weight += points.weight(row);
            *inertia += points.weight(row) * distance;
        }
        sums
    });
    let total = |cluster: usize| {
        let sums = parts.iter().map(|sums| sums[cluster]);
        sums.fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1))
    };
    (0..k).map(total).unzip()
}
