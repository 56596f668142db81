//! Moves centres out of local optima, by merging in one place and splitting in another.
//!
//! A swap whose split gains more than its merge costs is sure to help, and all such are made at
//! once. Both figures are pessimistic, because they let no other row move, so near misses are
//! tried too, one at a time. In an even clustering the best split gains only about a tenth of the
//! cheapest merge, and nothing is tried at all.

use ndarray::Array2;

use crate::error::Result;
use crate::kernel::{blocks, squared_distance};
use crate::lloyd::{Fit, Merge, Solver, Split, Stop, StopReason, bisect, centre, cheapest_merges};

/// A swap is tried if its gain is at least this share of its cost.
const NEAR_MISS: f64 = 0.25;

/// A swap that gains this many times its cost mends a real fault, however small the clusters.
const DECISIVE: f64 = 4.0;

/// Other sure swaps are made while together they take this fraction off the error.
const SLIGHT: f64 = 1e-4;

/// The search ends after this many swaps in a row have failed.
const PATIENCE: usize = 4;

/// The tolerance of the runs between swaps, which need only tell a better optimum from a worse.
const ROUGH: f64 = 1e-3;

/// Below this much work an iteration takes well under a millisecond.
const SMALL_WORK: usize = 1 << 25;

/// Runs Lloyd's algorithm from `start`, then swaps for as long as that helps.
/// `stop.max_iter` covers all of it.
pub(crate) fn refine(solver: &mut Solver<'_>, start: Array2<f64>, stop: Stop) -> Result<Fit> {
    let is_small = blocks::work(solver.points().len(), start.ncols(), start.nrows()) < SMALL_WORK;
    let mut search = Swaps {
        solver,
        left: stop.max_iter,
        tolerance: stop.tolerance.max(ROUGH),
        known: vec![None; start.nrows()],
    };
    let mut best = if is_small {
        // Where it costs next to nothing, first go at least as far as the default `Lloyd`, whose
        // tolerance is a tenth of ours, so as never to end above it.
        let fit = search
            .solver
            .run(start, Stop::new(stop.max_iter, 0.1 * stop.tolerance))?;
        search.left -= fit.iterations;
        fit
    } else {
        search.descend(start)?
    };
    let mut is_rough = !is_small;
    while let Some(better) = search.improve(&best)? {
        (best, is_rough) = (better, true);
    }
    if is_rough && best.reason != StopReason::Converged && stop.tolerance < ROUGH && search.left > 0
    {
        search.tolerance = stop.tolerance;
        best = search.descend(best.centres)?;
    }
    if best.reason != StopReason::Converged && search.left == 0 {
        best.reason = StopReason::MaxIterations;
    }
    best.iterations = stop.max_iter - search.left;
    search.solver.assign(&best.centres);
    Ok(best)
}

struct Swaps<'s, 'a> {
    solver: &'s mut Solver<'a>,
    /// Iterations.
    left: usize,
    tolerance: f64,
    /// The last split found for each cluster.
    known: Vec<Option<Known>>,
}

#[derive(Clone)]
struct Known {
    split: Split,
    /// The cluster as it was then.
    centre: Vec<f64>,
    error: f64,
}

#[derive(Clone, Copy)]
struct Swap {
    merge: Merge,
    /// The cluster to split.
    cluster: usize,
    gain: f64,
}

impl Swaps<'_, '_> {
    fn descend(&mut self, start: Array2<f64>) -> Result<Fit> {
        let fit = self
            .solver
            .rush(start, Stop::new(self.left, self.tolerance))?;
        self.left -= fit.iterations;
        Ok(fit)
    }

    /// A better fit than `fit`, which is the solver's last, if one is in sight.
    fn improve(&mut self, fit: &Fit) -> Result<Option<Fit>> {
        if fit.k() < 3 || self.left == 0 {
            return Ok(None);
        }
        let merges = cheapest_merges(fit);
        // No split gains more than its cluster's whole error. Plain faults show among the largest
        // errors, so the other clusters are looked at only when those offer nothing.
        let mut clusters: Vec<usize> = (0..fit.k()).collect();
        clusters.sort_by(|&a, &b| fit.errors[b].total_cmp(&fit.errors[a]));
        let likely = clusters
            .iter()
            .zip(&merges)
            .take_while(|&(&cluster, merge)| fit.errors[cluster] > merge.cost)
            .count();
        let floor = NEAR_MISS * merges[0].cost;
        let mut splits = self.best_splits(fit, &clusters[..likely], floor)?;
        let mut sure = sure_swaps(fit, &merges, &splits);
        if sure.is_none() {
            splits = self.best_splits(fit, &clusters, floor)?;
            sure = sure_swaps(fit, &merges, &splits);
        }
        let near = near_misses(fit, &merges, &splits)
            .into_iter()
            .map(|swap| vec![swap]);

        for swaps in sure.into_iter().chain(near).take(PATIENCE) {
            if self.left == 0 {
                break;
            }
            let trial = self.descend(self.swapped(fit, &swaps))?;
            // A gain that more iterations would have brought anyway does not call for another round.
            let promised: f64 = swaps.iter().map(|swap| swap.gain).sum();
            if fit.error() - trial.error() > (0.05 * promised).min(self.tolerance * fit.error()) {
                return Ok(Some(trial));
            }
        }
        Ok(None)
    }

