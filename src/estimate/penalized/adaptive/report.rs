//! The confidence, the candidates and the curve that go with an answer.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::search::{Grouping, Searched};
use super::thresholds::{CLEAR, OTHER_SCALE, SIGNIFICANT, TIE};
use crate::estimate::{Confidence, CurvePoint, Decision, Level};

/// Clear needs deep valleys, and a shortest description that sees no finer scale.
pub(super) fn confidence(grouping: &Grouping, hit_limit: bool) -> Confidence {
    let (reading, trace) = (&grouping.reading, &grouping.trace);
    let has_one_scale = trace.readings[0].pieces as f64 <= OTHER_SCALE * reading.k as f64;
    match (trace.decision, reading.shallowest) {
        _ if hit_limit => Confidence::Uncertain,
        (Decision::Microclusters | Decision::RepeatedValues, _) => Confidence::Clear,
        (_, CLEAR..) if has_one_scale => Confidence::Clear,
        (_, SIGNIFICANT..) => Confidence::Likely,
        _ => Confidence::Uncertain,
    }
}

/// `k`, then the best level at a coarser scale and at a finer one, then the other readings.
/// Beside a clear answer, a level must have as much agreement to be worth a look.
pub(super) fn candidates(
    k: usize,
    grouping: &Grouping,
    range: &RangeInclusive<usize>,
) -> Vec<usize> {
    let is_clear = confidence(grouping, false) == Confidence::Clear;
    let least_agreement = if is_clear {
        grouping.reading.agreement - TIE
    } else {
        0.0
    };
    let best = |is_at_scale: &dyn Fn(f64) -> bool| {
        let levels = grouping.trace.levels.iter().filter(|level| {
            k > 1 && level.k > 1 && range.contains(&level.k) && level.agreement > least_agreement
        });
        let levels = levels.filter(|level| is_at_scale(level.k as f64 / k as f64));
        levels.max_by(|a, b| a.score.total_cmp(&b.score))
    };
    let coarser = best(&|ratio| ratio <= OTHER_SCALE.recip());
    let finer = best(&|ratio| ratio >= OTHER_SCALE);
    let mut levels: Vec<&Level> = coarser.into_iter().chain(finer).collect();
    levels.sort_by(|a, b| b.score.total_cmp(&a.score));

    let readings = grouping
        .trace
        .readings
        .iter()
        .filter(|reading| reading.k > 1 && reading.score > grouping.trace.score - TIE);
    let mut candidates = vec![k];
    for other in levels
        .iter()
        .map(|level| level.k)
        .chain(readings.map(|reading| reading.k))
    {
        if range.contains(&other) && !candidates.contains(&other) {
            candidates.push(other);
        }
    }
    candidates
}

/// The best score at each k of `range`, negated so that the answer is the least. A k that was
/// overruled scores 0, as one cluster does. If the sweep passed over the answer `k`, it is added
/// with the given `inertia`.
pub(super) fn curve(
    searched: &Searched<'_>,
    (k, inertia): (usize, f64),
    range: &RangeInclusive<usize>,
) -> Vec<CurvePoint> {
    let (trace, [within_axes, outside_axes]) = (&searched.grouping.trace, searched.scatter);
    let point = |&(k, share): &(usize, f64)| {
        let scores = trace
            .levels
            .iter()
            .filter(|level| level.k == k)
            .map(|level| level.score);
        let score = scores.fold(0.0, f64::max);
        let score = if score >= trace.score { 0.0 } else { score };
        (
            k,
            CurvePoint::new(k, share * within_axes + outside_axes, 0.0 - score),
        )
    };
    let mut curve = BTreeMap::from_iter(searched.grouping.scatter.iter().map(point));

    let own = curve.entry(k).or_insert(CurvePoint::new(k, inertia, 0.0));
    if k == searched.grouping.groups.len() {
        own.score = 0.0 - trace.score;
    }
    curve
        .into_values()
        .filter(|point| range.contains(&point.k))
        .collect()
}
