//! Stage 5: picks the grouping.
//!
//! Blobs and shapes are found by joining the pieces with the shortest description. Real data has
//! structure at every scale, so its pieces chain, and there the best-scoring level is the answer.

use super::borders::Partition;
use super::cloud::{self, Cloud};
use super::levels::Levels;
use super::mechanism::Mechanism;
use super::reading::read;
use super::score::{Score, Scorer};
use super::search::Grouping;
use super::thresholds::{
    BULK, CHANCE_AGREEMENT, CLEAR, CONTENDERS, EVERY_LEVEL, FEW_ROWS, SIGNIFICANT, TIE,
};
use crate::error::Result;
use crate::estimate::{Decision, Level, Reading, Trace};
use crate::lloyd::flat;

/// The clusters of `cloud`, from a sweep up to `pieces`.
pub(super) fn choose(cloud: &Cloud<'_>, pieces: usize) -> Result<Grouping> {
    let (mut levels, scorer) = (Levels::new(cloud, pieces)?, Scorer::new(cloud));
    let scored = score_levels(&mut levels, &scorer);
    let mut contenders = Vec::from_iter(scored.iter().filter(|(level, _)| level.k > 1));
    contenders.sort_by(|a, b| b.0.score.total_cmp(&a.0.score));
    contenders.truncate(CONTENDERS * usize::from(cloud.rule.uses(Mechanism::ScoredLevels)));

    let (mut labels, mut best) = read(cloud, &scorer, &levels.shortest)?;
    let mut readings = vec![best];
    for (_, contender) in contenders {
        let (other_labels, other) = read(cloud, &scorer, contender)?;
        readings.push(other);
        if beats(cloud, &other, &best) {
            (labels, best) = (other_labels, other);
        }
        if other.is_trusted {
            break;
        }
    }

    let score = scorer.score(&labels);
    let is_round = is_shown_by_centres(cloud, &scorer, &labels, score);
    let decision = match best.shallowest {
        _ if best.k == 1 => Decision::NoValley,
        SIGNIFICANT.. => Decision::Valleys,
        _ => Decision::BestScore,
    };
    let finest = scored.last().map_or(1, |(level, _)| level.k);
    Ok(Grouping {
        groups: cloud::members(&labels),
        pieces: (!is_round && cloud.rule.uses(Mechanism::Anchors)).then(|| levels.pieces.clone()),
        reading: best,
        shape_free_score: score.shape_free,
        scatter: levels.scatter(finest.max(2 * best.k)),
        trace: Trace {
            levels: scored.into_iter().map(|(level, _)| level).collect(),
            readings,
            decision,
            score: score.total,
            ..Trace::default()
        },
    })
}

/// Each level with its labels, from coarse to fine, until they are far finer and worse than the best.
fn score_levels(levels: &mut Levels<'_>, scorer: &Scorer<'_>) -> Vec<(Level, Vec<usize>)> {
    let (mut scored, mut best) = (Vec::<(Level, _)>::new(), (0.0, 1));
    for k in levels.ks() {
        let mut latest = scored.iter().rev().take(2);
        if k > 2 * best.1 + EVERY_LEVEL && latest.all(|(level, _)| level.score < BULK * best.0) {
            break;
        }
        for (follows_links, labels) in levels.at(k) {
            let score = scorer.score(&labels);
            if score.total > best.0 {
                best = (score.total, k);
            }
            let level = Level {
                k,
                follows_links,
                agreement: score.agreement,
                score: score.total,
            };
            scored.push((level, labels));
        }
    }
    scored
}

/// Whether a `later` reading replaces the best so far.
fn beats(cloud: &Cloud<'_>, later: &Reading, best: &Reading) -> bool {
    if !later.is_trusted && !best.is_trusted {
        // Both have proved every border, but jagged cuts through flat data can pass by chance.
        return later.k > best.k
            && later.is_plain
            && (later.agreement > CHANCE_AGREEMENT || later.shallowest > CLEAR);
    }
    // Large cells of an evenly filled box show faint valleys. One blob describes that best.
    let is_faint = !later.is_mixture && later.typical_depth.max(later.shallowest) < SIGNIFICANT;
    if best.pieces == 1 && is_faint && cloud.len() > FEW_ROWS as usize * later.pieces {
        return false;
    }
    // In groups of groups the finer level is the answer, though the coarser one may score better.
    let is_deep = best.typical_depth > SIGNIFICANT || best.shallowest > CLEAR;
    let is_proved = !best.is_trusted || best.is_mixture || is_deep;
    match best.is_plain && is_proved && cloud.rule.uses(Mechanism::PlainBlobs) {
        true => later.k >= best.k && later.score > best.score + TIE,
        false => later.score > best.score,
    }
}

/// Whether nearest centres would show the clusters as well as `labels`, which have this `score`.
fn is_shown_by_centres(
    cloud: &Cloud<'_>,
    scorer: &Scorer<'_>,
    labels: &[usize],
    score: Score,
) -> bool {
    let centres = cloud::means(&cloud.points, &cloud::members(labels));
    let nearest = cloud.points.nearest(flat(&centres));
    let same = nearest.iter().zip(labels).filter(|(a, b)| a == b).count();
    // Both are scored on the same probes, so even a tenth of a tie is a real loss. But the score
    // may miss that a tight cluster takes the edge of a wide one.
    same == labels.len()
        || (same as f64 > BULK * labels.len() as f64
            && scorer.score(&nearest).total > score.total - TIE / 10.0
            && !Partition::new(cloud, labels).has_uneven_spreads())
}
