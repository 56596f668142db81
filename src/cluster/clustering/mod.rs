//! The result of a fit.

mod assemble;
mod assign;
mod fence;
mod incomplete;
mod matching;
mod members;
mod merged;
mod new_rows;
mod one_column;
mod profile;
mod reach;
mod restore;
mod sites;
#[cfg(feature = "serde")]
mod stored;
mod tally;
#[cfg(test)]
mod tests;
mod text;

pub use assign::Assignment;
pub use profile::{ClusterProfile, ColumnProfile, Profile};
pub use tally::Tally;

use ndarray::{Array2, ArrayView2};

use crate::data::{Float, Transform, widened};
use crate::lloyd::StopReason;
use members::Fingerprint;
use reach::Reaches;
use sites::{Anchors, Sites};

/// k clusters, each with a centre, and a label for every row. No cluster is empty.
///
/// A row belongs to the cluster of its nearest [anchor](Self::anchors). Mostly the anchors are
/// just the centres.
///
/// It prints as a table. With the `serde` feature it can be saved and loaded. Loading checks the format version, the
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
    centres: Sites<F>,
    /// `None` where they are the centres.
    anchors: Option<Anchors<F>>,
    /// How far from each anchor a row may lie, in working units. `None` if no rows have shown that.
    reaches: Option<Reaches>,
    /// The means of the clusters in working coordinates, unless they are the centres. They give the
    /// inertia about any other point, without the rows.
    means: Option<Array2<f64>>,
    /// The maps from the caller's coordinates to those that distances are measured in.
    transforms: Vec<Transform>,
    labels: Vec<usize>,
    /// The rows, if the clusterer chose their labels, which then need not be those of `predict`.
    own_labels: Option<Fingerprint>,
    sizes: Vec<usize>,
    cluster_weights: Vec<f64>,
    cluster_inertias: Vec<f64>,
    iterations: usize,
    stop_reason: StopReason,
}

/// What a cosine model does with a row of zeros, which has no direction.
#[derive(Clone, Copy, PartialEq)]
enum ZeroRows {
    Refuse,
    Allow,
}

impl<F: Float> Clustering<F> {
    /// Records how many iterations a plug-in took, and why it stopped.
    #[must_use]
    pub fn with_stop(self, iterations: usize, stop_reason: StopReason) -> Self {
        Self {
            iterations,
            stop_reason,
            ..self
        }
    }

    /// The same model without the label of each fitted row, so that its size no longer grows with
    /// their number. [`labels`](Self::labels) is then empty, and all else stays.
    #[must_use]
    pub fn without_labels(self) -> Self {
        Self {
            labels: Vec::new(),
            own_labels: None,
            // This lets go of the sampled distances.
            reaches: self.reaches.map(|reaches| reaches.to_vec().into()),
            ..self
        }
    }

    /// The number of clusters.
    pub fn k(&self) -> usize {
        self.centres.original.nrows()
    }

    /// The centres, one a row.
    pub fn centroids(&self) -> ArrayView2<'_, F> {
        self.centres.original.view()
    }

    /// The points that decide the labels, one a row: a row belongs to the cluster of the nearest.
    ///
    /// A clusterer's anchors are its centres. An estimator may give a cluster several, where one
    /// centre would misplace rows, as it would those of a ring.
    pub fn anchors(&self) -> ArrayView2<'_, F> {
        self.anchor_sites().original.view()
    }

    /// The cluster of each of the [`anchors`](Self::anchors).
    pub fn anchor_labels(&self) -> Vec<usize> {
        match &self.anchors {
            Some(anchors) => anchors.owners.clone(),
            None => (0..self.k()).collect(),
        }
    }

    /// The cluster of each row that was fitted. [`predict`](Self::predict) gives the same, unless
    /// the clusterer chose [labels of its own](Self::from_labels).
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// How many rows have each label.
    pub fn sizes(&self) -> Vec<usize> {
        self.sizes.clone()
    }

    /// The total weight of each cluster: its size, if the rows were not weighted.
    pub fn cluster_weights(&self) -> &[f64] {
        &self.cluster_weights
    }

    /// The sum over all rows of weight times squared distance to the centre of its cluster.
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
        widened(&self.centres.original)
    }

    fn anchor_sites(&self) -> &Sites<F> {
        (self.anchors.as_ref()).map_or(&self.centres, |anchors| &anchors.sites)
    }

    /// Whether rows are scaled to unit length, as under `Cosine`.
    fn is_spherical(&self) -> bool {
        self.transforms.last() == Some(&Transform::Normalize)
    }

    /// A weighted sum of squares of working distances, in the units that the model reports.
    fn in_units(&self, squares: f64, weight_exponent: i32) -> f64 {
        let exponent = -2 * Transform::exponent(&self.transforms) - weight_exponent;
        libm::scalbn(squares, exponent)
    }

    #[cfg(feature = "plot")]
    pub(crate) fn transforms(&self) -> &[Transform] {
        &self.transforms
    }

    #[cfg(feature = "plot")]
    pub(crate) fn working_centres(&self) -> &Array2<f64> {
        &self.centres.working
    }
}
