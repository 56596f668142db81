//! Tables with too few distinct rows for any statistical test.

use super::Verdict;
use crate::data::Points;
use crate::estimate::counts::Counts;
use crate::estimate::sweep::Sweep;
use crate::kernel::squared_distance;
use crate::lloyd::{Fit, centre};

/// Once a value occurs this often, the values themselves are the clusters.
const MUCH_REPEATED: f64 = 8.0;

/// Beside those, a value that occurs only this often is an outlier.
const STRAY: f64 = 2.0;

/// Rows form groups if the centres are this many times further apart than any row from its own.
const CLEAR: f64 = 4.0;

/// The clusters of `points`, which `sweep` has fits to.
pub(super) fn verdict(points: &Points<'_>, counts: &Counts<'_>, sweep: &Sweep) -> Verdict {
    let (weights, distinct) = (counts.weights(), counts.weights().len());
    let rows: Vec<usize> = counts.rows().iter().map(|&row| row as usize).collect();
    let values = points.select(&rows);
    // Fractions do not say how often a value occurs.
    let are_counts = weights.iter().all(|weight| weight.fract() == 0.0);
    let is_repeated = are_counts && weights.iter().any(|&weight| weight >= MUCH_REPEATED);
    // Two rows that happen to lie close together do not make clusters of all the others.
    let mut grouped = sweep
        .fits()
        .filter(|fit| (2..=distinct / 2).contains(&fit.k()));

    let (k, centres, reason) = match grouped.find(|fit| is_clear(&values, fit)) {
        _ if is_repeated => {
            let kept: Vec<usize> = (0..distinct).filter(|&row| weights[row] > STRAY).collect();
            let centres = (kept.len() > 1).then(|| values.centres_at(&kept));
            (kept.len(), centres, "each repeated one is a cluster")
        }
        Some(fit) => (fit.k(), None, "they fall into well-separated groups"),
        None if are_counts => (1, None, "they show no clusters"),
        None => (distinct, None, "each is counted as a cluster"),
    };
    let remark = match distinct {
        1 => "All rows are equal.".into(),
        _ => format!("There are only {distinct} distinct rows, too few to test: {reason}."),
    };
    Verdict {
        k,
        centres,
        remarks: vec![remark],
    }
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
