//! Tables with too few distinct rows for any statistical test.

use super::Verdict;
use crate::data::Points;
use crate::estimate::counts::Counts;
use crate::estimate::sweep::Sweep;
use crate::kernel::squared_distance;
use crate::lloyd::{Fit, centre, flat};

/// Rows form groups if the centres are this many times further apart than any row from its own.
/// Evenly spaced rows, taken in pairs, reach 4.
const CLEAR: f64 = 5.0;

/// The clusters of `points`, which `sweep` has fits to.
pub(super) fn verdict(points: &Points<'_>, counts: &Counts<'_>, sweep: &Sweep) -> Verdict {
    let rows: Vec<usize> = counts.rows().iter().map(|&row| row as usize).collect();
    let (values, distinct, is_spikes) = (points.select(&rows), rows.len(), counts.is_spikes());
    // Two rows that happen to lie close together do not make clusters of all the others.
    let grouped = (sweep
        .fits()
        .filter(|fit| (2..=distinct / 2).contains(&fit.k())))
    .find(|fit| is_clear(&values, fit) && !(is_spikes && has_lone_row(&values, fit)));
    let (k, reason) = match grouped {
        Some(fit) => (fit.k(), "they fall into well-separated groups"),
        None if is_spikes => (distinct, "each is counted as a cluster"),
        None => (1, "they show no clusters"),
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

fn has_lone_row(points: &Points<'_>, fit: &Fit) -> bool {
    let labels = points.nearest(flat(&fit.centres));
    (0..fit.k()).any(|cluster| labels.iter().filter(|&&label| label == cluster).count() == 1)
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
