//! Turns weighted, repeated or rounded rows into observations that a statistical test can count.
//!
//! Only the proportions of the weights are used, so scaling them or repeating the whole table
//! changes nothing, but for [`Counts::is_point_masses`]. Equal rows are separate observations where
//! rounding explains them, as in a histogram. Elsewhere they are copies of one observation, which
//! weighs more but proves no more.

mod rounding;

use crate::data::statistics::{SystematicDraw, effective_size, quantile};
use crate::data::{Points, Rng, equal_rows};
use crate::error::Result;
use crate::kernel::{Rows, squared_distance};
use crate::lloyd::total_scatter;

/// Up to this many distinct values are as likely to be separate groups as a sample of anything.
const FEW_VALUES: usize = 12;

/// Up to this many distinct values are too few to be a sample of anything.
const VERY_FEW_VALUES: usize = 5;

/// Groups of rows lie this many times further apart than any row from its nearest neighbour.
const GROUPS_APART: f64 = 4.0;

/// Values are much repeated if most occur at least this often.
const MUCH_REPEATED: f64 = 8.0;

/// A weight within this of a whole number of units is one.
const WHOLE_SLACK: f64 = 1e-3;

/// Off a grid, a row is many observations only if it outweighs the ordinary ones by this factor.
const HEAVY_RATIO: f64 = 4.0;

/// How many observations the rarest point mass counts as.
pub(super) const POINT_MASS_OBSERVATIONS: usize = 30;

/// The distinct rows of a table, and how many observations each stands for.
#[derive(Debug)]
pub(crate) struct Counts<'a> {
    points: &'a Points<'a>,
    /// Where each distinct row first occurs.
    rows: Vec<u32>,
    /// The summed weight of each.
    weights: Vec<f64>,
    /// The weight of one observation. A lighter row is still one.
    unit: f64,
    /// How many there are in all.
    observations: f64,
    /// The step that each column was rounded to, or 0.
    steps: Vec<f64>,
    /// Whether rounding explains equal rows.
    is_histogram: bool,
}

/// Observations drawn from [`Counts`]. Their weights add up to their effective number.
#[derive(Debug)]
pub(crate) struct Sample<'a> {
    /// The rows as they are, which may repeat.
    pub exact: Points<'a>,
    /// The same rows, each moved at random within its rounding step, with the heaviest weights capped.
    pub jittered: Points<'a>,
    /// The table's weight for each unit of weight here.
    pub scale: f64,
    /// Whether every observation is here.
    pub is_complete: bool,
}

impl Sample<'_> {
    /// What turns an error on the jittered rows into an inertia of the table.
    ///
    /// Jittering rows and capping weights can add any amount of scatter, which the table lacks.
    pub(crate) fn inertia_scale(&self) -> Result<f64> {
        let (exact, jittered) = (total_scatter(&self.exact)?, total_scatter(&self.jittered)?);
        Ok(self.scale
            * if exact < jittered {
                exact / jittered
            } else {
                1.0
            })
    }
}

impl<'a> Counts<'a> {
    /// Takes one pass over the rows.
    pub(crate) fn new(points: &'a Points<'a>) -> Result<Self> {
        points.ensure_room_to_search(2 * points.len().min(rounding::PROBES))?;
        let (rows, weights) = equal_rows(points);
        let steps = rounding::steps(points, &rows, &weights);
        let is_even = weights.iter().all(|&weight| weight == weights[0]);
        let is_histogram = !is_even && rounding::fills_grid(points, &rows, &steps);
        let unit = if is_even {
            weights[0]
        } else if is_histogram {
            common_unit(&weights, 64).unwrap_or_else(|| quantile(&weights, 0.1))
        } else {
            HEAVY_RATIO * heaviest_ordinary(&weights)
        };
        Ok(Self {
            points,
            rows,
            observations: weights
                .iter()
                .map(|&weight| observations(weight, unit))
                .sum(),
            weights,
            unit,
            steps,
            is_histogram,
        })
    }

    /// The same, but outside a histogram of counts even the heaviest row is one observation.
    pub(crate) fn each_once(self) -> Self {
        if self.is_histogram && common_unit(&self.weights, 64).is_some() {
            return self;
        }
        Self {
            unit: f64::INFINITY,
            observations: self.rows.len() as f64,
            ..self
        }
    }

