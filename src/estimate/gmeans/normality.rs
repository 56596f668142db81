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

/// The share of the significance level that goes to the second test.
const SECOND_SHARE: f64 = 0.1;

/// In fewer columns, clusters that are apart are too narrow along any line to blur together. The
/// second test would then only find the rows that overlapping neighbours have traded.
const MIN_BLURRING_COLUMNS: usize = 12;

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
        let children = || two_means(&sample.exact.select(rows), &group, &axis);
        if self.is_published {
            let rejection = children()?.map(|children| Rejection {
                p_value: p_along(&group, &between(&children), Correction::Published),
                children,
            });
            return Ok(rejection.filter(|rejection| rejection.p_value < self.significance));
        }
        if group.count() < MIN_TESTED {
            return Ok(None);
        }

        let mut p_value = p_along(&group, &axis, Correction::Calibrated);
        if points.dim() >= MIN_BLURRING_COLUMNS && group.count() >= 4.0 * MIN_TESTED {
            p_value /= 1.0 - SECOND_SHARE;
            if p_value >= self.significance {
                p_value = p_towards_a_clump(points, rows, rng) / SECOND_SHARE;
            }
        }
        if p_value >= self.significance {
            return Ok(None);
        }
        Ok(children()?.map(|children| Rejection { p_value, children }))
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

/// Many clusters can blur into a bell along the principal axis, but on a line towards one of them
/// it stands out. Half of the rows choose the line, so it is fair to the other half.
fn p_towards_a_clump(points: &Points<'_>, rows: &[usize], rng: &mut Rng) -> f64 {
    let mut shuffled = rows.to_vec();
    shuffled.shuffle(rng);
    let (choosing, held_out) = shuffled.split_at(rows.len() / 2);
    let held_out = Group::new(points, held_out);
    Group::new(points, choosing)
        .skewed_axis(rng)
        .filter(|_| held_out.count() >= MIN_TESTED)
        .map_or(1.0, |line| {
            p_along(&held_out, &line, Correction::Calibrated)
        })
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
