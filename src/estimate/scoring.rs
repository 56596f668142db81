//! What the estimators share that score every k of a range, and take the best.

use std::ops::RangeInclusive;

use ndarray::{Array2, Axis};

use super::CurvePoint;
use super::counts::{Counts, Sample};
use crate::data::Points;
use crate::error::{Result, ensure_memory};
use crate::lloyd::{Fit, Solver};

/// The most candidates that are listed.
const MAX_CANDIDATES: usize = 5;

/// Checks that there is memory to count `points`, to copy `rows` rows, and to sweep up to `last`.
pub(super) fn ensure_room(points: &Points<'_>, rows: usize, last: usize) -> Result<()> {
    // A sweep climbs half as far again, and keeps the centres of every level.
    let top = (last + last / 2 + 2).min(points.len());
    let rows = rows.saturating_add(top.saturating_mul(top + 8));
    ensure_memory::<f64>(
        rows.saturating_mul(points.dim())
            .saturating_add(6 * points.len()),
    )
}

/// The k of the highest local maxima of `merit`, the best first and the least on a tie.
pub(super) fn peaks(curve: &[CurvePoint], merit: impl Fn(&CurvePoint) -> f64) -> Vec<usize> {
    let compare = |a: usize, b: usize| merit(&curve[a]).total_cmp(&merit(&curve[b]));
    let is_peak = |&at: &usize| {
        (at == 0 || compare(at, at - 1).is_gt())
            && (at + 1 == curve.len() || compare(at, at + 1).is_ge())
    };
    let mut peaks: Vec<usize> = (0..curve.len()).filter(is_peak).collect();
    peaks.sort_by(|&a, &b| compare(b, a));
    peaks.truncate(MAX_CANDIDATES);
    peaks.into_iter().map(|at| curve[at].k).collect()
}

/// Whether `k` is at an end of `range`, with more that could be `scored` beyond it.
pub(super) fn is_at_limit(
    k: usize,
    range: &RangeInclusive<usize>,
    scored: &RangeInclusive<usize>,
) -> bool {
    (k == *range.start() && k > *scored.start()) || (k == *range.end() && k < *scored.end())
}

/// How many observations the rarest of a few isolated values is taken for.
pub(super) const SPIKE_OBSERVATIONS: usize = 30;

/// Each distinct row once, with the weight of all its copies.
pub(super) fn merged<'a>(points: &'a Points<'a>, counts: &'a Counts<'a>) -> Points<'a> {
    if counts.rows().len() == points.len() {
        return points.derive(points.rows().borrowed(), points.weights().map(Into::into));
    }
    let rows: Vec<usize> = counts.rows().iter().map(|&row| row as usize).collect();
    points.derive(points.rows().select(&rows), Some(counts.weights().into()))
}

/// The centres of `fit`, and copies for the driver to place if there are fewer than `k`. A sweep
/// ends short of its range where a sample misses rows, or they weigh too little to be split off.
pub(super) fn at_least(k: usize, fit: &Fit) -> Array2<f64> {
    let clusters: Vec<usize> = (0..fit.k()).cycle().take(k.max(fit.k())).collect();
    fit.centres.select(Axis(0), &clusters)
}

/// What turns an error on the spread rows of `sample` into an inertia of the table.
///
/// Spreading rows and capping weights can add any amount of scatter, which the table does not have.
pub(super) fn inertia_scale(sample: &Sample<'_>) -> Result<f64> {
    let exact = Solver::for_passes(&sample.exact, 1).one_cluster()?.error();
    let spread = Solver::for_passes(&sample.spread, 1).one_cluster()?.error();
    Ok(sample.scale * if exact < spread { exact / spread } else { 1.0 })
}
