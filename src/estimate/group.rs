//! The rows of one cluster, for estimators that judge clusters one at a time.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2, ArrayRef1, Axis, aview1};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::counts::Counts;
use super::{CurvePoint, Estimate};
use crate::cluster::{Clusterer, Clustering, KMeans};
use crate::data::{Dataset, Float, Points, Rng};
use crate::error::Result;
use crate::init::KMeansPlusPlus;
use crate::lloyd::{Fit, Merge, Solver, Stop};

/// The end of a range of k that was left open.
pub(super) const DEFAULT_LAST_K: usize = 1000;

/// A value along a line, and its weight.
pub(super) type Position = (f64, f64);

/// One or more weighted rows, measured from their mean.
#[derive(Debug)]
pub(super) struct Group {
    pub mean: Array1<f64>,
    /// The mean squared distance from the mean.
    pub variance: f64,
    offsets: Array2<f64>,
    weights: Array1<f64>,
}

impl Group {
    pub(super) fn new(points: &Points<'_>, rows: &[usize]) -> Self {
        let weights = Array1::from_iter(rows.iter().map(|&row| points.weight(row)));
        let mut offsets = points.centres_at(rows);
        // From one of the rows, so that equal rows have no spread at all.
        let origin = offsets.row(0).to_owned();
        let mut shift = vec![0.0; points.dim()];
        for (row, weight) in rows_mut(&mut offsets).zip(&weights) {
            for ((value, origin), shift) in row.iter_mut().zip(&origin).zip(&mut shift) {
                *value -= origin;
                *shift += weight * *value;
            }
        }
        let shift = Array1::from(shift) / weights.sum();
        let mut scatter = 0.0;
        for (row, weight) in rows_mut(&mut offsets).zip(&weights) {
            row.iter_mut()
                .zip(&shift)
                .for_each(|(value, shift)| *value -= shift);
            scatter += weight * aview1(row).dot(&aview1(row));
        }
        Self {
            mean: origin + shift,
            variance: scatter / weights.sum(),
            offsets,
            weights,
        }
    }

    /// How many equal observations the rows are worth (Kish's effective sample size).
    pub(super) fn count(&self) -> f64 {
        self.weights.sum().powi(2) / self.weights.dot(&self.weights)
    }

    /// How far each row is from the mean along `direction`.
    pub(super) fn project(&self, direction: &ArrayRef1<f64>) -> Vec<Position> {
        self.offsets
            .dot(direction)
            .into_iter()
            .zip(self.weights.iter().copied())
            .collect()
    }

    /// The variance along `direction`, which has unit length.
    pub(super) fn variance_along(&self, direction: &ArrayRef1<f64>) -> f64 {
        self.offsets.dot(direction).pow2().dot(&self.weights) / self.weights.sum()
    }

    /// The direction of greatest variance, by power iteration. `None` if all rows are equal.
    ///
    /// It depends on the rows only through their covariance, which says nothing of a Gaussian
    /// sample's shape. Such a sample therefore looks as normal along it as along any fixed line.
    pub(super) fn principal_axis(&self, rng: &mut Rng) -> Option<Array1<f64>> {
        const ITERATIONS: usize = 30;
        let (rows, dim) = self.offsets.dim();
        if !self.variance.is_normal() {
            return None;
        }
        let scales = (&self.weights / self.weights.sum()).sqrt() / self.variance.sqrt();
        let scaled = &self.offsets * &scales.insert_axis(Axis(1));
        let covariance = (dim <= rows.min(256)).then(|| scaled.t().dot(&scaled));

        let mut axis = Array1::from_shape_simple_fn(dim, || rng.sample(StandardNormal));
        for _ in 0..ITERATIONS {
            let next = match &covariance {
                Some(covariance) => covariance.dot(&axis),
                None => combination(&scaled, &scaled.dot(&axis)),
            };
            let next = unit(next)?;
            let has_settled = (next.dot(&axis) - 1.0).abs() < 1e-6;
            axis = next;
            if has_settled {
                break;
            }
        }
        Some(axis)
    }

    /// A direction in which the rows are skewed, by power iteration on their third moments. Among
    /// many clusters it points at one of them. `None` if there is no skew to follow.
    pub(super) fn skewed_axis(&self, rng: &mut Rng) -> Option<Array1<f64>> {
        const ITERATIONS: usize = 6;
        let start = unit(self.offsets.row(rng.index(self.offsets.nrows())).to_owned())?;
        (0..ITERATIONS).try_fold(start, |axis, _| {
            let pulls = self.offsets.dot(&axis).pow2() / self.variance * &self.weights;
            unit(combination(&self.offsets, &pulls))
        })
    }
}

