//! The cheapest labels that keep every size within bounds: a minimum-cost flow, by successive
//! shortest paths.
//!
//! Each cluster has a price, and every row is where its cost plus the price is least. A cluster
//! also has a quota: the most rows if its price is positive, the fewest if negative, and otherwise
//! any size between. Rows over quota are passed along the cheapest chain of clusters to one that
//! is short, and prices rise behind them so that no row wants to go back. The graph has a node for
//! each cluster, not each row, and one more, the reserve, through which clusters trade quota.
//!
//! Prices from similar centres leave few rows to pass.

use std::collections::BinaryHeap;

use super::moves::{HeapEntry, MoveQueues};
use super::shortlists::Shortlists;
use super::sizes::SizeBounds;
use crate::data::Points;
use crate::error::Result;

/// Replaces `labels` by the cheapest that `lists` and `sizes` allow, and `prices` by ones that
/// prove it. Both must allow the labels that are given.
pub(super) fn relabel(
    points: &Points<'_>,
    lists: &Shortlists,
    sizes: SizeBounds,
    labels: &mut [u32],
    prices: &mut [f64],
) -> Result<()> {
    let mut network = Network::new(lists, sizes, labels, prices);
    let mut paths = Paths::new(prices.len() + 1);
    for source in 0..=prices.len() {
        while network.surpluses[source] > 0 {
            let (target, work) = network.search(source, &mut paths);
            network.augment(source, target, &paths);
            points.report_work(work)?;
        }
    }
    let reserve = network.prices[prices.len()];
    for ((price, new), &quota) in prices.iter_mut().zip(network.prices).zip(&network.quotas) {
        let is_free = sizes.least < quota && quota < sizes.most;
        *price = if is_free { 0.0 } else { new - reserve };
    }
    Ok(())
}

/// What it takes to look at one arc, in multiply-adds.
const ARC_WORK: usize = 64;

struct Network<'a> {
    lists: &'a Shortlists,
    sizes: SizeBounds,
    labels: &'a mut [u32],
    moves: Vec<MoveQueues>,
    quotas: Vec<usize>,
    /// Of each cluster, and last of the reserve.
    prices: Vec<f64>,
    /// Each cluster's rows over its quota, and last the quotas over the rows. They add up to zero.
    surpluses: Vec<i64>,
}

impl<'a> Network<'a> {
    fn new(
        lists: &'a Shortlists,
        sizes: SizeBounds,
        labels: &'a mut [u32],
        prices: &[f64],
    ) -> Self {
        let (mut moves, mut counts) = (
            vec![MoveQueues::default(); prices.len()],
            vec![0; prices.len()],
        );
        for (row, label) in labels.iter_mut().enumerate() {
            // On a tie a row stays, or equal rows would all crowd into one cluster again.
            let mut least = lists.cost(row, *label) + prices[*label as usize];
            for (cluster, cost) in lists.of(row) {
                if cost + prices[cluster as usize] < least {
                    (*label, least) = (cluster, cost + prices[cluster as usize]);
                }
            }
            moves[*label as usize].add_row(row as u32);
            counts[*label as usize] += 1;
        }
        let quota = |(&count, &price): (&usize, &f64)| match price {
            0.0 => sizes.clamp(count),
            ..0.0 => sizes.least,
            _ => sizes.most,
        };
        let quotas: Vec<usize> = counts.iter().zip(prices).map(quota).collect();
        let surplus = |(&count, &quota): (&usize, &usize)| count as i64 - quota as i64;
        let mut surpluses: Vec<i64> = counts.iter().zip(&quotas).map(surplus).collect();
        surpluses.push(-surpluses.iter().sum::<i64>());
        Self {
            lists,
            sizes,
            labels,
            moves,
            quotas,
            prices: [prices, &[0.0]].concat(),
            surpluses,
        }
    }

