//! The rows of one cluster, for estimators that judge clusters one at a time.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayRef1, Axis, aview1, s};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::data::{Points, Rng};
use crate::error::Result;
use crate::kernel::blocks;

/// A value along a line, and its weight.
pub(super) type Position = (f64, f64);

/// One or more weighted rows, measured from their mean.
#[derive(Debug)]
pub(super) struct Group<'a> {
    /// The table that the rows are from.
    points: &'a Points<'a>,
    pub mean: Array1<f64>,
    /// The mean squared distance from the mean.
    pub variance: f64,
    offsets: Array2<f64>,
    weights: Array1<f64>,
}

impl<'a> Group<'a> {
    pub(super) fn new(points: &'a Points<'a>, rows: &[usize]) -> Self {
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
        // Copying and centring cost several times as much as a pass that only reads.
        drop(points.report_work(8 * blocks::work(rows.len(), points.dim(), 0)));
        Self {
            points,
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
    pub(super) fn principal_axis(&self, rng: &mut Rng) -> Result<Option<Array1<f64>>> {
        const ITERATIONS: usize = 30;
        let (rows, dim) = self.offsets.dim();
        if !self.variance.is_normal() {
            return Ok(None);
        }
        let shares = &self.weights / self.weights.sum() / self.variance;
        let covariance = (dim <= rows.min(256))
            .then(|| self.second_moments(&shares))
            .transpose()?;

        let mut axis = Array1::from_shape_simple_fn(dim, || rng.sample(StandardNormal));
        for _ in 0..ITERATIONS {
            let next = match &covariance {
                Some(covariance) => covariance.dot(&axis),
                None => self.combination(&(self.offsets.dot(&axis) * &shares))?,
            };
            let Some(next) = unit(next) else {
                return Ok(None);
            };
            let has_settled = (next.dot(&axis) - 1.0).abs() < 1e-6;
            axis = next;
            if has_settled {
                break;
            }
        }
        Ok(Some(axis))
    }

    /// The sum of the rows' outer products, each times its factor.
    fn second_moments(&self, factors: &Array1<f64>) -> Result<Array2<f64>> {
        let (rows, dim) = self.offsets.dim();
        let mut sum = Array2::zeros((dim, dim));
        for block in blocks::ranges(rows, 256) {
            self.points
                .report_work(blocks::work(block.len(), dim, dim))?;
            let offsets = self.offsets.slice(s![block.clone(), ..]);
            let scaled = &offsets * &factors.slice(s![block]).insert_axis(Axis(1));
            general_mat_mul(1.0, &offsets.t(), &scaled, 1.0, &mut sum);
        }
        Ok(sum)
    }

    /// A direction in which the rows are skewed, by power iteration on their third moments. Among
    /// many clusters it points at one of them. `None` if there is no skew to follow.
    pub(super) fn skewed_axis(&self, rng: &mut Rng) -> Result<Option<Array1<f64>>> {
        const ITERATIONS: usize = 6;
        let mut axis = unit(self.offsets.row(rng.index(self.offsets.nrows())).to_owned());
        for _ in 0..ITERATIONS {
            let Some(line) = &axis else { break };
            let pulls = self.offsets.dot(line).pow2() / self.variance * &self.weights;
            axis = unit(self.combination(&pulls)?);
        }
        Ok(axis)
    }

    /// The sum of the rows, each times its factor.
    fn combination(&self, factors: &Array1<f64>) -> Result<Array1<f64>> {
        let (rows, dim) = self.offsets.dim();
        self.points.report_work(blocks::work(rows, dim, 0))?;
        let mut sum = Array1::zeros(dim);
        for (row, &factor) in self.offsets.rows().into_iter().zip(factors) {
            sum.scaled_add(factor, &row);
        }
        Ok(sum)
    }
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
