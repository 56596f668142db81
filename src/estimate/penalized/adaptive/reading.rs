//! Tests the borders of one level, and joins its clusters wherever no valley parts them.

use super::borders::{Border, Partition};
use super::cloud::Cloud;
use super::mechanism::Mechanism;
use super::score::Scorer;
use super::thresholds::{CHANCE_AGREEMENT, CLEAR, MINOR, NEIGHBOURS, SIGNIFICANT, SUGGESTIVE, TIE};
use crate::error::Result;
use crate::estimate::Reading;

/// A trace holds no greater depth, so that it stays finite.
const DEEPEST: f64 = 99.0;

/// The labels after joining, and what was seen.
///
/// A few rows cannot prove a valley, but many borders together can. If the typical border is real,
/// the level is trusted, and only its much weaker borders are open.
pub(super) fn read(
    cloud: &Cloud<'_>,
    scorer: &Scorer<'_>,
    labels: &[usize],
) -> Result<(Vec<usize>, Reading)> {
    let (partition, before) = (Partition::new(cloud, labels), scorer.score(labels));
    let (pieces, (depth, evidence)) = (partition.clusters.len(), partition.typical_border());
    let is_coherent = pieces > 1 && (before.agreement > CHANCE_AGREEMENT || depth > CLEAR);
    let is_mixture = is_coherent && cloud.rule.uses(Mechanism::Mixtures) && partition.is_mixture();
    // Cuts through evenly filled shapes can pass for valleys, unless they are many and leave blobs.
    let is_suggestive = is_coherent && evidence > SUGGESTIVE;
    let is_plain = is_mixture || (is_suggestive && partition.is_plain());
    let is_no_shape =
        !cloud.is_low_dimensional() || evidence > SIGNIFICANT || (is_plain && pieces > NEIGHBOURS);
    let is_trusted = is_mixture || (is_suggestive && is_no_shape);

    let significant = (SIGNIFICANT.powi(2) + 2.0 * (pieces as f64 / 2.0).ln()).sqrt();
    // One join makes an irregular cluster more so, and the next likelier, so those need more cause.
    let surplus = if is_plain { depth } else { depth - SIGNIFICANT };
    let weak = (MINOR * surplus).min(SIGNIFICANT);
    // Beside a blob, a light and wide piece is its tail or noise, unless it proves otherwise.
    let must_prove = |border: &Border| !is_trusted || (is_plain && !is_mixture && border.is_fringe);
    let is_unproved = |border: &Border| must_prove(border) && border.depth < significant;
    let (mut partition, mut borders) =
        partition.joined(|border| is_unproved(border) || (is_trusted && border.depth < weak))?;

    // Classes in real data often touch. Joining those costs score, unlike mending a cut blob.
    let mut score = scorer.score(&partition.labels);
    let is_costly =
        is_trusted && !cloud.is_low_dimensional() && score.total < before.total - TIE / 2.0;
    if is_costly && cloud.rule.uses(Mechanism::TouchingClasses) {
        (partition, borders) = Partition::new(cloud, labels).joined(is_unproved)?;
        score = scorer.score(&partition.labels);
    }

    // Once most clusters are joined, the typical border no longer vouches for the rest.
    if is_trusted && 2 * partition.clusters.len() < pieces {
        (partition, borders) = partition.joined(|border| border.depth < significant)?;
        score = scorer.score(&partition.labels);
    }

    let (k, depths) = (
        partition.clusters.len(),
        borders.iter().map(|border| border.depth),
    );
    let reading = Reading {
        pieces,
        typical_depth: depth.clamp(-DEEPEST, DEEPEST),
        is_trusted,
        is_mixture,
        k,
        shallowest: depths.fold(DEEPEST, f64::min).max(-DEEPEST),
        is_plain: if is_trusted && k == pieces {
            is_plain
        } else {
            partition.is_plain()
        },
        agreement: score.agreement,
        score: score.total,
    };
    Ok((partition.labels, reading))
}