    /// Those of `clusters` whose split gains more than `floor`, with their gains, the largest first.
    fn best_splits(
        &mut self,
        fit: &Fit,
        clusters: &[usize],
        floor: f64,
    ) -> Result<Vec<(usize, f64)>> {
        let worthwhile: Vec<usize> = clusters
            .iter()
            .copied()
            .filter(|&cluster| fit.errors[cluster] > floor)
            .collect();
        let changed: Vec<usize> = worthwhile
            .iter()
            .copied()
            .filter(|&cluster| !self.is_known(fit, cluster))
            .collect();
        if !changed.is_empty() {
            let (points, members) = (self.solver.points(), self.solver.members(fit.k()));
            let rows = changed
                .iter()
                .map(|&cluster| members[cluster].len() + 256)
                .sum();
            let splits = blocks::map(
                changed.iter(),
                16 * blocks::work(rows, points.dim(), 2),
                |&cluster| bisect(&points.select(&members[cluster])),
            );
            for (cluster, split) in changed.into_iter().zip(splits) {
                self.known[cluster] = split?.map(|split| Known {
                    split,
                    centre: fit.centres.row(cluster).to_vec(),
                    error: fit.errors[cluster],
                });
            }
        }
        let gain_of = |cluster: usize| Some((cluster, self.known[cluster].as_ref()?.split.gain));
        let mut splits: Vec<_> = worthwhile
            .into_iter()
            .filter_map(gain_of)
            .filter(|&(_, gain)| gain > floor)
            .collect();
        splits.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(splits)
    }

    /// Whether a cluster has changed too little since its last split to need another.
    fn is_known(&self, fit: &Fit, cluster: usize) -> bool {
        self.known[cluster].as_ref().is_some_and(|known| {
            let shift = squared_distance(&known.centre, centre(&fit.centres, cluster));
            (known.error - fit.errors[cluster]).abs() + fit.weights[cluster] * shift
                < 0.1 * known.split.gain
        })
    }

    fn swapped(&self, fit: &Fit, swaps: &[Swap]) -> Array2<f64> {
        let mut centres = fit.centres.clone();
        for Swap { merge, cluster, .. } in swaps {
            if let Some(Known { split, .. }) = &self.known[*cluster] {
                let [kept, freed] = merge.pair;
                centres.row_mut(kept).assign(&merge.centre(fit));
                centres.row_mut(*cluster).assign(&split.centres.row(0));
                centres.row_mut(freed).assign(&split.centres.row(1));
            }
        }
        centres
    }
}

/// Swaps that gain more than they cost, no two on one cluster, if they are worth a run.
fn sure_swaps(fit: &Fit, merges: &[Merge], splits: &[(usize, f64)]) -> Option<Vec<Swap>> {
    let mut is_taken = vec![false; fit.k()];
    let mut swaps = Vec::new();
    for &(cluster, gain) in splits {
        let is_free = |merge: &&Merge| {
            !is_taken[cluster]
                && merge
                    .pair
                    .iter()
                    .all(|&part| part != cluster && !is_taken[part])
        };
        if let Some(&merge) = merges
            .iter()
            .take_while(|merge| merge.cost < gain)
            .find(is_free)
        {
            for part in [cluster, merge.pair[0], merge.pair[1]] {
                is_taken[part] = true;
            }
            swaps.push(Swap {
                merge,
                cluster,
                gain,
            });
        }
    }
    let profit: f64 = swaps.iter().map(|swap| swap.gain - swap.merge.cost).sum();
    let is_decisive = swaps
        .iter()
        .any(|swap| swap.gain > DECISIVE * swap.merge.cost);
    (is_decisive || profit > SLIGHT * fit.error()).then_some(swaps)
}

/// The most promising swaps that are not sure, the best first.
fn near_misses(fit: &Fit, merges: &[Merge], splits: &[(usize, f64)]) -> Vec<Swap> {
    // In many dimensions near misses abound, but none would change a cluster much.
    let least_gain = NEAR_MISS * fit.error() / fit.k() as f64;
    let mut swaps: Vec<Swap> = splits
        .iter()
        .take(PATIENCE)
        .filter(|&&(_, gain)| gain >= least_gain)
        .flat_map(|&(cluster, gain)| {
            merges.iter().take(PATIENCE).map(move |&merge| Swap {
                merge,
                cluster,
                gain,
            })
        })
        .filter(|swap| !swap.merge.pair.contains(&swap.cluster))
        .filter(|swap| (NEAR_MISS * swap.merge.cost..=swap.merge.cost).contains(&swap.gain))
        .collect();
    swaps.sort_by(|a, b| (a.merge.cost - a.gain).total_cmp(&(b.merge.cost - b.gain)));
    swaps
}
