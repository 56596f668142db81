//! Notices clusters that are much finer than the pieces of the sweep.
//!
//! A piece that holds dozens of clusters projects to one smooth bump, so no valley betrays them.
//! The distances from a row to its nearest neighbours do: they jump where its cluster ends.

use super::pieces::Cloud;
use crate::kernel::{blocks, squared_distance};

/// The rows whose neighbours are looked at.
const PROBES: usize = 15;

/// The neighbours of each. A larger cluster than this is one that the sweep can see.
const NEIGHBOURS: usize = 64;

/// In smooth data of any dimension, j times the logarithm of the step from the j-th distance to
/// the next is exponentially distributed. The largest of 64 is this many times their mean about
/// once in six.
const JUMP: f64 = 6.0;

/// About how many clusters there are, if most rows lie in small ones that stand apart.
pub(super) fn fine_clusters(cloud: &Cloud<'_>) -> Option<usize> {
    let rows = cloud.points.len();
    if rows <= 2 * NEIGHBOURS {
        return None;
    }
    // Multiples of the golden ratio fall in step with no order that the rows may be in.
    let probes =
        (1..=PROBES).map(|probe| ((probe as f64 * 0.618_034).fract() * rows as f64) as usize);
    let sizes = blocks::map(probes, cloud.work(4 * PROBES), |row| {
        cluster_size(cloud, row)
    });
    let mut sizes: Vec<usize> = sizes.into_iter().flatten().collect();
    sizes.sort_unstable();
    (3 * sizes.len() >= 2 * PROBES).then(|| rows / sizes[sizes.len() / 2])
}

/// The rows from `row` to the jump in its neighbours' distances, if there is one.
fn cluster_size(cloud: &Cloud<'_>, row: usize) -> Option<usize> {
    let mut distances: Vec<f64> = (0..cloud.points.len())
        .map(|other| squared_distance(cloud.row(row), cloud.row(other)))
        .filter(|&distance| distance > 0.0)
        .collect();
    if distances.len() <= NEIGHBOURS {
        return None;
    }
    let (nearest, ..) = distances.select_nth_unstable_by(NEIGHBOURS, f64::total_cmp);
    nearest.sort_unstable_by(f64::total_cmp);
    let steps =
        (1..NEIGHBOURS).map(|rank| (rank, rank as f64 * (nearest[rank] / nearest[rank - 1]).ln()));
    let mean = steps.clone().map(|(_, step)| step).sum::<f64>() / NEIGHBOURS as f64;
    let (rank, step) = steps.max_by(|a, b| a.1.total_cmp(&b.1))?;
    (step > JUMP * mean).then_some(rank + 1)
}
