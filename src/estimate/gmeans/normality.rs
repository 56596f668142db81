//! Whether one cluster is Gaussian, and how to split it if not.

use std::f64::consts::PI;

use ndarray::{Array2, Axis, aview1, stack};
use rand::seq::SliceRandom;

use super::anderson_darling::{Correction, p_value};
use crate::data::{Points, Rng};
use crate::error::Result;
use crate::estimate::counts::Sample;
use crate::estimate::group::Group;
use crate::estimate::splitting::CONVERGE;
use crate::lloyd::Solver;

/// The test has no power on fewer observations, and its level is not known.
const MIN_TESTED: f64 = 8.0;

/// The share of the significance level that goes to the test along a skewed axis.
const SKEW_TEST_SHARE: f64 = 0.1;

/// In fewer columns, clusters that are apart are too narrow along any line to blur together. The
/// skew test would then only find the rows that overlapping neighbours have exchanged.
const SKEW_TEST_MIN_COLUMNS: usize = 12;

/// Decides whether rows are one Gaussian.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Test {
    pub significance: f64,
    pub is_published: bool,
}

/// A cluster that failed the test, and two centres from which to split it.
#[derive(Clone)]
pub(super) struct Rejection {
    pub p_value: f64,
    pub children: Array2<f64>,
}

impl Test {
    pub(super) fn run(
        self,
        sample: &Sample<'_>,
        rows: &[usize],
        rng: &mut Rng,
    ) -> Result<Option<Rejection>> {
        if sample.exact.distinct(rows.iter().copied()).nth(1).is_none() {
            return Ok(None);
        }
        let points = if self.is_published {
            &sample.exact
        } else {
            &sample.jittered
        };
        let mut rows = rows.to_vec();
        if !self.is_published {
            // A heavy row comes as a run of copies, which says nothing of the cluster's shape.
            rows.sort_unstable();
            rows.dedup_by(|a, b| points.rows().compare(*a, *b).is_eq());
        }
        let rows = &rows[..];
        let group = Group::new(points, rows);
        let Some(axis) = group.principal_axis(rng)? else {
            return Ok(None);
        };
        // Where the halves of a Gaussian have their means.
        let step = &aview1(&axis) * (2.0 * group.variance_along(&axis) / PI).sqrt();
        let mut children = stack![Axis(0), &group.mean - &step, &group.mean + &step];

        let p_value = if self.is_published {
            children = two_means(points, rows, children)?;
            p_along(
                &group,
                &(&children.row(0) - &children.row(1)).to_vec(),
                Correction::Published,
            )
        } else if group.count < MIN_TESTED {
            1.0
        } else if points.dim() < SKEW_TEST_MIN_COLUMNS || group.count < 4.0 * MIN_TESTED {
            p_along(&group, &axis, Correction::Calibrated)
        } else {
            match p_along(&group, &axis, Correction::Calibrated) / (1.0 - SKEW_TEST_SHARE) {
                p_value if p_value < self.significance => p_value,
                _ => p_along_skewed_axis(points, rows, rng)? / SKEW_TEST_SHARE,
            }
        };
        Ok((p_value < self.significance).then_some(Rejection { p_value, children }))
    }
}

/// Many clusters can blur into a bell along the principal axis, but on a line towards one of them
/// it stands out. Half of the rows choose the line, so it is fair to the other half.
fn p_along_skewed_axis(points: &Points<'_>, rows: &[usize], rng: &mut Rng) -> Result<f64> {
    let mut shuffled = rows.to_vec();
    shuffled.shuffle(rng);
    let (choosing, held_out) = shuffled.split_at(rows.len() / 2);
    let held_out = Group::new(points, held_out);
    let line = Group::new(points, choosing).skewed_axis(rng)?;
    Ok(line
        .filter(|_| held_out.count >= MIN_TESTED)
        .map_or(1.0, |line| {
            p_along(&held_out, &line, Correction::Calibrated)
        }))
}

fn p_along(group: &Group<'_>, line: &[f64], correction: Correction) -> f64 {
    p_value(group.project(line), group.count, correction)
}

/// Runs 2-means on `rows`, which are not all equal.
pub(super) fn two_means(
    points: &Points<'_>,
    rows: &[usize],
    start: Array2<f64>,
) -> Result<Array2<f64>> {
    let fit = Solver::for_passes(&points.select(rows), 1).run(start, CONVERGE)?;
    Ok(fit.centres)
}
