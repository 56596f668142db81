//! The ways to make a [`Clustering`].

use ndarray::Array2;

use super::Clustering;
use super::sites::{Anchors, Sites};
use crate::data::{Dataset, Float, Points, Transform, checked_centres, narrowed};
use crate::error::{Error, Result};
use crate::kernel::{blocks, distances_to_centres};
use crate::lloyd::{Fit, Solver, StopReason, flat};

impl<F: Float> Clustering<F> {
    /// The clustering that `centres` give to `data`. This is how a plug-in makes its result.
    ///
    /// # Errors
    /// If there are no centres, or they are not finite or not as wide as the data, or one of them
    /// is no row's nearest.
    pub fn new(data: &Dataset<'_, F>, centres: Array2<F>) -> Result<Self> {
        data.points().check_k(centres.nrows())?;
        let working = checked_centres(&centres, (centres.nrows(), data.ncols()))?;
        let labels = data.points().nearest(flat(&working));
        Self::assemble(data.points(), working, None, labels).without_empty_clusters()
    }

    /// The clustering that gives `labels` to the rows of `data`, for a plug-in that does not simply
    /// give each row to its nearest centre. The centres are the weighted means.
    ///
    /// [`labels`](Self::labels), the sizes and the inertia keep to these labels, while
    /// [`predict`](Self::predict), and a row of weight zero, go by the nearest centre.
    ///
    /// # Errors
    /// If the labels are not one a row, or a label below the largest has no row.
    ///
    /// ```
    /// use kfind::{ndarray::array, prelude::*};
    ///
    /// let rows = array![[0.0], [2.0], [4.0], [20.0]];
    /// let halves = Clustering::from_labels(&Dataset::new(&rows)?, vec![0, 0, 1, 1])?;
    /// assert_eq!(halves.centroids(), array![[1.0], [12.0]]);
    /// assert_eq!(halves.labels(), [0, 0, 1, 1]);
    /// assert_eq!(halves.predict(&rows)?, [0, 0, 0, 1]);
    /// # Ok::<(), kfind::Error>(())
    /// ```
    pub fn from_labels(data: &Dataset<'_, F>, labels: Vec<usize>) -> Result<Self> {
        let points = data.points();
        if labels.len() != points.len() {
            return Err(Error::LengthMismatch {
                what: "labels",
                expected: points.len(),
                found: labels.len(),
            });
        }
        let mut means = means(points, &labels, &first_rows(&labels)?);
        if points.is_spherical {
            means = Transform::Normalize.apply(&means);
        }
        let centres = Sites::<F>::new(&means, &[])?.working;
        Ok(Self {
            has_own_labels: true,
            ..Self::assemble(points, centres, None, labels)
        })
    }

    /// The clustering in which a row belongs to the owner of its nearest anchor. `centres` are kept
    /// as they are, and `owners` has one of their numbers for each of `anchors`.
    #[cfg_attr(not(test), allow(dead_code))]
    pub(crate) fn from_anchors(
        points: &Points<'_>,
        centres: Array2<f64>,
        anchors: Array2<f64>,
        owners: Vec<usize>,
    ) -> Result<Self> {
        let (centres, sites) = (Sites::<F>::new(&centres, &[])?, Sites::new(&anchors, &[])?);
        let nearest = points.nearest(flat(&sites.working));
        let labels = nearest.into_iter().map(|anchor| owners[anchor]).collect();
        let are_centres = sites == centres && owners.iter().copied().eq(0..owners.len());
        let anchors = (!are_centres).then_some(Anchors { sites, owners });
        Self::assemble(points, centres.working, anchors, labels).without_empty_clusters()
    }

    /// The clustering for `fit`, which `solver` made.
    pub(crate) fn from_fit(mut solver: Solver<'_>, fit: Fit) -> Self {
        // It may have run from other centres since.
        solver.assign(&fit.centres);
        let (points, labels) = (solver.points(), solver.labels());
        drop(solver);
        Self::assemble(points, fit.centres, None, labels).with_stop(fit.iterations, fit.reason)
    }

    fn assemble(
        points: &Points<'_>,
        centres: Array2<f64>,
        anchors: Option<Anchors<F>>,
        labels: Vec<usize>,
    ) -> Self {
        let (cluster_weights, cluster_inertias) = cluster_sums(points, &centres, &labels);
        Self {
            sizes: sizes(&labels, centres.nrows()),
            centres: Sites {
                shown: narrowed(&centres),
                working: centres,
            },
            anchors,
            transforms: Vec::new(),
            labels,
            has_own_labels: false,
            cluster_weights,
            cluster_inertias,
            iterations: 0,
            stop_reason: StopReason::Given,
        }
    }

    pub(super) fn without_empty_clusters(self) -> Result<Self> {
        match self.sizes.iter().position(|&size| size == 0) {
            Some(cluster) => Err(Error::EmptyCluster { cluster }),
            None => Ok(self),
        }
    }
}

/// How many of `labels` name each of `k` clusters.
pub(super) fn sizes(labels: &[usize], k: usize) -> Vec<usize> {
    let mut sizes = vec![0; k];
    for &label in labels {
        sizes[label] += 1;
    }
    sizes
}

/// The first row of each cluster up to the largest of `labels`.
fn first_rows(labels: &[usize]) -> Result<Vec<usize>> {
    // A label past the number of rows leaves a lower one unused, so the table can end there.
    let last = (labels.iter()).fold(0, |last, &label| label.clamp(last, labels.len()));
    let mut firsts = vec![None; last + 1];
    for (row, &label) in labels.iter().enumerate() {
        firsts[label.min(last)].get_or_insert(row);
    }
    let found = |(cluster, first): (usize, Option<_>)| first.ok_or(Error::EmptyCluster { cluster });
    firsts.into_iter().enumerate().map(found).collect()
}

/// Each cluster's weighted mean. Sums start from one of its rows, so a far origin costs no digits.
fn means(points: &Points<'_>, labels: &[usize], first_rows: &[usize]) -> Array2<f64> {
    let (origins, dim) = (points.centres_at(first_rows), points.dim());
    let (mut sums, mut weights) = (vec![0.0; origins.len()], vec![0.0; origins.nrows()]);
    let mut values = Vec::with_capacity(dim);
    for (row, &label) in labels.iter().enumerate() {
        values.clear();
        points.rows().append_row(row, &mut values);
        let (weight, at) = (points.weight(row), label * dim..(label + 1) * dim);
        let offsets = values.iter().zip(&flat(&origins)[at.clone()]);
        for (sum, (value, origin)) in sums[at].iter_mut().zip(offsets) {
            *sum += weight * (value - origin);
        }
        weights[label] += weight;
    }
    Array2::from_shape_fn(origins.dim(), |(cluster, column)| {
        origins[[cluster, column]] + sums[cluster * dim + column] / weights[cluster]
    })
}

/// Each cluster's weight and inertia, from direct differences, summed over fixed blocks.
pub(super) fn cluster_sums(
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
