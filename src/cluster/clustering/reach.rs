//! An anchor's reach is its outlier radius: the distance within which its cluster's rows lie.

use std::fmt;
use std::ops::Deref;
use std::panic::UnwindSafe;
use std::sync::{Arc, LazyLock};

use ndarray::Array2;

use super::Clustering;
use super::assemble::sizes;
use super::fence::{Distances, FEW_ROWS, WeightedDistance};
use super::sites::Anchors;
use crate::data::{Float, Points};
use crate::kernel::{Rows, distances_to_centres, squared_distance};
use crate::lloyd::{centre, flat};

/// The rows of a cluster that are measured, which fix its fence to about a tenth.
const SAMPLE: usize = 400;

/// A cluster with less of the weight than this may be nothing but outliers.
const MAX_OUTLIER_SHARE: f64 = 0.06;

/// The reach of each anchor. It is worked out on first use, because sorting the distances would add
/// half to the time of a small fit.
#[derive(Clone)]
pub(super) struct Reaches(Arc<LazyLock<Vec<f64>, Task>>);

type Task = Box<dyn FnOnce() -> Vec<f64> + Send + UnwindSafe>;

impl From<Vec<f64>> for Reaches {
    fn from(reaches: Vec<f64>) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(|| reaches))))
    }
}

impl Deref for Reaches {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl PartialEq for Reaches {
    fn eq(&self, other: &Self) -> bool {
        self[..] == other[..]
    }
}

impl fmt::Debug for Reaches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}

impl<F: Float> Clustering<F> {
    /// The reaches, from the `points` that were fitted. `squares`, if given, are their squared
    /// distances to their centres.
    pub(super) fn measure_reaches(
        &self,
        points: &Points<'_>,
        squares: Option<Vec<f64>>,
    ) -> Reaches {
        let (rows, weights) = self.sample(points);
        let labels = Vec::from_iter(rows.iter().map(|&row| self.labels[row] as u32));
        let sample = || match rows.len() == points.len() {
            true => points.rows().borrowed(),
            false => points.rows().select(&rows),
        };
        let sampled = ReachSample {
            squares: match (&self.anchors, squares) {
                (None, Some(squares)) => rows.iter().map(|&row| squares[row]).collect(),
                (None, None) => {
                    distances_to_centres(&sample(), 0, &labels, flat(&self.centres.working))
                }
                (Some(anchors), _) => squares_to_anchors(&sample(), anchors),
            },
            labels,
            weights,
            are_chords: points.is_spherical,
            owners: self.anchor_labels(),
            centres: self.centres.working.clone(),
            cluster_weights: self.cluster_weights.clone(),
        };
        Reaches(Arc::new(LazyLock::new(Box::new(move || sampled.reaches()))))
    }

    /// All the rows of a small cluster and a sample of a large one, with the weights they stand for.
    fn sample(&self, points: &Points<'_>) -> (Vec<usize>, Vec<f64>) {
        let rate = |(&size, weight): (&usize, &f64)| match size {
            ..=SAMPLE => f64::INFINITY,
            _ => SAMPLE as f64 / weight,
        };
        let rates = Vec::from_iter(self.sizes.iter().zip(&self.cluster_weights).map(rate));
        let room = points
            .len()
            .min(self.k().saturating_mul(SAMPLE + SAMPLE / 8));
        let (mut rows, mut weights) = (Vec::with_capacity(room), Vec::with_capacity(room));
        for (row, &label) in self.labels.iter().enumerate() {
            let (weight, rate) = (points.weight(row), rates[label]);
            if golden_fraction(row) < rate * weight {
                rows.push(row);
                weights.push(weight.max(rate.recip()));
            }
        }
        (rows, weights)
    }
}

