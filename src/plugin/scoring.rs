//! For estimators that score every k of a range, and take the best.

use std::ops::RangeInclusive;

use crate::data::{Dataset, Float};
use crate::error::Result;
use crate::estimate::CurvePoint;
use crate::estimate::counts::Counts;

const MOST_PEAKS: usize = 5;

/// Each distinct row of `data` once, weighted by how often it occurs in units of the rarest row.
/// There are no weights if all occur equally often. A table of only a few isolated values is the
/// exception: it always has weights, and its rarest row counts 30 times.
///
/// A score of these rows does not change if the weights are scaled or the table is repeated.
///
/// # Errors
/// If memory runs out.
pub fn frequencies<'a, F: Float>(data: &'a Dataset<'_, F>) -> Result<Dataset<'a, F>> {
    let counts = Counts::new(data.points())?;
    let unit = counts.frequency_unit();
    let weights = Vec::from_iter(counts.weights().iter().map(|weight| weight / unit));
    // Sums of equal fractions can differ by rounding.
    let has_repeats = weights.iter().any(|&weight| weight > 1.0 + 1e-6);
    let rows = counts.merged().into_rows();
    Ok(data.with_points(
        data.points()
            .derive(rows, has_repeats.then_some(weights.into())),
    ))
}

/// The k of the five highest local maxima of `merit`, the best first and the least on a tie.
/// An end of the curve can be one, and a run of equal values counts once, at its start.
pub fn peaks(curve: &[CurvePoint], merit: impl Fn(&CurvePoint) -> f64) -> Vec<usize> {
    let compare = |a: usize, b: usize| merit(&curve[a]).total_cmp(&merit(&curve[b]));
    let is_peak = |&at: &usize| {
        (at == 0 || compare(at, at - 1).is_gt())
            && (at + 1 == curve.len() || compare(at, at + 1).is_ge())
    };
    let mut peaks: Vec<usize> = (0..curve.len()).filter(is_peak).collect();
    peaks.sort_by(|&a, &b| compare(b, a));
    peaks.truncate(MOST_PEAKS);
    peaks.into_iter().map(|at| curve[at].k).collect()
}

/// Whether `k` is at an end of `range`, beyond which there are more `scorable` k.
pub fn is_at_limit(
    k: usize,
    range: &RangeInclusive<usize>,
    scorable: &RangeInclusive<usize>,
) -> bool {
    (k == *range.start() && k > *scorable.start()) || (k == *range.end() && k < *scorable.end())
}