    /// Whether a [`sample`](Self::sample) of this `size` has every observation.
    pub(crate) fn is_complete_at(&self, size: usize) -> bool {
        self.observations <= 2.0 * size as f64
    }

    /// The summed weight of each distinct row.
    pub(crate) fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// Each distinct row once, with the weight of all its copies.
    pub(crate) fn merged(&self) -> Points<'a> {
        let points = self.points;
        if self.rows.len() == points.len() {
            return points.borrowed();
        }
        let rows = Vec::from_iter(self.rows.iter().map(|&row| row as usize));
        points.derive(
            points.rows().select(&rows),
            Some(self.weights.clone().into()),
        )
    }

    /// The weight of one observation, for methods that take weights as frequencies.
    pub(crate) fn frequency_unit(&self) -> f64 {
        let lightest = self.weights.iter().copied().fold(f64::INFINITY, f64::min);
        if self.is_point_masses() {
            lightest / POINT_MASS_OBSERVATIONS as f64
        } else {
            lightest
        }
    }

    /// Whether a few distinct rows are point masses, each a cluster, rather than a sample.
    ///
    /// Proportions decide where they can, so thirty 0s and thirty 10s are the same table as one of
    /// each. Six to twelve scattered rows are a sample unless they are much repeated, and if all
    /// are repeated alike only the counts themselves show that.
    pub(crate) fn is_point_masses(&self) -> bool {
        let is_repeated =
            |unit: f64| quantile(&self.weights, 0.5) / unit + WHOLE_SLACK >= MUCH_REPEATED;
        self.rows.len() <= FEW_VALUES
            && self.rounding_error() == 0.0
            && !self.is_grouped()
            && (self.rows.len() <= VERY_FEW_VALUES
                || is_repeated(1.0)
                || common_unit(&self.weights, 4096).is_some_and(is_repeated))
    }

    /// Whether every distinct row has a near neighbour, yet such steps do not link them all.
    fn is_grouped(&self) -> bool {
        let values: Vec<_> = self
            .rows
            .iter()
            .map(|&row| self.points.rows().row(row as usize))
            .collect();
        let distance = |a: usize, b: usize| squared_distance(&values[a], &values[b]);
        let all = 0..values.len();
        let nearest = |a| {
            all.clone()
                .filter(|&b| b != a)
                .map(|b| distance(a, b))
                .fold(f64::INFINITY, f64::min)
        };
        let reach = GROUPS_APART.powi(2) * all.clone().map(nearest).fold(0.0, f64::max);
        let (mut linked, mut apart): (Vec<usize>, Vec<usize>) = all.partition(|&row| row == 0);
        while let Some(row) = linked.pop() {
            linked.extend(apart.extract_if(.., |other| distance(row, *other) < reach));
        }
        !apart.is_empty()
    }

    /// Where each distinct row first occurs.
    pub(crate) fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// The share of the weight that is in the rows for which `holds`.
    pub(crate) fn share(&self, holds: impl Fn(usize) -> bool) -> f64 {
        let rows = self.rows.iter().zip(&self.weights);
        let part: f64 = rows
            .filter(|(row, _)| holds(**row as usize))
            .map(|(_, weight)| weight)
            .sum();
        part / self.weights.iter().sum::<f64>()
    }

    /// The squared error that rounding hides in each row: 0 if no column is rounded.
    pub(crate) fn rounding_error(&self) -> f64 {
        self.steps.iter().map(|step| step * step / 12.0).sum()
    }

    /// About how many rows a [`sample`](Self::sample) of this `size` has.
    pub(crate) fn sample_len(&self, size: usize) -> usize {
        if self.is_complete_at(size) {
            self.observations as usize
        } else {
            size
        }
    }

    /// Every observation if there are at most twice `size`, and otherwise about `size` of them.
    pub(crate) fn sample(&self, size: usize, rng: &mut Rng) -> Sample<'a> {
        self.boosted_sample(size, |_| 1.0, rng)
    }

    /// As [`sample`](Self::sample), with each row of the table drawn `boost(row)` times as often,
    /// and weighing that much less.
    pub(crate) fn boosted_sample(
        &self,
        size: usize,
        boost: impl Fn(usize) -> f64,
        rng: &mut Rng,
    ) -> Sample<'a> {
        let is_complete = self.is_complete_at(size);
        let rate = size as f64 / self.weights.iter().sum::<f64>();

        let (mut picks, mut draw) = (Vec::new(), SystematicDraw::new(rng));
        for (&row, &weight) in self.rows.iter().zip(&self.weights) {
            let (row, available) = (row as usize, observations(weight, self.unit));
            let expected = weight * rate * boost(row);
            if is_complete || expected >= available {
                picks.extend(std::iter::repeat_n(
                    (row, weight / available),
                    available as usize,
                ));
                continue;
            }
            picks.extend(std::iter::repeat_n(
                (row, weight / expected),
                draw.picks(expected),
            ));
        }
        if self.unit.is_infinite() {
            picks.dedup_by(|next, pick| {
                pick.1 += next.1 * f64::from(next.0 == pick.0);
                next.0 == pick.0
            });
        }
        self.assemble(picks, is_complete, rng)
    }

    fn assemble(&self, picks: Vec<(usize, f64)>, is_complete: bool, rng: &mut Rng) -> Sample<'a> {
        let (rows, mut weights): (Vec<usize>, Vec<f64>) = picks.into_iter().unzip();
        let is_even = weights
            .iter()
            .all(|weight| (weight / weights[0] - 1.0).abs() < 1e-9);
        // A few rows that outweigh the rest would leave a test with nothing else to count.
        let cap = HEAVY_RATIO * quantile(&weights, 0.9);
        let mut capped: Vec<f64> = weights.iter().map(|weight| weight.min(cap)).collect();
        let scale = scale_to_effective_size(&mut weights);
        scale_to_effective_size(&mut capped);

        let exact = || match rows.iter().copied().eq(0..self.points.len()) {
            true => self.points.rows().borrowed(),
            false => self.points.rows().select(&rows),
        };
        let jittered = if self.steps.iter().any(|&step| step > 0.0) {
            let mut values = Vec::from_iter(self.points.centres_at(&rows));
            for (value, &step) in values.iter_mut().zip(self.steps.iter().cycle()) {
                if step > 0.0 {
                    *value += step * (rng.uniform() - 0.5);
                }
            }
            Rows::new(values, self.points.dim())
        } else {
            exact()
        };
        let with_weights =
            |rows, weights: Vec<f64>| self.points.derive(rows, (!is_even).then(|| weights.into()));
        Sample {
            exact: with_weights(exact(), weights),
            jittered: with_weights(jittered, capped),
            scale,
            is_complete,
        }
    }
}

