//! Lloyd's algorithm on rows that come in chunks: what they add up to, and the step to their means.

use ndarray::{Array2, ArrayRef1, ArrayRef2};

use super::Clustering;
use super::assemble::{cluster_sums, sizes};
use super::members::Fingerprint;
use super::sites::Sites;
use crate::data::{Float, Points, Transform, bring_into_range, checked_weights};
use crate::error::{Error, Result};
use crate::kernel::squared_distance;
use crate::lloyd::{centre, flat};

/// What some rows add up to under one model: each cluster's size, weight, inertia and mean.
///
/// Tallies of chunks [`merge`](Self::merge), and with the `serde` feature they can be sent between
/// processes of one release. That gives a model from a [`Summary`](crate::summary::Summary) its true
/// sizes and inertia, and exact rounds of Lloyd's algorithm, with one pass over the rows for each.
///
/// ```
/// use kfind::{ndarray::array, prelude::*};
///
/// let chunks = [array![[0.0], [10.0]], array![[2.0], [14.0]]];
/// let rough = Clustering::from_centroids(array![[0.0], [10.0]])?;
///
/// let mut tally = Tally::new();
/// for chunk in &chunks {
///     tally.merge(&rough.tally(chunk)?)?;
/// }
/// let counted = rough.with_tally(&tally)?;
/// assert_eq!((counted.sizes(), counted.inertia()), (vec![2, 2], 20.0));
///
/// let moved = counted.recentred()?;
/// assert_eq!((moved.centroids(), moved.inertia()), (array![[1.0], [12.0]].view(), 10.0));
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Tally {
    /// Of the centres that it was measured from. `None` until there are any.
    model: Option<Fingerprint>,
    clusters: Vec<Totals>,
}

/// One cluster's part of a tally.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
struct Totals {
    size: usize,
    weight: f64,
    inertia: f64,
    /// In working coordinates.
    mean: Vec<f64>,
}

impl Tally {
    /// A tally of no rows, into which those of any one model can be merged.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the rows that `other` stands for. The order of merging changes only the rounding.
    ///
    /// # Errors
    /// If the two were measured from different centres. This tally is then unchanged.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        match (self.model, other.model) {
            (_, None) => {}
            (None, _) => self.clone_from(other),
            (Some(model), _) => {
                other.check_for(model, self.widths())?;
                for (totals, more) in self.clusters.iter_mut().zip(&other.clusters) {
                    totals.add(more);
                }
            }
        }
        Ok(())
    }

    fn widths(&self) -> impl Iterator<Item = usize> {
        self.clusters.iter().map(|totals| totals.mean.len())
    }

    /// Checks that it is of `model`, whose centres have these `widths`. It may have been loaded.
    fn check_for(&self, model: Fingerprint, widths: impl Iterator<Item = usize>) -> Result<()> {
        let reason = if self.model != Some(model) || !self.widths().eq(widths) {
            "it was measured from other centres"
        } else if (self.clusters.iter()).any(|totals| totals.weight < 0.0 || totals.inertia < 0.0) {
            "a weight or an inertia is negative"
        } else {
            return Ok(());
        };
        Err(Error::InvalidState {
            what: "tally",
            reason: reason.into(),
        })
    }
}

impl Totals {
    fn add(&mut self, other: &Self) {
        self.size = self.size.saturating_add(other.size);
        self.weight += other.weight;
        self.inertia += other.inertia;
        if other.weight > 0.0 {
            let share = other.weight / self.weight;
            for (mean, other) in self.mean.iter_mut().zip(&other.mean) {
                *mean += share * (other - *mean);
            }
        }
    }
}

impl<F: Float> Clustering<F> {
    /// What the rows of `data` add up to, each in the cluster that [`predict`](Self::predict) gives
    /// it. There may be none.
    ///
    /// # Errors
    /// As [`predict`](Self::predict).
    pub fn tally(&self, data: &ArrayRef2<F>) -> Result<Tally> {
        let points = Points::new(self.working_rows(data, |_| true)?, None);
        let labels = self.label(&points);
        Ok(self.tally_of(&points, &labels, 0))
    }

