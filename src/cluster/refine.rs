//! Moves centres out of local optima, by merging in one place and splitting in another.
//!
//! A swap whose split gains more than its merge costs is sure to help, and all such are made at
//! once. Both figures are pessimistic, because they let no other row move, so near misses are
//! tried too, one at a time. Among well-separated clusters that all have their centre, the best
//! split gains a few hundredths of the cheapest merge, and nothing is tried at all.

use ndarray::Array2;

use super::swap::{Effort, SplitCache, Swap, near_misses, profitable_swaps, resplit_pair, swapped};
use crate::error::Result;
use crate::kernel::blocks;
use crate::lloyd::{Fit, Solver, Split, Stop, StopReason, cheapest_merges};

/// The tolerance of the runs between swaps, which need only tell a better optimum from a worse.
const TRIAL_TOLERANCE: f64 = 1e-3;

/// Below this much work, an iteration takes well under a millisecond.
const SMALL_WORK: usize = 1 << 25;

/// Runs Lloyd's algorithm from `start`, then swaps for as long as that helps.
/// `stop.max_iter` covers all of it.
pub(crate) fn refine(solver: &mut Solver<'_>, start: Array2<f64>, stop: Stop) -> Result<Fit> {
    let (k, dim) = start.dim();
    let work = blocks::work(solver.points().len(), dim, k);
    let mut search = Descent {
        solver,
        left: stop.max_iter,
        splits: SplitCache::new(k),
    };
    let rough = stop.tolerance.max(TRIAL_TOLERANCE);

    // Where it costs next to nothing, first go as far as the default `Lloyd`, whose tolerance is
    // a tenth of ours, so as never to end above it.
    let (mut best, mut is_rough) = if work < SMALL_WORK {
        (
            search.descend(Solver::run, start, 0.1 * stop.tolerance)?,
            false,
        )
    } else {
        (search.descend(Solver::run_accelerated, start, rough)?, true)
    };
    while let Some(better) = search.improve(&best, rough, Effort::for_work(work))? {
        (best, is_rough) = (better, true);
    }
    if is_rough && best.reason != StopReason::Converged && stop.tolerance < rough {
        best = search.descend(Solver::run_accelerated, best.centres, stop.tolerance)?;
    }

    if best.reason != StopReason::Converged && search.left == 0 {
        best.reason = StopReason::MaxIterations;
    }
    best.iterations = stop.max_iter - search.left;
    search.solver.assign(&best.centres);
    Ok(best)
}

struct Descent<'s, 'a> {
    solver: &'s mut Solver<'a>,
    /// The iterations that remain.
    left: usize,
    splits: SplitCache,
}

impl<'a> Descent<'_, 'a> {
    fn descend(
        &mut self,
        run: impl FnOnce(&mut Solver<'a>, Array2<f64>, Stop) -> Result<Fit>,
        start: Array2<f64>,
        tolerance: f64,
    ) -> Result<Fit> {
        let fit = run(self.solver, start, Stop::new(self.left, tolerance))?;
        self.left -= fit.iterations;
        Ok(fit)
    }

    /// A better fit than `fit`, which is the solver's last, if a swap gives one.
    fn improve(&mut self, fit: &Fit, tolerance: f64, effort: Effort) -> Result<Option<Fit>> {
        if fit.k() == 1 || self.left == 0 {
            return Ok(None);
        }
        if fit.k() == 2 {
            return self.split_afresh(fit, tolerance);
        }
        for swaps in self.trials(fit, effort) {
            if self.left == 0 {
                break;
            }
            let trial = self.descend(
                Solver::run_accelerated,
                swapped(fit, &self.splits, &swaps),
                tolerance,
            )?;
            // A gain that more iterations would have brought anyway does not call for another round.
            let promised: f64 = swaps.iter().map(|swap| swap.gain).sum();
            if fit.error() - trial.error() > (0.05 * promised).min(tolerance * fit.error()) {
                return Ok(Some(trial));
            }
        }
        Ok(None)
    }

    /// With two clusters, the only swap is to merge them and split the whole.
    fn split_afresh(&mut self, fit: &Fit, tolerance: f64) -> Result<Option<Fit>> {
        let points = self.solver.points();
        let Some(split) = Split::towards_farthest_row(points, &Vec::from_iter(0..points.len()))
        else {
            return Ok(None);
        };
        let trial = self.descend(Solver::run_accelerated, split.centres, tolerance)?;
        Ok((trial.error() < (1.0 - tolerance) * fit.error()).then_some(trial))
    }

    /// The sets of swaps to try in turn.
    fn trials(&mut self, fit: &Fit, effort: Effort) -> Vec<Vec<Swap>> {
        let merges = cheapest_merges(fit);
        let floor = effort.min_ratio * merges[0].cost;

        // No split gains more than its cluster's whole error. Good splits are mostly among the
        // largest errors, so the other clusters are looked at only when those offer nothing.
        let mut clusters: Vec<usize> = (0..fit.k()).collect();
        clusters.sort_by(|&a, &b| fit.errors[b].total_cmp(&fit.errors[a]));
        let likely = clusters
            .iter()
            .zip(&merges)
            .take_while(|&(&cluster, merge)| fit.errors[cluster] > merge.cost)
            .count();
        let mut gains = self
            .splits
            .gains(self.solver, fit, &clusters[..likely], floor);
        let mut profitable = profitable_swaps(fit, &merges, &gains);
        if profitable.is_none() {
            gains = self.splits.gains(self.solver, fit, &clusters, floor);
            profitable = profitable_swaps(fit, &merges, &gains);
        }
        let near = (resplit_pair(&merges, &gains).into_iter())
            .chain(near_misses(fit, &merges, &gains, effort))
            .map(|swap| vec![swap]);
        profitable.into_iter().chain(near).collect()
    }
}