/// Scales `weights` to add up to Kish's effective sample size. Returns what they were divided by.
fn scale_to_effective_size(weights: &mut [f64]) -> f64 {
    let scale = weights.iter().sum::<f64>() / effective_size(weights.iter().copied());
    weights.iter_mut().for_each(|weight| *weight /= scale);
    scale
}

/// How many observations a row of this `weight` stands for.
fn observations(weight: f64, unit: f64) -> f64 {
    ((weight / unit + WHOLE_SLACK) as u64).max(1) as f64
}

/// The largest weight that all are whole multiples of, if the lightest is at most `most` of it.
fn common_unit(weights: &[f64], most: u32) -> Option<f64> {
    let lightest = weights.iter().copied().fold(f64::INFINITY, f64::min);
    (1..=most)
        .map(|parts| lightest / f64::from(parts))
        .find(|unit| {
            weights.iter().all(|weight| {
                let count = weight / unit;
                // Weights in `f32` hold seven digits.
                (count - count.round()).abs() <= WHOLE_SLACK.max(1e-6 * count)
            })
        })
}

/// The last of the weights that rise from the lighter nine tenths with no jump of [`HEAVY_RATIO`].
fn heaviest_ordinary(weights: &[f64]) -> f64 {
    let mut ordinary = quantile(weights, 0.9);
    let mut heavy: Vec<f64> = weights.iter().copied().filter(|&w| w > ordinary).collect();
    heavy.sort_unstable_by(f64::total_cmp);
    for weight in heavy {
        if weight <= HEAVY_RATIO * ordinary {
            ordinary = weight;
        }
    }
    ordinary
}
