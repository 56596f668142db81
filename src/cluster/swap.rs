//! Swaps: merging two clusters frees a centre, which then splits a cluster.

use ndarray::Array2;

use crate::kernel::{blocks, squared_distance};
use crate::lloyd::{Fit, Merge, Solver, Split, centre};

/// A swap that gains this many times its cost is always made, however small the clusters.
const DECISIVE_RATIO: f64 = 4.0;

/// A pair is split again if one of the two gains this many times the cost of merging them.
const RESPLIT_RATIO: f64 = 2.0;

/// Other profitable swaps are made if together they take this fraction off the error.
const MIN_PROFIT: f64 = 1e-4;

/// A near miss must gain this share of a cluster's mean error. In many dimensions near misses
/// abound, but none would change a cluster much.
const MIN_NEAR_MISS_GAIN: f64 = 0.25;

/// A merge, and a split, mostly of another cluster.
#[derive(Clone, Copy, Debug)]
pub(super) struct Swap {
    merge: Merge,
    cluster: usize,
    /// How much the split alone lowers the error.
    pub gain: f64,
}

/// How many near misses to try: swaps that are estimated to gain less than they cost.
#[derive(Clone, Copy, Debug)]
pub(super) struct Effort {
    /// A swap is tried if its gain is at least this share of its cost.
    pub min_ratio: f64,
    /// The search ends after this many have failed in a row.
    patience: usize,
}

impl Effort {
    /// `work` is that of one iteration. Where that is microseconds, more trials are cheap.
    pub(super) fn for_work(work: usize) -> Self {
        match work {
            ..500_000 => Self {
                min_ratio: 0.1,
                patience: 16,
            },
            _ => Self {
                min_ratio: 0.25,
                patience: 4,
            },
        }
    }
}

/// The best split of each cluster, kept for as long as the cluster stays much the same.
#[derive(Debug)]
pub(super) struct SplitCache(Vec<Option<CachedSplit>>);

#[derive(Clone, Debug)]
struct CachedSplit {
    split: Split,
    /// The cluster as it was then.
    centre: Vec<f64>,
    error: f64,
}

impl SplitCache {
    pub(super) fn new(k: usize) -> Self {
        Self(vec![None; k])
    }

    /// Those of `clusters` whose split gains more than `floor`, with their gains, the largest
    /// first. `fit` is the last run of `solver`.
    pub(super) fn gains(
        &mut self,
        solver: &Solver<'_>,
        fit: &Fit,
        clusters: &[usize],
        floor: f64,
    ) -> Vec<(usize, f64)> {
        let worthwhile = clusters
            .iter()
            .copied()
            .filter(|&cluster| fit.errors[cluster] > floor);
        let changed: Vec<usize> = worthwhile
            .clone()
            .filter(|&cluster| !self.is_current(fit, cluster))
            .collect();
        if !changed.is_empty() {
            let (points, members) = (solver.points(), solver.members(fit.k()));
            let rows = changed
                .iter()
                .map(|&cluster| members[cluster].len() + 256)
                .sum();
            let work = 16 * blocks::work(rows, points.dim(), 2);
            let splits = blocks::map(changed.iter(), work, |&cluster| {
                Split::towards_farthest_row(points, &members[cluster])
            });
            for (cluster, split) in changed.into_iter().zip(splits) {
                self.0[cluster] = split.map(|split| CachedSplit {
                    split,
                    centre: centre(&fit.centres, cluster).to_vec(),
                    error: fit.errors[cluster],
                });
            }
        }
        let gain_of = |cluster: usize| Some((cluster, self.0[cluster].as_ref()?.split.gain));
        let mut gains: Vec<_> = worthwhile
            .filter_map(gain_of)
            .filter(|&(_, gain)| gain > floor)
            .collect();
        gains.sort_by(|a, b| b.1.total_cmp(&a.1));
        gains
    }

    fn is_current(&self, fit: &Fit, cluster: usize) -> bool {
        self.0[cluster].as_ref().is_some_and(|cached| {
            let shift = squared_distance(&cached.centre, centre(&fit.centres, cluster));
            let change = (cached.error - fit.errors[cluster]).abs() + fit.weights[cluster] * shift;
            change < 0.1 * cached.split.gain
        })
    }
}

/// The centres of `fit` after `swaps`.
pub(super) fn swapped(fit: &Fit, splits: &SplitCache, swaps: &[Swap]) -> Array2<f64> {
    let mut centres = fit.centres.clone();
    for Swap { merge, cluster, .. } in swaps {
        if let Some(CachedSplit { split, .. }) = &splits.0[*cluster] {
            let [kept, freed] = merge.pair;
            centres.row_mut(kept).assign(&fit.joint_centre(merge.pair));
            centres.row_mut(*cluster).assign(&split.centres.row(0));
            centres.row_mut(freed).assign(&split.centres.row(1));
        }
    }
    centres
}

/// Swaps that gain more than they cost, no two on one cluster, if they are worth a run.
pub(super) fn profitable_swaps(
    fit: &Fit,
    merges: &[Merge],
    gains: &[(usize, f64)],
) -> Option<Vec<Swap>> {
    let mut is_taken = vec![false; fit.k()];
    let mut swaps = Vec::new();
    for &(cluster, gain) in gains {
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
        .any(|swap| swap.gain > DECISIVE_RATIO * swap.merge.cost);
    (is_decisive || profit > MIN_PROFIT * fit.error()).then_some(swaps)
}

/// A swap that gives both centres of a pair to the split of one of them, if that gains far more
/// than their merge costs. No other swap frees a far group that is attached to half of a cluster.
pub(super) fn resplit_pair(merges: &[Merge], gains: &[(usize, f64)]) -> Option<Swap> {
    gains.iter().find_map(|&(cluster, gain)| {
        let mut cheap = merges
            .iter()
            .take_while(|merge| RESPLIT_RATIO * merge.cost < gain);
        let mut merge = *cheap.find(|merge| merge.pair.contains(&cluster))?;
        // The split takes the place of its own cluster's centre, and of the freed one.
        merge.pair.sort_by_key(|&part| part != cluster);
        Some(Swap {
            merge,
            cluster,
            gain,
        })
    })
}

/// The swaps whose gain falls least short of their cost, the best first.
pub(super) fn near_misses(
    fit: &Fit,
    merges: &[Merge],
    gains: &[(usize, f64)],
    effort: Effort,
) -> Vec<Swap> {
    let least_gain = MIN_NEAR_MISS_GAIN * fit.error() / fit.k() as f64;
    let merges = &merges[..merges.len().min(effort.patience)];
    let mut swaps: Vec<Swap> = gains
        .iter()
        .take(effort.patience)
        .filter(|&&(_, gain)| gain >= least_gain)
        .flat_map(|&(cluster, gain)| {
            merges.iter().map(move |&merge| Swap {
                merge,
                cluster,
                gain,
            })
        })
        .filter(|swap| !swap.merge.pair.contains(&swap.cluster))
        .filter(|swap| (effort.min_ratio * swap.merge.cost..=swap.merge.cost).contains(&swap.gain))
        .collect();
    swaps.sort_by(|a, b| (a.merge.cost - a.gain).total_cmp(&(b.merge.cost - b.gain)));
    swaps.truncate(effort.patience);
    swaps
}
