//! The rows of one cluster, for estimators that test clusters one at a time.

use ndarray::Array1;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::data::axes::power_iteration;
use crate::data::statistics::{Weighted, effective_size};
use crate::data::{Points, Rng};
use crate::error::Result;
use crate::kernel::{Centred, blocks};

/// One or more weighted rows, measured from their mean.
#[derive(Debug)]
pub(super) struct Group<'a> {
    /// The table that the rows are from.
    points: &'a Points<'a>,
    rows: Centred,
    pub mean: Array1<f64>,
    /// The mean squared distance from the mean.
    pub variance: f64,
    /// The effective sample size.
    pub count: f64,
}

impl<'a> Group<'a> {
    pub(super) fn new(points: &'a Points<'a>, rows: &[usize]) -> Self {
        let rows = points.centred(rows);
        Self {
            points,
            mean: rows.mean.clone().into(),
            variance: rows.average(rows.squared_distances()),
            count: effective_size(rows.weights().iter().copied()),
            rows,
        }
    }

    /// How far each row is from the mean along `direction`.
    pub(super) fn project(&self, direction: &[f64]) -> Vec<Weighted> {
        let weights = self.rows.weights().iter().copied();
        self.rows
            .project(direction)
            .into_iter()
            .zip(weights)
            .collect()
    }

    /// The variance along `direction`, which has unit length.
    pub(super) fn variance_along(&self, direction: &[f64]) -> f64 {
        let places = self.rows.project(direction);
        self.rows.average(places.iter().map(|place| place * place))
    }

    /// The direction of greatest variance. `None` if all rows are equal.
    ///
    /// It depends on the rows only through their covariance, which says nothing of a Gaussian
    /// sample's shape. Such a sample therefore looks as normal along it as along any fixed line.
    pub(super) fn principal_axis(&self, rng: &mut Rng) -> Result<Option<Vec<f64>>> {
        let start = (0..self.mean.len()).map(|_| rng.sample(StandardNormal));
        self.iterate(start.collect(), 30, |axis| self.rows.scatter_times(axis))
    }

    /// A direction in which the rows are skewed, from their third moments. Among many clusters it
    /// points at one of them. `None` if there is no skew to follow.
    pub(super) fn skewed_axis(&self, rng: &mut Rng) -> Result<Option<Vec<f64>>> {
        let start = self.rows.offset(rng.index(self.rows.weights().len()));
        self.iterate(start, 6, |axis| {
            let mut places = self.rows.project(axis).into_iter();
            let pull = |place: f64| place * place / self.variance;
            self.rows.combine(|| places.next().map_or(0.0, pull))
        })
    }

    fn iterate(
        &self,
        start: Vec<f64>,
        steps: usize,
        multiply: impl Fn(&[f64]) -> Vec<f64>,
    ) -> Result<Option<Vec<f64>>> {
        if !self.variance.is_normal() {
            return Ok(None);
        }
        let (dim, mut outcome) = (self.mean.len(), Ok(()));
        let work = blocks::work(self.rows.weights().len(), dim, 0);
        let axis = power_iteration(start, dim, steps, |axis| {
            outcome = outcome.clone().and(self.points.report_work(work));
            // Once cancelled, an axis that stays in place ends the iteration.
            match outcome {
                Ok(()) => multiply(axis),
                Err(_) => axis.to_vec(),
            }
        });
        outcome.map(|()| axis.iter().any(|&value| value != 0.0).then_some(axis))
    }
}
