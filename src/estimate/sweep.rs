//! A good clustering at each of many k, for little more than the price of one.
//!
//! The sweep climbs by splitting the clusters that gain most, to well above the k of interest, and
//! walks back down by merging the cheapest pairs. Every true cluster has a centre of its own by the
//! top, and the merges take away the spare ones, so the way down avoids the local optima that
//! separate fits get stuck in.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use ndarray::{Array2, Axis};

use crate::data::{Points, Progress};
use crate::error::{Error, Result};
use crate::kernel::blocks;
use crate::lloyd::{Fit, Solver, Split, Stop, cheapest_merges};

/// The way up need only spread the centres.
const UPWARD: Stop = Stop::new(4, 1e-2);
const DOWNWARD: Stop = Stop::new(20, 2e-4);

/// The best fit seen at each k tried.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sweep {
    levels: BTreeMap<usize, Fit>,
}

impl Sweep {
    /// Every k of `range`, with errors that never rise. It ends early if the rows run out.
    pub(crate) fn over(points: &Points<'_>, range: RangeInclusive<usize>) -> Result<Self> {
        let (first, last) = range.into_inner();
        let top = points
            .distinct(0..points.len())
            .take(last + last / 2 + 2)
            .count();
        // It keeps the centres of every level, and copies the rows to index and to split them.
        let levels = top.saturating_sub(first) / 2 + 8;
        points
            .ensure_room_to_search(top.saturating_mul(levels).saturating_add(2 * points.len()))?;
        let (mut sweep, mut solver) = (Self::default(), Solver::new(points));
        let mut top = sweep.ascend(&mut solver, points.centres_at(&[0]), top)?;
        if top < first {
            // A row too light to show in any sum cannot be split off, but can still be a centre.
            let rows: Vec<usize> = points.distinct(0..points.len()).take(first).collect();
            if let Some(fit) = run_if_possible(&mut solver, points.centres_at(&rows))? {
                top = fit.k();
                sweep.offer(fit);
            }
        }
        sweep.descend(&mut solver, first..=top, |_| 1)?;
        sweep.repair_rises(&mut solver)?;
        sweep
            .levels
            .retain(|k, _| (first.min(top)..=last).contains(k));
        Ok(sweep)
    }

    pub(crate) fn get(&self, k: usize) -> Option<&Fit> {
        self.levels.get(&k)
    }

    /// The fits, in rising order of k.
    pub(crate) fn fits(&self) -> impl DoubleEndedIterator<Item = &Fit> + Clone {
        self.levels.values()
    }

    /// Keeps `fit` if it is the best so far at its k.
    pub(crate) fn offer(&mut self, fit: Fit) {
        // A tie goes to the earlier fit, whatever the rounding in these units.
        let is_better = |kept: &Fit| fit.error() < kept.error() * (1.0 - 1e-7);
        if self.get(fit.k()).is_none_or(is_better) {
            self.levels.insert(fit.k(), fit);
        }
    }

    /// Climbs from `start` to `top` clusters, half as many again at each step. Returns the k
    /// reached, which is lower if no cluster can be split.
    pub(crate) fn ascend(
        &mut self,
        solver: &mut Solver<'_>,
        start: Array2<f64>,
        top: usize,
    ) -> Result<usize> {
        let mut fit = solver.run(start, UPWARD)?;
        loop {
            let k = fit.k();
            let count = (k / 2).max(1).min(top.saturating_sub(k));
            let finer = split(solver, &fit, count)?;
            self.offer(fit);
            match finer {
                Some(finer) => fit = finer,
                None => return Ok(k),
            }
        }
    }

    /// Walks down `range` from its end, which has been tried, by up to `stride(k)` merges a step.
    pub(crate) fn descend(
        &mut self,
        solver: &mut Solver<'_>,
        range: RangeInclusive<usize>,
        stride: impl Fn(usize) -> usize,
    ) -> Result<()> {
        let (bottom, mut k) = range.into_inner();
        while k > bottom {
            let centres = merged(&self.levels[&k], stride(k).clamp(1, k - bottom));
            k = centres.nrows();
            self.offer(solver.run(centres, DOWNWARD)?);
            solver.points().report(Progress::Tried { k })?;
        }
        Ok(())
    }

    /// Replaces each fit that is worse than the one below by a split of that one.
    pub(crate) fn repair_rises(&mut self, solver: &mut Solver<'_>) -> Result<()> {
        let tried: Vec<usize> = self.levels.keys().copied().collect();
        for pair in tried.windows(2) {
            let coarse = &self.levels[&pair[0]];
            if self.levels[&pair[1]].error() > coarse.error() {
                solver.assign(&coarse.centres);
                if let Some(finer) = split(solver, coarse, pair[1] - pair[0])? {
                    self.levels.insert(finer.k(), finer);
                }
            }
        }
        Ok(())
    }
}

/// `fit`, the solver's last, with up to `count` of its clusters halved. `None` if none can be.
fn split(solver: &mut Solver<'_>, fit: &Fit, count: usize) -> Result<Option<Fit>> {
    if count == 0 {
        return Ok(None);
    }
    let points = solver.points();
    let halves = blocks::map(
        solver.members(fit.k()).into_iter().enumerate(),
        blocks::work(points.len(), points.dim(), 128),
        |(cluster, rows)| Some((cluster, Split::across_principal_axis(points, &rows)?)),
    );
    let mut halves: Vec<_> = halves.into_iter().flatten().collect();
    points.report_work(blocks::work(points.len(), points.dim(), 1024))?;
    if halves.is_empty() {
        return Ok(None);
    }
    halves.sort_by(|a, b| b.1.gain.total_cmp(&a.1.gain));

    let mut centres = fit.centres.clone();
    for (cluster, halves) in halves.iter().take(count) {
        centres.row_mut(*cluster).assign(&halves.centres.row(0));
        centres
            .push_row(halves.centres.row(1))
            .expect("the halves are as wide as the centres");
    }
    run_if_possible(solver, centres)
}

/// A short run from `centres`, unless they outnumber the rows that can be told apart.
fn run_if_possible(solver: &mut Solver<'_>, centres: Array2<f64>) -> Result<Option<Fit>> {
    match solver.run(centres, UPWARD) {
        // Rows can differ by less than a squared distance shows.
        Err(Error::TooFewDistinctRows { .. }) => Ok(None),
        fit => fit.map(Some),
    }
}

/// The centres of `fit` after its cheapest merges, up to `count` and no two on one cluster.
fn merged(fit: &Fit, count: usize) -> Array2<f64> {
    let (mut centres, mut freed) = (fit.centres.clone(), Vec::new());
    let cheapest = cheapest_merges(fit).into_iter().take(count);
    for pair @ [a, b] in fit.disjoint(cheapest.map(|merge| merge.pair)) {
        centres.row_mut(a).assign(&fit.joint_centre(pair));
        freed.push(b);
    }
    // The last centres fill the holes, so that the other rows keep their labels.
    let mut kept: Vec<usize> = (0..fit.k()).collect();
    freed.sort_unstable();
    for &hole in freed.iter().rev() {
        kept.swap_remove(hole);
    }
    centres.select(Axis(0), &kept)
}