/// The squared distance from each of `rows` to its nearest anchor.
fn squares_to_anchors<F: Float>(rows: &Rows<'_>, anchors: &Anchors<F>) -> Vec<f64> {
    let each = Vec::from_iter(0..anchors.owners.len());
    let search = anchors.sites.neighbours(rows, &each, each.len().min(2));
    let mut squares = Vec::with_capacity(rows.len());
    search.visit(0..rows.len(), &mut |_, nearest| {
        // A row that is itself an anchor says nothing of new rows. Its next anchor does.
        let (first, next) = (nearest[0], nearest[nearest.len() - 1]);
        let are_siblings = anchors.owners[first.anchor] == anchors.owners[next.anchor];
        let is_anchor = first.squared_distance == 0.0 && are_siblings;
        squares.push(if is_anchor { next } else { first }.squared_distance);
    });
    squares
}

/// The sampled distances from which the reaches are computed.
struct ReachSample {
    /// For each of at least one sampled row: its cluster, its squared distance, and its weight.
    labels: Vec<u32>,
    squares: Vec<f64>,
    weights: Vec<f64>,
    are_chords: bool,
    owners: Vec<usize>,
    centres: Array2<f64>,
    cluster_weights: Vec<f64>,
}

impl ReachSample {
    fn reaches(&self) -> Vec<f64> {
        let mut distances = vec![Vec::new(); self.centres.nrows()];
        for ((&label, square), &weight) in self.labels.iter().zip(&self.squares).zip(&self.weights)
        {
            let length = square.sqrt();
            distances[label as usize].push(WeightedDistance { length, weight });
        }
        let step = self.labels.len().div_ceil(10 * SAMPLE);
        let pooled = Vec::from_iter(distances.iter().flatten().step_by(step).copied());
        let pooled = Distances::of(&pooled, self.are_chords);
        // Outliers are far fewer than a tenth of all rows, though not of every cluster's.
        let trusted = pooled.quantile(0.9, pooled.len());
        let usual = pooled.fence(trusted);

        let anchor_counts = sizes(&self.owners, distances.len());
        let reach = |(cluster, distances): (usize, &Vec<WeightedDistance>)| {
            if distances.is_empty() {
                return usual;
            }
            let own = Distances::of(distances, self.are_chords);
            let median = own.quantile(0.5, own.len());
            let fence = if median > usual && self.is_outlier_cluster(cluster, median) {
                usual
            } else if own.len() < FEW_ROWS {
                own.fence(trusted.max(median)).max(usual)
            } else {
                own.fence(trusted.max(median))
            };
            // A mean of n rows leans towards them, so new rows lie further out by this factor.
            let rows = (own.len() as f64 / anchor_counts[cluster] as f64).max(2.0);
            fence * ((rows + 1.0) / (rows - 1.0)).sqrt()
        };
        let reaches = Vec::from_iter(distances.iter().enumerate().map(reach));
        self.owners.iter().map(|&owner| reaches[owner]).collect()
    }

    /// Whether a cluster that is much wider than the rest consists of outliers: it has little weight,
    /// and another centre lies within four times its radius.
    fn is_outlier_cluster(&self, cluster: usize, radius: f64) -> bool {
        let is_close = |other: usize| {
            let gap =
                squared_distance(centre(&self.centres, cluster), centre(&self.centres, other));
            other != cluster && gap.sqrt() < 4.0 * radius
        };
        let total: f64 = self.cluster_weights.iter().sum();
        self.cluster_weights[cluster] < MAX_OUTLIER_SHARE * total
            && (0..self.centres.nrows()).any(is_close)
    }
}

/// Reaches for a model that recorded only each cluster's weight and inertia. No Gaussian has 0.3%
/// of its rows beyond three times their root mean square.
#[cfg(feature = "serde")]
pub(super) fn from_inertias(weights: &[f64], inertias: &[f64], sizes: &[usize]) -> Vec<f64> {
    let pooled = inertias.iter().sum::<f64>() / weights.iter().sum::<f64>();
    let reach = |cluster: usize| {
        let floor = if sizes[cluster] < FEW_ROWS {
            pooled
        } else {
            0.0
        };
        3.0 * (inertias[cluster] / weights[cluster]).max(floor).sqrt()
    };
    (0..sizes.len()).map(reach).collect()
}

/// Numbers that spread evenly over 0 to 1, also along every second or every nth row.
fn golden_fraction(row: usize) -> f64 {
    f64::from((row as u32).wrapping_mul(0x9e37_79b9)) / (1_u64 << 32) as f64
}
