//! Finds a level of the sweep whose pieces are all clusters, though some touch.
//!
//! Joining loses such clusters: few rows show no significant valley, and one doubtful pair among
//! many is enough. Where the curve singles a level out, its pairs are judged together instead.

use ndarray::Array2;

use super::groups::Groups;
use super::length::Lengths;
use super::line::Line;
use super::mixture::{self, Mixture, STRONG};
use super::pieces::{Cloud, Piece, neighbours};
use super::valley::{self, CONVINCING};
use crate::estimate::sweep::Sweep;

/// A bend this sharp marks a level. An evenly filled region has bends near 1, except at its first
/// few cuts.
pub(super) const SHARP_BEND: f64 = 3.0;

/// A milder one is enough in data that has already shown clusters.
const MILD_BEND: f64 = 2.25;

/// A level that is marked only by a bend must save this many nats a row.
const REAL_GAIN: f64 = 0.25;

/// A level within this many nats a row of the shortest is about as good. Halving a round Gaussian
/// costs about twice this.
const NEAR_BEST: f64 = 0.15;

/// Among this many touching pairs, one may fail its test by chance.
const PAIRS_PER_FAILURE: usize = 10;

/// A fitted mixture has two peaks if its saddle is below this share of the lower one.
const TWO_PEAKS: f64 = 0.85;

/// Beyond this k, one cluster more or less bends the curve by chance.
const LAST_BEND: usize = 40;

/// The best such level with more clusters than `joined`.
pub(super) fn best_level(
    cloud: &Cloud<'_>,
    sweep: &Sweep,
    lengths: &Lengths,
    joined: &Groups,
) -> Option<Groups> {
    let (shortest, dim) = (lengths.shortest(), cloud.points.dim());
    // A level can be short because it sets one cluster apart, though it cuts another to bits.
    let is_no_worse = |groups: &Groups| {
        groups.shallowest > CONVINCING
            || joined.members.is_empty()
            || groups.row_cost(dim) < joined.row_cost(dim) + NEAR_BEST
    };
    let joined = joined.len().max(1);
    let least_bend = if joined > 1 { MILD_BEND } else { SHARP_BEND };
    let priced = |k: usize| lengths.at(k) + NEAR_BEST * (k as f64).ln();
    let mut fits: Vec<_> = (sweep.fits())
        .filter(|fit| (joined + 1..=shortest.max(2)).contains(&fit.k()))
        .collect();
    fits.sort_by(|a, b| priced(a.k()).total_cmp(&priced(b.k())));
    fits.into_iter().find_map(|fit| {
        let (k, length) = (fit.k(), lengths.at(fit.k()));
        let marks = Marks {
            is_bend: k <= LAST_BEND && lengths.bend(k) > least_bend && length < -REAL_GAIN,
            // A pair that overlaps much can cost a little more than one cluster.
            is_dip: k > shortest || (lengths.is_dip(k) && length < 0.0),
        };
        let is_near_best = length < lengths.at(shortest) + NEAR_BEST;
        (marks.is_bend || is_near_best)
            .then(|| confirm(cloud, &fit.centres, marks))
            .flatten()
            .filter(|groups| groups.len() > joined && is_no_worse(groups))
    })
}

/// How the curve singles a level out, if it does.
#[derive(Clone, Copy)]
struct Marks {
    is_bend: bool,
    is_dip: bool,
}

/// One group for each piece, if the pairs have valleys or, at a marked level, fit two Gaussians.
fn confirm(cloud: &Cloud<'_>, centres: &Array2<f64>, marks: Marks) -> Option<Groups> {
    let pieces = cloud.substantial(cloud.cut(centres));
    let pairs = neighbours(&pieces);
    let (mut shallowest, mut advantage, mut touching, mut failures) = (f64::INFINITY, 0.0, 0, 0);
    for &pair in &pairs {
        let depth = valley::between(cloud, &pieces, pair);
        shallowest = shallowest.min(depth);
        if depth > CONVINCING {
            continue;
        }
        if !(marks.is_bend || marks.is_dip) {
            return None;
        }
        touching += 1;
        match two_gaussians(cloud, &pieces, pair) {
            Some(fitted) if marks.is_bend || fitted.saddle < TWO_PEAKS => {
                advantage += fitted.advantage;
            }
            _ if PAIRS_PER_FAILURE * (failures + 1) > pairs.len() => return None,
            _ => failures += 1,
        }
    }
    let needed = if marks.is_bend { 1.0 } else { STRONG };
    let is_confirmed = advantage > f64::max(needed, touching as f64 / 2.0)
        && PAIRS_PER_FAILURE * failures <= touching;
    (touching == 0 || is_confirmed).then(|| Groups {
        members: pieces.into_iter().map(|piece| vec![piece]).collect(),
        shallowest,
    })
}

/// The two Gaussians that fit a `pair`, unless one blob fits it much better.
fn two_gaussians(cloud: &Cloud<'_>, pieces: &[Piece], pair: [usize; 2]) -> Option<Mixture> {
    let mut line = Line::new(cloud, &pieces[pair[0]], &pieces[pair[1]]);
    if !mixture::is_plausible(&line) {
        return None;
    }
    line.add_passers(cloud, pieces, pair);
    Some(Mixture::fit(&line)).filter(|fitted| fitted.advantage > -STRONG)
}
