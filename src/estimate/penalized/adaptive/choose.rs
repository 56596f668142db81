//! Stage 5: picks the grouping.
//!
//! Blobs and shapes are found by joining the pieces with the shortest description. Real data has
//! structure at every scale, so its pieces chain, and there the best-scoring level is the answer.

use super::borders::Map;
use super::cloud::{self, Cloud};
use super::count::Count;
use super::levels::Levels;
use super::mechanism::Mechanism;
use super::score::Scorer;
use super::thresholds::{
    BULK, CHANCE_AGREEMENT, CLEAR, CONTENDERS, MINOR, SIGNIFICANT, SUGGESTIVE, TIE,
};
use crate::error::Result;
use crate::estimate::{Decision, Level, Reading, Trace};
use crate::kernel::blocks;
use crate::lloyd::flat;

/// A trace holds no greater depth, so that it stays finite.
const DEEPEST: f64 = 99.0;

/// The clusters of `cloud`, from a sweep up to `pieces`.
pub(super) fn choose(cloud: &Cloud<'_>, pieces: usize) -> Result<Count> {
    let levels = Levels::new(cloud, pieces)?;
    let scorer = Scorer::new(cloud);
    let scored = blocks::map(levels.all.iter(), cloud.work(1024), |level| {
        let score = scorer.score(&level.labels);
        Level {
            k: level.k,
            follows_links: level.follows_links,
            agreement: score.agreement,
            score: score.total(),
        }
    });
    let mut contenders = Vec::from_iter((0..scored.len()).filter(|&level| scored[level].k > 1));
    contenders.sort_by(|&a, &b| scored[b].score.total_cmp(&scored[a].score));
    contenders.truncate(CONTENDERS * usize::from(cloud.rule.uses(Mechanism::ScoredLevels)));

    let (mut labels, mut best) = read(cloud, &scorer, &levels.shortest)?;
    let mut readings = vec![best];
    for level in contenders {
        let (other_labels, other) = read(cloud, &scorer, &levels.all[level].labels)?;
        readings.push(other);
        if beats(cloud, &other, &best) {
            (labels, best) = (other_labels, other);
        }
        if other.is_trusted {
            break;
        }
    }

    // A border midway between a tight cluster and a wide one cuts off the wide one's edge.
    let shifted = Map::new(cloud, &Map::new(cloud, &labels).by_spread());
    let by_spread = shifted.by_spread();
    // Rows there have many neighbours in the tight cluster, so the score may not notice.
    let is_uneven = shifted.has_uneven_spreads();
    let least_gain = if is_uneven { -TIE } else { TIE / 4.0 };
    let mut score = scorer.score(&by_spread).total();
    let is_better = score > best.score + least_gain
        && are_alike(&by_spread, &labels)
        && cloud::members(&by_spread).len() == best.k;
    (labels, score) = match is_better && cloud.rule.uses(Mechanism::Spreads) {
        true => (by_spread, score),
        false => (labels, best.score),
    };

    let groups = cloud::members(&labels);
    let needs_anchors =
        cloud.rule.uses(Mechanism::Anchors) && !is_round(cloud, &scorer, &labels, score, is_uneven);
    let decision = match best.shallowest {
        _ if best.k == 1 => Decision::NoValley,
        SIGNIFICANT.. => Decision::Valleys,
        _ => Decision::BestScore,
    };
    Ok(Count {
        groups,
        pieces: needs_anchors.then_some(levels.pieces),
        reading: best,
        scatter: levels.scatter,
        trace: Trace {
            levels: scored,
            readings,
            decision,
            score,
            ..Trace::default()
        },
    })
}

/// Whether a `later` reading replaces the best so far.
fn beats(cloud: &Cloud<'_>, later: &Reading, best: &Reading) -> bool {
    if !later.is_trusted && !best.is_trusted {
        // Both have proved every border, but jagged cuts through flat data can pass by chance.
        return later.k > best.k && later.is_plain;
    }
    // In groups of groups the finer level is the answer, though the coarser one may score better.
    let are_blobs = best.is_plain && cloud.rule.uses(Mechanism::PlainBlobs);
    let is_proved = !best.is_trusted || best.typical_depth > SIGNIFICANT || best.shallowest > CLEAR;
    let margin = if are_blobs { TIE } else { 0.0 };
    !(are_blobs && is_proved && best.k > later.k) && later.score > best.score + margin
}

/// Joins the clusters of a level wherever no valley parts them.
///
/// A few rows cannot prove a valley, but many borders together can. If the typical border is real,
/// the level is trusted, and only its much weaker borders are open.
fn read(cloud: &Cloud<'_>, scorer: &Scorer<'_>, labels: &[u32]) -> Result<(Vec<u32>, Reading)> {
    let map = Map::new(cloud, labels);
    let (pieces, (depth, evidence)) = (map.clusters.len(), map.typical_border());
    let is_plain = evidence > SUGGESTIVE && map.is_plain();
    let is_trusted = pieces > 1
        && (evidence > SIGNIFICANT || is_plain)
        && (depth > CLEAR || scorer.score(labels).agreement > CHANCE_AGREEMENT);
    let significant = (SIGNIFICANT.powi(2) + 2.0 * (pieces as f64 / 2.0).ln()).sqrt();

    // One join makes an irregular cluster more so, and the next likelier, so those need more cause.
    let surplus = if is_plain { depth } else { depth - SIGNIFICANT };
    let weak = (MINOR * surplus).min(SIGNIFICANT);

    let (map, borders) = map.joined(|border| {
        // Beside a blob, a much lighter piece is its tail or noise, unless it proves otherwise.
        let is_vouched_for = is_trusted && !(is_plain && border.balance < MINOR);
        border.depth < if is_vouched_for { weak } else { significant }
    })?;
    let score = scorer.score(&map.labels);
    let reading = Reading {
        pieces,
        typical_depth: depth.clamp(-DEEPEST, DEEPEST),
        is_trusted,
        k: map.clusters.len(),
        shallowest: borders
            .iter()
            .map(|border| border.depth)
            .fold(DEEPEST, f64::min),
        is_plain: map.is_plain(),
        agreement: score.agreement,
        score: score.total(),
    };
    Ok((map.labels, reading))
}

/// Whether nearest centres give nearly the same `labels`, and about as good a `score`. Where the
/// clusters' spreads are uneven, they must give just the same.
fn is_round(
    cloud: &Cloud<'_>,
    scorer: &Scorer<'_>,
    labels: &[u32],
    score: f64,
    is_uneven: bool,
) -> bool {
    let centres = cloud::means(&cloud.points, &cloud::members(labels));
    let nearest = cloud.points.nearest(flat(&centres));
    let nearest = Vec::from_iter(nearest.into_iter().map(|label| label as u32));
    if is_uneven {
        return nearest == labels;
    }
    // Both are scored on the same probes, so even a tenth of a tie is a real loss.
    are_alike(&nearest, labels) && scorer.score(&nearest).total() > score - TIE / 10.0
}

/// Whether the [`BULK`] of the rows has the same label in both.
fn are_alike(a: &[u32], b: &[u32]) -> bool {
    a.iter().zip(b).filter(|(a, b)| a == b).count() as f64 > BULK * a.len() as f64
}
