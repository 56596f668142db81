//! The rounds of testing, splitting and refitting.

use std::f64::consts::PI;

use ndarray::{Array1, Array2, Axis, stack};

use super::anderson_darling::{Correction, p_value};
use crate::data::{Points, Progress, Rng};
use crate::error::{Error, Result};
use crate::estimate::counts::Sample;
use crate::estimate::group::{CONVERGE, Group, Trail, stacked, with_pairs_joined};
use crate::kernel::blocks;
use crate::lloyd::{Fit, Solver, cheapest_merges};

/// The test has no power on fewer observations, and its level is not known.
const MIN_TESTED: f64 = 8.0;

/// Decides whether rows are one Gaussian.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Test {
    pub significance: f64,
    pub is_published: bool,
}

/// A cluster that failed the test, and the two centres to replace it.
struct Rejection {
    p_value: f64,
    children: Array2<f64>,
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
        let p_along = |line: &Array1<f64>, correction| {
            p_value(group.project(line), group.count(), correction)
        };
        let children = || two_means(&sample.exact.select(rows), &group, &axis);
        let rejection = if self.is_published {
            children()?.map(|children| Rejection {
                p_value: p_along(
                    &(&children.row(0) - &children.row(1)),
                    Correction::Published,
                ),
                children,
            })
        } else if group.count() >= MIN_TESTED
            && let p_value = p_along(&axis, Correction::Calibrated)
            && p_value < self.significance
        {
            children()?.map(|children| Rejection { p_value, children })
        } else {
            None
        };
        Ok(rejection.filter(|rejection| rejection.p_value < self.significance))
    }

    /// Tests each set of rows.
    fn run_all(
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

/// One search on one sample.
pub(super) struct Rounds<'a> {
    pub sample: &'a Sample<'a>,
    pub test: Test,
    /// Turns proposed centres into as many that fit the sample, and labels it with them.
    pub refit: &'a dyn Fn(&mut Solver<'_>, Array2<f64>) -> Result<Fit>,
    pub solver: Solver<'a>,
    pub trail: Trail,
}

impl Rounds<'_> {
    /// Splits until every cluster passes or there are `most`. Also returns whether some still fail.
    pub(super) fn grow(
        &mut self,
        mut centres: Array2<f64>,
        most: usize,
        rng: &mut Rng,
    ) -> Result<(Fit, bool)> {
        loop {
            let fit = (self.refit)(&mut self.solver, centres)?;
            let outcomes = self
                .test
                .run_all(self.sample, &self.solver.members(fit.k()), rng)?;
            let numbered = outcomes.into_iter().enumerate();
            let mut failed: Vec<_> = numbered
                .filter_map(|(cluster, outcome)| Some((cluster, outcome?)))
                .collect();
            self.record(&fit, failed.len())?;
            if failed.is_empty() || fit.k() >= most {
                return Ok((fit, !failed.is_empty()));
            }

            failed.sort_by(|a, b| a.1.p_value.total_cmp(&b.1.p_value));
            let mut next: Vec<Array1<f64>> = fit
                .centres
                .rows()
                .into_iter()
                .map(|centre| centre.to_owned())
                .collect();
            for (cluster, Rejection { children, .. }) in failed.into_iter().take(most - fit.k()) {
                next[cluster] = children.row(0).to_owned();
                next.push(children.row(1).to_owned());
            }
            centres = stacked(&next);
        }
    }

    /// Joins neighbours that pass the test together, while there are more than `least` clusters.
    ///
    /// An early boundary may run through a Gaussian, and both sides then fail and are split.
    pub(super) fn rejoin(&mut self, mut fit: Fit, least: usize, rng: &mut Rng) -> Result<Fit> {
        loop {
            let (members, merges) = (self.solver.members(fit.k()), cheapest_merges(&fit));
            let unions: Vec<_> = merges
                .iter()
                .map(|merge| merge.pair.map(|cluster| &members[cluster][..]).concat())
                .collect();
            let outcomes = self.test.run_all(self.sample, &unions, rng)?;

            let passed = merges
                .iter()
                .zip(outcomes)
                .filter(|(_, outcome)| outcome.is_none());
            let pairs = passed
                .map(|(merge, _)| merge.pair)
                .take(fit.k().saturating_sub(least));
            let centres = with_pairs_joined(&fit, pairs);
            if centres.nrows() == fit.k() {
                return Ok(fit);
            }
            fit = (self.refit)(&mut self.solver, centres)?;
            let outcomes = self
                .test
                .run_all(self.sample, &self.solver.members(fit.k()), rng)?;
            self.record(&fit, outcomes.iter().flatten().count())?;
        }
    }

    fn record(&mut self, fit: &Fit, failures: usize) -> Result<()> {
        self.trail
            .record(fit.k(), fit.error() * self.sample.scale, failures as f64);
        self.sample.exact.report(Progress::Tried { k: fit.k() })
    }
}
