//! Whether one cluster is Gaussian, and how to split it if not.

use std::f64::consts::PI;

use ndarray::{Array1, Array2, Axis, stack};
use rand::seq::SliceRandom;

use super::anderson_darling::{Correction, p_value};
use crate::data::{Points, Rng};
use crate::error::{Error, Result};
use crate::estimate::counts::Sample;
use crate::estimate::group::{CONVERGE, Group};
use crate::kernel::blocks;
use crate::lloyd::Solver;

/// The test has no power on fewer observations, and its level is not known.
const MIN_TESTED: f64 = 8.0;

/// Decides whether rows are one Gaussian.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Test {
    pub significance: f64,
    pub is_published: bool,
}

/// A cluster that failed the test, and the two centres to replace it.
pub(super) struct Rejection {
    pub p_value: f64,
    pub children: Array2<f64>,
}

impl Test {
    fn run(self, sample: &Sample<'_>, rows: &[usize], rng: &mut Rng) -> Result<Option<Rejection>> {
        let points = if self.is_published {
            &sample.exact
        } else {
            &sample.spread
        };
        let group = Group::new(points, rows);
        let Some(axis) = group.principal_axis(rng) else {
            return Ok(None);
        };
        let children = |rows: &[usize]| two_means(&sample.exact.select(rows), &group, &axis);
        if self.is_published {
            let rejection = children(rows)?.map(|children| Rejection {
                p_value: p_along(&group, &between(&children), Correction::Published),
                children,
            });
            return Ok(rejection.filter(|rejection| rejection.p_value < self.significance));
        }
        if group.count() < MIN_TESTED {
            return Ok(None);
        }

        // Two tests share the level, except on a line, which has only the one direction.
        let has_second_test = points.dim() > 1 && group.count() >= 4.0 * MIN_TESTED;
        let tests = if has_second_test { 2.0 } else { 1.0 };
        let mut p_value = tests * p_along(&group, &axis, Correction::Calibrated);
        if has_second_test && p_value >= self.significance {
            // Many clusters can blur into a bell along the principal axis. A fitted line parts
            // them, and is fair to the rows that it was not fitted to.
            let mut shuffled = rows.to_vec();
            shuffled.shuffle(rng);
            let (fitted, held_out) = shuffled.split_at(rows.len() / 2);
            let held_out = Group::new(points, held_out);
            if held_out.count() >= MIN_TESTED
                && let Some(halves) = children(fitted)?
            {
                p_value = tests * p_along(&held_out, &between(&halves), Correction::Calibrated);
            }
        }
        if p_value >= self.significance {
            return Ok(None);
        }
        Ok(children(rows)?.map(|children| Rejection { p_value, children }))
    }

    /// Tests each set of rows.
    pub(super) fn run_all(
        self,
        sample: &Sample<'_>,
        sets: &[Vec<usize>],
        rng: &mut Rng,
    ) -> Result<Vec<Option<Rejection>>> {
        let work = blocks::work(sample.exact.len(), sample.exact.dim(), 400);
        let jobs = sets.iter().map(|rows| (rows, rng.fork()));
        blocks::map(jobs, work, |(rows, mut rng)| {
            self.run(sample, rows, &mut rng)
        })
        .into_iter()
        .collect()
    }
}

fn p_along(group: &Group, line: &Array1<f64>, correction: Correction) -> f64 {
    p_value(group.project(line), group.count(), correction)
}

fn between(centres: &Array2<f64>) -> Array1<f64> {
    &centres.row(0) - &centres.row(1)
}

/// 2-means from the points where a Gaussian's halves have their means. `None` if all rows are equal.
fn two_means(
    points: &Points<'_>,
    group: &Group,
    axis: &Array1<f64>,
) -> Result<Option<Array2<f64>>> {
    let step = axis * (2.0 * group.variance_along(axis) / PI).sqrt();
    let start = stack![Axis(0), &group.mean - &step, &group.mean + &step];
    match Solver::for_passes(points, 1).run(start, CONVERGE) {
        Err(Error::TooFewDistinctRows { .. }) => Ok(None),
        fit => Ok(Some(fit?.centres)),
    }
}