/// The sum of `rows`, each times its factor.
fn combination(rows: &Array2<f64>, factors: &Array1<f64>) -> Array1<f64> {
    let mut sum = Array1::zeros(rows.ncols());
    for (row, &factor) in rows.rows().into_iter().zip(factors) {
        sum.scaled_add(factor, &row);
    }
    sum
}

fn rows_mut(array: &mut Array2<f64>) -> impl Iterator<Item = &mut [f64]> {
    let dim = array.ncols();
    array
        .as_slice_mut()
        .expect("rows are copied row-major")
        .chunks_exact_mut(dim)
}

/// `vector` at unit length, or `None` if it has no length.
pub(super) fn unit(vector: Array1<f64>) -> Option<Array1<f64>> {
    let length = vector.dot(&vector).sqrt();
    length.is_normal().then(|| vector / length)
}

/// One or more centres as the rows of an array.
pub(super) fn stacked(centres: &[Array1<f64>]) -> Array2<f64> {
    Array2::from_shape_fn((centres.len(), centres[0].len()), |(row, column)| {
        centres[row][column]
    })
}

/// The centres of `fit`, with one for both of each of `pairs`. A pair is passed over if an earlier
/// one has taken either cluster.
pub(super) fn with_pairs_joined(fit: &Fit, pairs: impl Iterator<Item = [usize; 2]>) -> Array2<f64> {
    let (mut centres, mut is_taken) = (Vec::new(), vec![false; fit.k()]);
    for pair @ [a, b] in pairs {
        if !is_taken[a] && !is_taken[b] {
            (is_taken[a], is_taken[b]) = (true, true);
            centres.push(Merge { pair, cost: 0.0 }.centre(fit));
        }
    }
    let untouched = (0..fit.k()).filter(|&cluster| !is_taken[cluster]);
    centres.extend(untouched.map(|cluster| fit.centres.row(cluster).to_owned()));
    stacked(&centres)
}

/// The estimate for a handful of distinct rows, each much repeated: as many clusters as the range
/// allows. No test can tell this, since it takes the copies for one observation each.
pub(super) fn spikes<F: Float>(
    data: &Dataset<'_, F>,
    counts: &Counts<'_>,
    last: usize,
) -> Option<Result<Estimate<F>>> {
    const MUCH_REPEATED: f64 = 8.0;
    let weights = counts.weights();
    (counts.is_handful() && weights.iter().all(|&weight| weight >= MUCH_REPEATED)).then(|| {
        let clustering = KMeans::new().cluster(data, weights.len().min(last))?;
        Trail::default().into_estimate(clustering, last < weights.len())
    })
}

/// Fits every row from `centres`, or afresh if there are fewer than `least` of them.
pub(super) fn fit_all_rows<F: Float>(
    points: &Points<'_>,
    centres: Array2<f64>,
    least: usize,
    stop: Stop,
    rng: &mut Rng,
) -> Result<Clustering<F>> {
    points.check_k(centres.nrows().max(least))?;
    let mut solver = Solver::for_passes(points, 4);
    let fit = if centres.nrows() < least {
        solver.run(KMeansPlusPlus::centres(points, least, rng)?, CONVERGE)?
    } else {
        solver.run(centres, stop)?
    };
    Ok(Clustering::from_fit(solver, fit))
}

/// Lloyd's algorithm, until little changes.
pub(super) const CONVERGE: Stop = Stop::new(100, 1e-5);

/// The curve of a search that may come to the same k more than once. The last visit stands.
#[derive(Debug, Default)]
pub(super) struct Trail(BTreeMap<usize, CurvePoint>);

impl Trail {
    pub(super) fn record(&mut self, k: usize, inertia: f64, score: f64) {
        self.0.insert(k, CurvePoint::new(k, inertia, score));
    }

    /// The estimate whose one candidate is `clustering`. A k that was not visited scores 0.
    pub(super) fn into_estimate<F: Float>(
        mut self,
        clustering: Clustering<F>,
        hit_limit: bool,
    ) -> Result<Estimate<F>> {
        let k = clustering.k();
        self.record(
            k,
            clustering.inertia(),
            self.0.get(&k).map_or(0.0, |point| point.score),
        );
        Estimate::new(
            clustering,
            vec![k],
            self.0.into_values().collect(),
            hit_limit,
        )
    }
}