    /// As [`tally`](Self::tally), with each row counting as many times as its weight. A row of weight
    /// zero adds to its cluster's size and to nothing else.
    ///
    /// # Errors
    /// Also if the weights are not one a row, finite and not negative.
    pub fn tally_weighted(&self, data: &ArrayRef2<F>, weights: &ArrayRef1<F>) -> Result<Tally> {
        let mut weights = match checked_weights(weights, data.nrows()) {
            Err(Error::ZeroWeights) => vec![0.0; data.nrows()],
            weights => weights?,
        };
        let points = Points::new(self.working_rows(data, |row| weights[row] > 0.0)?, None);
        let labels = self.label(&points);

        let counted = Vec::from_iter((0..weights.len()).filter(|&row| weights[row] > 0.0));
        weights.retain(|&weight| weight > 0.0);
        let exponent = match weights.is_empty() {
            true => 0,
            false => bring_into_range(&mut weights),
        };
        let rows = match counted.len() == points.len() {
            true => points.rows().borrowed(),
            false => points.rows().select(&counted),
        };
        let mut tally = self.tally_of(
            &Points::new(rows, Some(weights.into())),
            &Vec::from_iter(counted.iter().map(|&row| labels[row])),
            exponent,
        );
        for (totals, size) in tally.clusters.iter_mut().zip(sizes(&labels, self.k())) {
            totals.size = size;
        }
        Ok(tally)
    }

    /// The same centres and anchors, with the sizes, weights and inertias of the rows in `tally`.
    /// It has no labels, and flags the same outliers.
    ///
    /// # Errors
    /// If the tally is of no model or of other centres, a cluster has no weight in it, or a sum has
    /// overflowed.
    pub fn with_tally(self, tally: &Tally) -> Result<Self> {
        if tally.model.is_none() {
            return Err(Error::NoRows);
        }
        let (k, dim) = self.centres.working.dim();
        tally.check_for(self.fingerprint(), std::iter::repeat_n(dim, k))?;
        let clusters = || tally.clusters.iter();
        if let Some(cluster) = clusters().position(|totals| totals.weight == 0.0) {
            return Err(Error::EmptyCluster { cluster });
        }
        let means = Array2::from_shape_fn((k, dim), |(at, axis)| tally.clusters[at].mean[axis]);
        let sum = |part: fn(&Totals) -> f64| clusters().map(part).sum::<f64>();
        let sums = [sum(|totals| totals.weight), sum(|totals| totals.inertia)];
        let rows = clusters().try_fold(0_usize, |rows, totals| rows.checked_add(totals.size));
        if rows.is_none() || !means.iter().chain(&sums).all(|value| value.is_finite()) {
            return Err(Error::Overflow);
        }
        Self {
            means: self.centres.unless_equal(means),
            sizes: clusters().map(|totals| totals.size).collect(),
            cluster_weights: clusters().map(|totals| totals.weight).collect(),
            cluster_inertias: clusters().map(|totals| totals.inertia).collect(),
            ..self.without_labels()
        }
        .without_empty_clusters()
    }

    /// The model with each centre moved to the mean of its rows: the second half of a round of
    /// Lloyd's algorithm. Anchors other than the centres stay where they are.
    ///
    /// It has no labels. The sizes and the inertia are of the rows as they were divided before the
    /// move, so a new [`tally`](Self::tally) can only lower the inertia further.
    ///
    /// # Errors
    /// If a centre leaves the range of `F`.
    pub fn recentred(&self) -> Result<Self> {
        let mut model = self.clone().without_labels();
        let Some(means) = &self.means else {
            return Ok(model);
        };
        let mut targets = means.clone();
        if self.is_spherical() {
            targets = Transform::Normalize.apply(means);
            // Rows that cancel out point nowhere.
            for cluster in Transform::Normalize.unmappable(means) {
                (targets.row_mut(cluster)).assign(&self.centres.working.row(cluster));
            }
        }
        model.centres = Sites::new(&targets, &self.transforms)?;
        model.means = model.centres.unless_equal(means.clone());

        for (cluster, inertia) in model.cluster_inertias.iter_mut().enumerate() {
            // About any point, the inertia is that about the mean plus weight times squared distance.
            let to_mean = |from: &Sites<F>| {
                squared_distance(centre(&from.working, cluster), centre(means, cluster))
            };
            let fall = self.in_units(to_mean(&self.centres) - to_mean(&model.centres), 0);
            *inertia = (*inertia - self.cluster_weights[cluster] * fall).max(0.0);
        }
        Ok(model)
    }

    /// The weights of `points` are the caller's times 2 to the `weight_exponent`.
    fn tally_of(&self, points: &Points<'_>, labels: &[usize], weight_exponent: i32) -> Tally {
        let centres = &self.centres.working;
        let sums = cluster_sums(points, centres, labels);
        let means = sums.means(flat(centres));
        let totals = |(cluster, mean): (usize, &[f64])| Totals {
            size: sums.sizes[cluster],
            weight: libm::scalbn(sums.weights[cluster], -weight_exponent),
            inertia: self.in_units(sums.inertias[cluster], weight_exponent),
            mean: mean.to_vec(),
        };
        Tally {
            model: Some(self.fingerprint()),
            clusters: (means.chunks(centres.ncols()).enumerate().map(totals)).collect(),
        }
    }

    fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(&self.centres.working)
    }
}
