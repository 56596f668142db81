//! Which centres to take from where rows are scarce, and to which crowded clusters to give them.

use ndarray::Array2;

use super::descent::{Partition, Start};
use super::feasible::members;
use crate::data::Points;
use crate::kernel::blocks;
use crate::lloyd::{Split, cheapest_merges};

/// A centre to take away, and a cluster to split with it.
pub(super) struct Swap {
    freed: usize,
    split: usize,
    halves: Array2<f64>,
    /// What it would take off the error if no price changed. They do, so this is only a guide.
    pub profit: f64,
}

impl Swap {
    pub(super) fn apply(&self, start: &mut Start) {
        for (half, cluster) in [self.split, self.freed].into_iter().enumerate() {
            start
                .centres
                .row_mut(cluster)
                .assign(&self.halves.row(half));
        }
        start.prices[self.freed] = start.prices[self.split];
    }
}

/// Swaps that share no cluster, the most promising first.
///
/// As in plain k-means, a split gains and a merge costs. Here a centre also adds capacity,
/// which is worth the cluster's size times its price.
pub(super) fn swaps(points: &Points<'_>, partition: &Partition) -> Vec<Swap> {
    let Partition {
        labels,
        fit,
        prices,
    } = partition;
    let members = members(labels, fit.k());
    let capacity_value = |cluster: usize| prices[cluster] * members[cluster].len() as f64;

    let work = 16 * blocks::work(points.len(), points.dim(), 2);
    let splits = blocks::map(members.iter(), work, |rows| {
        Split::towards_farthest_row(points, rows)
    });
    let mut gains = Vec::new();
    for (cluster, split) in splits.into_iter().enumerate() {
        gains.extend(
            split.map(|split| (split.gain + capacity_value(cluster), cluster, split.centres)),
        );
    }
    gains.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut losses = cheapest_merges(fit);
    for merge in &mut losses {
        merge
            .pair
            .sort_by(|&a, &b| capacity_value(a).total_cmp(&capacity_value(b)));
        merge.cost += capacity_value(merge.pair[0]);
    }
    losses.sort_by(|a, b| a.cost.total_cmp(&b.cost));

    let (mut is_taken, mut swaps) = (vec![false; fit.k()], Vec::new());
    for (gain, split, halves) in gains {
        let is_free = |&cluster: &usize| cluster != split && !is_taken[cluster] && !is_taken[split];
        if let Some(merge) = losses.iter().find(|merge| merge.pair.iter().all(is_free)) {
            let [freed, kept] = merge.pair;
            for cluster in [split, freed, kept] {
                is_taken[cluster] = true;
            }
            let profit = gain - merge.cost;
            swaps.push(Swap {
                freed,
                split,
                halves,
                profit,
            });
        }
    }
    swaps
}
