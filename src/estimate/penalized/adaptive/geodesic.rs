//! Looks for a valley with each row placed by its distance from the border along the graph.
//!
//! Unlike a projection, that shows none where an evenly filled shape bends, and it sees one between
//! shapes that wrap around each other.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::cloud::{Cloud, Cluster};
use super::line::Projected;
use super::windows;
use crate::data::statistics::weighted_quantile;

/// The depth of the valley. Infinite if the two sides are hardly linked.
pub(super) fn depth(cloud: &Cloud<'_>, labels: &[usize], sides: [&Cluster; 2]) -> f64 {
    projected(cloud, labels, sides).map_or(f64::INFINITY, |sides| windows::depth(&sides, &[]))
}

/// The rows of each side, unless the links across the border lead to only a small part of either.
pub(super) fn projected(
    cloud: &Cloud<'_>,
    labels: &[usize],
    [lower, upper]: [&Cluster; 2],
) -> Option<[Vec<Projected>; 2]> {
    let side = |own: &Cluster, other: &Cluster, sign: f64| {
        let mut projected = from_border(cloud, labels, &own.rows, labels[other.rows[0]]);
        // No row is nearer to the border than half the way to its neighbour.
        let steps = own
            .rows
            .iter()
            .filter_map(|&row| cloud.graph.nearest[row].first());
        let margin = weighted_quantile(steps.map(|link| (link.length, 1.0)).collect(), 0.5) / 2.0;
        projected
            .iter_mut()
            .for_each(|row| row.place = sign * (row.place - margin));
        (2 * projected.len() >= own.rows.len()).then_some(projected)
    };
    Some([side(lower, upper, -1.0)?, side(upper, lower, 1.0)?])
}

/// Dijkstra's algorithm within `rows`, from the middle of each link to cluster `other`.
fn from_border(
    cloud: &Cloud<'_>,
    labels: &[usize],
    rows: &[usize],
    other: usize,
) -> Vec<Projected> {
    let links_to = |row: usize, label: usize| {
        let links = cloud.graph.links[row].iter();
        links.filter(move |link| labels[link.to] == label)
    };
    // The bits of distances sort as the distances do.
    let mut queue = BinaryHeap::new();
    let mut best = vec![f64::INFINITY; cloud.len()];
    for &row in rows {
        if let Some(length) = links_to(row, other)
            .map(|link| link.length)
            .reduce(f64::min)
        {
            best[row] = length / 2.0;
            queue.push(Reverse((best[row].to_bits(), row)));
        }
    }
    let mut projected = Vec::new();
    while let Some(Reverse((bits, row))) = queue.pop() {
        let distance = f64::from_bits(bits);
        if distance > best[row] {
            continue;
        }
        projected.push(Projected {
            place: distance,
            weight: cloud.points.weight(row),
        });
        for link in links_to(row, labels[row]) {
            let next = link.to;
            if distance + link.length < best[next] {
                best[next] = distance + link.length;
                queue.push(Reverse((best[next].to_bits(), next)));
            }
        }
    }
    projected
}