    /// Finds the nearest node that is short, by Dijkstra's algorithm, and raises the prices of those
    /// that are nearer. Returns that node, and the work done.
    fn search(&mut self, source: usize, paths: &mut Paths) -> (usize, usize) {
        let (reserve, mut arcs) = (self.quotas.len(), 0);
        paths.start_at(source);
        let target = loop {
            let node = paths.settle_next().expect("the first labels are feasible");
            if self.surpluses[node] < 0 {
                break node;
            }
            let mut follow = |next: usize, cost: f64| {
                // Only rounding can make a step negative.
                let step = (cost + self.prices[next] - self.prices[node]).max(0.0);
                paths.offer(node, next, step, self.surpluses[next] < 0);
                arcs += 1;
            };
            if node == reserve {
                let can_shrink = |&cluster: &usize| self.quotas[cluster] > self.sizes.least;
                (0..reserve)
                    .filter(can_shrink)
                    .for_each(|cluster| follow(cluster, 0.0));
                continue;
            }
            if self.quotas[node] < self.sizes.most {
                follow(reserve, 0.0);
            }
            for (neighbour, cost) in self.moves[node].cheapest(node as u32, self.lists) {
                follow(neighbour as usize, cost);
            }
        };
        for &node in &paths.reached {
            self.prices[node] += (paths.lengths[target] - paths.lengths[node]).max(0.0);
        }
        (target, ARC_WORK * arcs)
    }

    /// Passes one row, or one unit of quota, along each step of the path to `target`.
    fn augment(&mut self, source: usize, target: usize, paths: &Paths) {
        let (reserve, mut to) = (self.quotas.len(), target);
        while to != source {
            let from = paths.previous[to];
            if to == reserve {
                self.quotas[from] += 1;
            } else if from == reserve {
                self.quotas[to] -= 1;
            } else {
                let row = self.moves[from].move_cheapest_to(to as u32, self.lists, self.labels);
                self.moves[to].add_row(row);
            }
            to = from;
        }
        self.surpluses[source] -= 1;
        self.surpluses[target] += 1;
    }
}

/// The state of one search, which is cleared in the time that the search took.
struct Paths {
    lengths: Vec<f64>,
    previous: Vec<usize>,
    /// The nodes whose length is finite.
    reached: Vec<usize>,
    frontier: BinaryHeap<HeapEntry>,
    /// The nearest node so far at which the search could end.
    goal: Option<usize>,
}

impl Paths {
    fn new(nodes: usize) -> Self {
        Self {
            lengths: vec![f64::INFINITY; nodes],
            previous: vec![0; nodes],
            reached: Vec::new(),
            frontier: BinaryHeap::new(),
            goal: None,
        }
    }

    fn start_at(&mut self, source: usize) {
        for node in self.reached.drain(..) {
            self.lengths[node] = f64::INFINITY;
        }
        self.frontier.clear();
        self.goal = None;
        self.reach(source, 0.0);
    }

    fn length_to_goal(&self) -> f64 {
        self.goal.map_or(f64::INFINITY, |goal| self.lengths[goal])
    }

    fn offer(&mut self, from: usize, to: usize, step: f64, is_goal: bool) {
        let length = self.lengths[from] + step;
        if length < self.lengths[to] && length < self.length_to_goal() {
            self.previous[to] = from;
            self.reach(to, length);
            if is_goal {
                self.goal = Some(to);
            }
        }
    }

    fn reach(&mut self, node: usize, length: f64) {
        if self.lengths[node].is_infinite() {
            self.reached.push(node);
        }
        self.lengths[node] = length;
        self.frontier.push(HeapEntry {
            cost: length,
            index: node as u32,
        });
    }

    /// The nearest node that is not settled. The goal wins a tie, and ties abound.
    fn settle_next(&mut self) -> Option<usize> {
        while let Some(HeapEntry { cost, index }) = self.frontier.pop() {
            if cost >= self.length_to_goal() {
                break;
            }
            if cost == self.lengths[index as usize] {
                return Some(index as usize);
            }
        }
        self.goal
    }
}
