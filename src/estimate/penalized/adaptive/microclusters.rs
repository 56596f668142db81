//! Groups of a handful of rows: replicates, near copies and repeated values.

use super::cloud::Cloud;
use super::thresholds::{BULK, NEIGHBOURS, UNGROUPED};
use crate::data::Points;
use crate::estimate::counts::Counts;

/// Rows that single linkage joins long before it joins them to any other.
#[derive(Clone, Debug)]
pub(super) struct Microcluster {
    pub rows: Vec<usize>,
    /// The logarithm of the distance to the nearest other row over the longest link inside, less
    /// that of [`Cloud::chance_ratio`]. It is positive.
    pub isolation: f64,
}

/// Rows that are joined so far, and the microclusters among them.
#[derive(Default)]
struct Branch {
    rows: Vec<usize>,
    longest_link: f64,
    microclusters: Vec<Microcluster>,
}

/// Kruskal's algorithm on the graph, which has the shortest link out of every set small enough.
pub(super) fn find(cloud: &Cloud<'_>) -> Vec<Microcluster> {
    let mut edges = Vec::from_iter(cloud.graph.edges());
    edges.sort_unstable_by_key(|(_, link)| link.length.to_bits());
    let single = |row| Branch {
        rows: vec![row],
        ..Branch::default()
    };
    let mut branches = Vec::from_iter((0..cloud.len()).map(single));
    let mut roots = Vec::from_iter(0..cloud.len());
    for (row, link) in edges {
        let mut pair = [roots[row], roots[link.to]];
        if pair[0] != pair[1] {
            pair.sort_by_key(|&root| branches[root].rows.len());
            for root in pair {
                branches[root].close_if_isolated(link.length / cloud.chance_ratio());
            }
            let (smaller, larger) = (
                std::mem::take(&mut branches[pair[0]]),
                &mut branches[pair[1]],
            );
            smaller.rows.iter().for_each(|&row| roots[row] = pair[1]);
            larger.rows.extend(smaller.rows);
            larger.microclusters.extend(smaller.microclusters);
            larger.longest_link = link.length;
        }
    }
    branches
        .into_iter()
        .flat_map(|branch| branch.microclusters)
        .collect()
}

impl Branch {
    /// Makes the branch a microcluster, if it is small and all its links are shorter than `limit`.
    fn close_if_isolated(&mut self, limit: f64) {
        let size = self.rows.len();
        if (2..=NEIGHBOURS).contains(&size) && self.longest_link < limit {
            // Pairs form by chance, so only larger microclusters outrank the one that they make up.
            let grouped: usize = self
                .microclusters
                .iter()
                .map(|microcluster| microcluster.rows.len())
                .sum();
            if grouped < size || size < 3 * self.microclusters.len() {
                let isolation = (limit / self.longest_link).ln();
                self.microclusters = vec![Microcluster {
                    rows: self.rows.clone(),
                    isolation,
                }];
            }
        }
    }
}

/// Every row in its microcluster or alone, if the typical row is in one.
pub(super) fn partition(
    cloud: &Cloud<'_>,
    microclusters: &[Microcluster],
) -> Option<Vec<Vec<usize>>> {
    let mut is_alone = vec![true; cloud.len()];
    microclusters
        .iter()
        .flat_map(|microcluster| &microcluster.rows)
        .for_each(|&row| is_alone[row] = false);
    let alone = Vec::from_iter(
        (0..cloud.len())
            .filter(|&row| is_alone[row])
            .map(|row| vec![row]),
    );
    let isolation: f64 = microclusters
        .iter()
        .map(|microcluster| microcluster.rows.len() as f64 * microcluster.isolation)
        .sum();
    let is_typical = microclusters.len() > 1
        && alone.len() as f64 <= UNGROUPED * cloud.len() as f64
        && isolation > alone.len() as f64 * cloud.chance_ratio().ln();
    is_typical.then(|| {
        microclusters
            .iter()
            .map(|microcluster| microcluster.rows.clone())
            .chain(alone)
            .collect()
    })
}

/// The rows of a table that consists of up to `most` values, each occurring more often than there
/// are values. Far rarer rows may lie between them, as at the edges in a picture of flat colours.
pub(super) fn repeated_values(
    points: &Points<'_>,
    counts: &Counts<'_>,
    most: usize,
) -> Option<Vec<usize>> {
    let (rows, weights) = (counts.rows(), counts.weights());
    let by_weight = |a: &usize, b: &usize| weights[*b].total_cmp(&weights[*a]).then(a.cmp(b));
    let mut order = Vec::from_iter(0..rows.len());
    let last = most.min(rows.len() - 1);
    order
        .select_nth_unstable_by(last, by_weight)
        .0
        .sort_unstable_by(by_weight);

    let mut missing = BULK * weights.iter().sum::<f64>();
    let count = (1..=most.min(rows.len())).find(|&count| {
        let lightest = weights[order[count - 1]];
        missing -= lightest;
        let stands_out = match order.get(count) {
            Some(&next) => count > 1 && lightest > count as f64 * weights[next],
            // Evenly spaced values are a histogram, and two values are no sample of anything.
            None => counts.rounding_error() == 0.0 && (count <= 2 || lightest > count as f64),
        };
        missing <= 0.0 && stands_out
    })?;
    let mut order = order.into_iter().map(|at| rows[at] as usize);
    let values = Vec::from_iter(order.by_ref().take(count));
    let centres = points.centres_at(&values);
    let is_between = |row: usize| {
        let mut columns = centres.columns().into_iter().zip(points.rows().row(row));
        columns.all(|(column, value)| {
            column.iter().any(|&low| low <= value) && column.iter().any(|&high| high >= value)
        })
    };
    order.all(is_between).then_some(values)
}
