//! The cheapest row to move from a cluster to each of its neighbours: the arcs of the flow network.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::shortlists::Shortlists;

/// A row or a node at some cost. A [`BinaryHeap`] gives the cheapest first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct HeapEntry {
    pub cost: f64,
    pub index: u32,
}

impl Eq for HeapEntry {}

impl Ord for HeapEntry {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.cost.total_cmp(&self.cost)).then(other.index.cmp(&self.index))
    }
}

impl PartialOrd for HeapEntry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The rows of one cluster, by what it adds to their cost to go to each other cluster on their lists.
#[derive(Clone, Debug, Default)]
pub(super) struct MoveQueues {
    /// In rising order.
    neighbours: Vec<u32>,
    /// For each neighbour. Rows that have left are dropped when they come to the top.
    queues: Vec<BinaryHeap<HeapEntry>>,
    /// The top of each queue, or infinity, side by side for the search that reads them all.
    costs: Vec<f64>,
    /// Rows that are not in the queues yet. Many clusters are never searched.
    pending: Vec<u32>,
}

impl MoveQueues {
    pub(super) fn add_row(&mut self, row: u32) {
        self.pending.push(row);
    }

    /// Each neighbour of this `cluster`, with the least that it costs to pass it a row.
    pub(super) fn cheapest(
        &mut self,
        cluster: u32,
        lists: &Shortlists,
    ) -> impl Iterator<Item = (u32, f64)> {
        while let Some(row) = self.pending.pop() {
            let here = lists.cost(row as usize, cluster);
            for (neighbour, there) in lists.of(row as usize).filter(|entry| entry.0 != cluster) {
                let (place, cost) = (self.place_of(neighbour), there - here);
                self.queues[place].push(HeapEntry { cost, index: row });
                self.costs[place] = self.costs[place].min(cost);
            }
        }
        self.neighbours
            .iter()
            .copied()
            .zip(self.costs.iter().copied())
    }

    /// Gives the cheapest row to `neighbour`, in `labels`, and returns it.
    pub(super) fn move_cheapest_to(
        &mut self,
        neighbour: u32,
        lists: &Shortlists,
        labels: &mut [u32],
    ) -> u32 {
        let place = self.place_of(neighbour);
        let row = self.queues[place]
            .peek()
            .expect("the search came this way")
            .index;
        let cluster = std::mem::replace(&mut labels[row as usize], neighbour);
        for (other, _) in lists.of(row as usize).filter(|entry| entry.0 != cluster) {
            let place = self.place_of(other);
            let queue = &mut self.queues[place];
            while queue
                .peek()
                .is_some_and(|top| labels[top.index as usize] != cluster)
            {
                queue.pop();
            }
            self.costs[place] = queue.peek().map_or(f64::INFINITY, |top| top.cost);
        }
        row
    }

    fn place_of(&mut self, neighbour: u32) -> usize {
        self.neighbours
            .binary_search(&neighbour)
            .unwrap_or_else(|place| {
                self.neighbours.insert(place, neighbour);
                self.queues.insert(place, BinaryHeap::new());
                self.costs.insert(place, f64::INFINITY);
                place
            })
    }
}
