//! Tables with too few distinct rows for any statistical test.

use crate::data::Points;
use crate::estimate::counts::Counts;
use crate::estimate::sweep::Sweep;
use crate::kernel::squared_distance;
use crate::lloyd::{Fit, centre};

/// Values that each occur at least this often are clusters by themselves.
const MUCH_REPEATED: f64 = 8.0;

/// Rows form groups if the centres are this many times further apart than any row from its own.
const CLEAR: f64 = 4.0;

/// The number of clusters, and a sentence on why. `sweep` has fits to `points`.
pub(super) fn clusters(counts: &Counts<'_>, points: &Points<'_>, sweep: &Sweep) -> (usize, String) {
    let (weights, distinct) = (counts.weights(), counts.weights().len());
    let is_repeated = weights.iter().all(|&weight| weight >= MUCH_REPEATED);
    let mut grouped = sweep.fits().filter(|fit| (2..distinct).contains(&fit.k()));
    let (k, reason) = match grouped.find(|fit| is_clear(points, fit)) {
        Some(fit) if !is_repeated => (fit.k(), "they fall into well-separated groups"),
        _ if distinct == 1 => return (1, "All rows are equal.".into()),
        _ if weights.iter().all(|&weight| weight == 1.0) => (1, "they show no clusters"),
        _ => (distinct, "each is counted as a cluster"),
    };
    let remark = format!("There are only {distinct} distinct rows, too few to test: {reason}.");
    (k, remark)
}

fn is_clear(points: &Points<'_>, fit: &Fit) -> bool {
    let centres = || (0..fit.k()).map(|cluster| centre(&fit.centres, cluster));
    let nearest = |row: usize| {
        let row = points.rows().row(row);
        let distances = centres().map(|centre| squared_distance(&row, centre));
        distances.fold(f64::INFINITY, f64::min)
    };
    let radius = (0..points.len()).map(nearest).fold(0.0, f64::max);
    centres().enumerate().all(|(a, own)| {
        let mut others = centres().take(a);
        others.all(|other| squared_distance(own, other) >= CLEAR * CLEAR * radius)
    })
}
