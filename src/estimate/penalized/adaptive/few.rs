//! Tables with too few distinct rows for any statistical test.

use super::Verdict;
use crate::data::Points;
use crate::estimate::counts::Counts;
use crate::estimate::sweep::Sweep;
use crate::kernel::squared_distance;
use crate::lloyd::{Fit, centre};

/// Rows form groups if the centres are this many times further apart than any row from its own.
/// Evenly spaced rows, taken in pairs, reach 4.
const CLEAR: f64 = 5.0;

/// The clusters of `points`, which `sweep` has fits to.
pub(super) fn verdict(points: &Points<'_>, counts: &Counts<'_>, sweep: &Sweep) -> Verdict {
    let rows: Vec<usize> = counts.rows().iter().map(|&row| row as usize).collect();
    let (values, distinct) = (points.select(&rows), rows.len());
    // Two rows that happen to lie close together do not make clusters of all the others.
    let mut fits = sweep
        .fits()
        .filter(|fit| (2..=distinct / 2).contains(&fit.k()));
    let (k, reason) = if counts.is_spikes() {
        (distinct, "each is counted as a cluster")
    } else if let Some(fit) = fits.find(|fit| is_clear(&values, fit)) {
        (fit.k(), "they fall into well-separated groups")
    } else {
        (1, "they show no clusters")
    };
    let remark = match distinct {
        1 => "All rows are equal.".into(),
        _ => format!("There are only {distinct} distinct rows, too few to test: {reason}."),
    };
    Verdict {
        k,
        centres: None,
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
