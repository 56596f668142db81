//! The rounds of testing, splitting and refitting.

use std::collections::BTreeMap;

use ndarray::Array2;

use super::normality::{Rejection, Test, two_means};
use crate::data::{Progress, Rng};
use crate::error::Result;
use crate::estimate::counts::Sample;
use crate::estimate::splitting::{CurveBuilder, with_pairs_joined};
use crate::kernel::blocks;
use crate::lloyd::{Fit, Solver, cheapest_merges};

/// One search on one sample.
pub(super) struct Rounds<'a> {
    pub sample: &'a Sample<'a>,
    pub test: Test,
    /// Turns proposed centres into as many that fit the sample, and labels it with them.
    pub refit: &'a dyn Fn(&mut Solver<'_>, Array2<f64>) -> Result<Fit>,
    pub solver: Solver<'a>,
    pub curve: CurveBuilder,
    /// The verdict on each set of rows so far. To test one twice would raise the level.
    pub verdicts: BTreeMap<Vec<usize>, Option<Rejection>>,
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
            let members = self.solver.members(fit.k());
            let outcomes = self.test_each(&members, rng)?;
            let numbered = outcomes.into_iter().enumerate();
            let mut failed: Vec<_> = numbered
                .filter_map(|(cluster, outcome)| Some((cluster, outcome?)))
                .collect();
            self.record(&fit, failed.len())?;
            if failed.is_empty() || fit.k() >= most {
                return Ok((fit, !failed.is_empty()));
            }

            failed.sort_by(|a, b| a.1.p_value.total_cmp(&b.1.p_value));
            failed.truncate(most - fit.k());
            let points = &self.sample.exact;
            let splits = blocks::map(failed.into_iter(), self.work(), |(cluster, rejection)| {
                (
                    cluster,
                    two_means(points, &members[cluster], rejection.children),
                )
            });
            centres = fit.centres;
            for (cluster, children) in splits {
                let children = children?;
                centres.row_mut(cluster).assign(&children.row(0));
                (centres.push_row(children.row(1))).expect("the children are as wide");
            }
        }
    }

    /// Joins neighbours that pass the test together, while there are more than `least` clusters.
    ///
    /// An early boundary may run through a Gaussian, and both sides then fail and are split. Also
    /// returns whether `least` kept such neighbours apart.
    pub(super) fn rejoin(
        &mut self,
        mut fit: Fit,
        least: usize,
        rng: &mut Rng,
    ) -> Result<(Fit, bool)> {
        loop {
            let (members, merges) = (self.solver.members(fit.k()), cheapest_merges(&fit));
            let unions: Vec<_> = merges
                .iter()
                .map(|merge| merge.pair.map(|cluster| &members[cluster][..]).concat())
                .collect();
            let outcomes = self.test_each(&unions, rng)?;

            let has_pairs = outcomes.iter().any(Option::is_none);
            let passed = merges
                .iter()
                .zip(outcomes)
                .filter(|(_, outcome)| outcome.is_none());
            let pairs = passed
                .map(|(merge, _)| merge.pair)
                .take(fit.k().saturating_sub(least));
            let centres = with_pairs_joined(&fit, pairs);
            if centres.nrows() == fit.k() {
                return Ok((fit, has_pairs));
            }
            fit = (self.refit)(&mut self.solver, centres)?;
            let outcomes = self.test_each(&self.solver.members(fit.k()), rng)?;
            self.record(&fit, outcomes.iter().flatten().count())?;
        }
    }

    /// The verdict on each set of rows.
    fn test_each(&mut self, sets: &[Vec<usize>], rng: &mut Rng) -> Result<Vec<Option<Rejection>>> {
        let (test, sample) = (self.test, self.sample);
        let untested = sets
            .iter()
            .filter(|&rows| !self.verdicts.contains_key(rows));
        let jobs = untested.map(|rows| (rows, rng.fork()));
        let run =
            |(rows, mut rng): (&Vec<usize>, Rng)| (rows.clone(), test.run(sample, rows, &mut rng));
        for (rows, verdict) in blocks::map(jobs, self.work(), run) {
            self.verdicts.insert(rows, verdict?);
        }
        Ok(sets
            .iter()
            .map(|rows| self.verdicts[rows].clone())
            .collect())
    }

    fn work(&self) -> usize {
        blocks::work(self.sample.exact.len(), self.sample.exact.dim(), 400)
    }

    fn record(&mut self, fit: &Fit, failures: usize) -> Result<()> {
        self.curve
            .record(fit.k(), fit.error() * self.sample.scale, failures as f64);
        self.sample.exact.report(Progress::Tried { k: fit.k() })
    }
}
