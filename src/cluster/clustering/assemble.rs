//! The ways to make a [`Clustering`].

use ndarray::Array2;

use super::Clustering;
use super::members::Fingerprint;
use super::sites::{Anchors, Sites};
use crate::data::{Dataset, Float, Points, Transform, narrowed, widened};
use crate::error::{Error, Result};
use crate::kernel::ClusterSums;
use crate::lloyd::{Fit, Solver, StopReason, flat};

impl<F: Float> Clustering<F> {
    /// The clustering that `centres` give to `data`. This is how a plug-in makes its result.
    ///
    /// # Errors
    /// If there are no centres, or they are not finite or not as wide as the data, or one of them
    /// is no row's nearest.
    pub fn new(data: &Dataset<'_, F>, centres: Array2<F>) -> Result<Self> {
        data.points().check_k(centres.nrows())?;
        let working = data.checked_centres(&centres)?;
        let labels = data.points().nearest(flat(&working));
        Self::assemble(data.points(), working, None, labels).without_empty_clusters()
    }

    /// A model from centres alone, one a row, such as a palette or another library's result.
    ///
    /// The clusters keep their order. The model has seen no rows, so it has no labels, its sizes
    /// and inertia are zero, and it flags no outliers.
    ///
    /// # Errors
    /// If there are no centres or no columns, or a value is not finite.
    ///
    /// ```
    /// use kfind::{ndarray::array, prelude::*};
    ///
    /// let palette = Clustering::from_centroids(array![[255.0, 0.0, 0.0], [0.0, 0.0, 255.0]])?;
    /// assert_eq!(palette.predict(&array![[20.0, 60.0, 200.0]])?, [1]);
    /// # Ok::<(), kfind::Error>(())
    /// ```
    pub fn from_centroids(centres: Array2<F>) -> Result<Self> {
        let data = Dataset::new(&centres).map_err(|error| match error {
            Error::NoRows => Error::ZeroClusters,
            Error::NonFinite {
                row: centre,
                column,
                value,
            } => Error::NonFiniteCentre {
                centre,
                column,
                value,
            },
            error => error,
        })?;
        let model = Self::without_rows(Sites::new(&widened(&data.view()), &[])?, None);
        Ok(data.transforms().iter().rfold(model, Self::preceded_by))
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
        // Sums start from a row of each cluster, so that a far origin costs no digits.
        let origins = points.centres_at(&first_rows(&labels)?);
        let mut means = means(&cluster_sums(points, &origins, &labels), &origins);
        if points.is_spherical {
            means = Transform::Normalize.apply(&means);
        }
        let centres = Sites::<F>::new(&means, &[])?.working;
        Ok(Self {
            own_labels: Some(Fingerprint::of(&data.view())),
            ..Self::assemble(points, centres, None, labels)
        })
    }

    /// The clustering in which a row belongs to the owner of its nearest anchor. `centres` are kept
    /// as they are, and `owners` has one of their numbers for each of `anchors`.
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
        let mut model = Self::assemble(points, fit.centres, None, labels);
        if fit.reason == StopReason::Converged && !points.is_spherical {
            // They differ from the centres by rounding only.
            model.means = None;
        }
        model.with_stop(fit.iterations, fit.reason)
    }

    fn assemble(
        points: &Points<'_>,
        centres: Array2<f64>,
        anchors: Option<Anchors<F>>,
        labels: Vec<usize>,
    ) -> Self {
        let sums = cluster_sums(points, &centres, &labels);
        let centres = Sites::from_parts(narrowed(&centres), centres);
        let mut model = Self {
            means: centres.unless_equal(means(&sums, &centres.working)),
            labels,
            sizes: sums.sizes,
            cluster_weights: sums.weights,
            cluster_inertias: sums.inertias,
            ..Self::without_rows(centres, anchors)
        };
        model.reaches = Some(model.measure_reaches(points, sums.squares));
        model
    }

    pub(super) fn without_rows(centres: Sites<F>, anchors: Option<Anchors<F>>) -> Self {
        let k = centres.original.nrows();
        Self {
            centres,
            anchors,
            reaches: None,
            means: None,
            transforms: Vec::new(),
            labels: Vec::new(),
            own_labels: None,
            sizes: vec![0; k],
            cluster_weights: vec![0.0; k],
            cluster_inertias: vec![0.0; k],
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

/// The weighted mean of each cluster, given `sums` that were measured from `centres`.
fn means(sums: &ClusterSums, centres: &Array2<f64>) -> Array2<f64> {
    Array2::from_shape_vec(centres.dim(), sums.means(flat(centres))).expect("the shape is the same")
}

pub(super) fn cluster_sums(
    points: &Points<'_>,
    centres: &Array2<f64>,
    labels: &[usize],
) -> ClusterSums {
    ClusterSums::of(points.rows(), points.weights(), labels, flat(centres))
}
