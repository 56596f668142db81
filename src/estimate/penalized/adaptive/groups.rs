//! From pieces to clusters: divide the pieces that hold a valley, and join those with none between.

use super::length::row_cost;
use super::line::Line;
use super::pieces::{Cloud, Piece, neighbours};
use super::valley::{self, CONVINCING, SIGNIFICANT};
use crate::estimate::sweep::halve;
use crate::kernel::blocks;

/// A piece is halved at most this many times over.
const DIVISIONS: usize = 3;

/// A piece joins two groups only if it has this share of the density of the lower one's peak.
/// Otherwise tails and noise would chain clusters together.
const BRIDGE: f64 = 0.5;

/// Pieces, by the cluster that they belong to. Outliers and background noise are in none.
#[derive(Debug)]
pub(super) struct Groups {
    pub members: Vec<Vec<Piece>>,
    /// The depth of the shallowest valley between two groups, in standard errors.
    pub shallowest: f64,
}

impl Groups {
    pub(super) fn len(&self) -> usize {
        self.members.len()
    }
}

/// The two halves of `piece`, once any few outliers are set aside, and the valley between them.
pub(super) fn halves(cloud: &Cloud<'_>, piece: &Piece) -> Option<([Piece; 2], f64)> {
    let mut rows = piece.rows.clone();
    for _ in 0..4 {
        // Unweighted, because remote rows were oversampled to be noticed here.
        let mut sides = halve(cloud.points, &rows, |_| 1.0)?.is_second.into_iter();
        let (second, first): (Vec<_>, Vec<_>) =
            rows.iter().partition(|_| sides.next() == Some(true));
        if first.len().min(second.len()) >= cloud.least_rows() {
            let halves = [first, second].map(|rows| cloud.piece(rows));
            let depth = valley::depth(&Line::new(cloud, &halves[0], &halves[1]));
            return Some((halves, depth));
        }
        rows = std::cmp::max_by_key(first, second, Vec::len);
    }
    None
}

/// Divides each piece whose halves have a valley between them and a shorter description.
///
/// The sweep spends its centres on the largest errors, and can pass over a small or tight cluster.
pub(super) fn divide(cloud: &Cloud<'_>, pieces: Vec<Piece>) -> Vec<Piece> {
    fn parts(cloud: &Cloud<'_>, piece: Piece, divisions: usize) -> Vec<Piece> {
        let cost =
            |weights: &[f64], errors: &[f64]| row_cost(weights, errors, cloud.points.dim(), 0.0);
        match (divisions > 0).then(|| halves(cloud, &piece)).flatten() {
            Some(([a, b], depth))
                if depth > CONVINCING
                    && cost(&[a.weight, b.weight], &[a.error, b.error])
                        < cost(&[piece.weight], &[piece.error]) =>
            {
                let halves = [a, b].into_iter();
                halves
                    .flat_map(|half| parts(cloud, half, divisions - 1))
                    .collect()
            }
            _ => vec![piece],
        }
    }
    let divided = blocks::map(pieces.into_iter(), cloud.work(256), |piece| {
        parts(cloud, piece, DIVISIONS)
    });
    divided.into_iter().flatten().collect()
}

/// Joins neighbours that have no valley between them, from the densest piece down.
pub(super) fn join(cloud: &Cloud<'_>, pieces: Vec<Piece>) -> Groups {
    let mut pieces = cloud.substantial(pieces);
    pieces.sort_by(|a, b| b.density().total_cmp(&a.density()));
    let mut links = blocks::map(neighbours(&pieces).into_iter(), cloud.work(512), |pair| {
        (pair, valley::between(cloud, &pieces, pair))
    });
    // By the sparser piece, and then the shallowest first.
    links.sort_by(|a, b| a.0[1].cmp(&b.0[1]).then(a.1.total_cmp(&b.1)));

    // A long chain of pieces has more chances to break.
    let threshold = (SIGNIFICANT.powi(2) + 2.0 * (pieces.len() as f64 / 2.0).ln()).sqrt();
    // Each group goes by its densest piece.
    let mut peaks: Vec<usize> = (0..pieces.len()).collect();
    for &([denser, sparser], _) in links.iter().filter(|link| link.1 < threshold) {
        let (a, b) = (peaks[denser], peaks[sparser]);
        let (higher, lower) = (a.min(b), a.max(b));
        if can_bridge(&pieces[sparser], &pieces[lower]) {
            let absorbed = peaks.iter_mut().filter(|peak| **peak == lower);
            absorbed.for_each(|peak| *peak = higher);
        }
    }

    let valleys = links.iter().filter(|([a, b], _)| peaks[*a] != peaks[*b]);
    let shallowest = valleys.map(|link| link.1).fold(f64::INFINITY, f64::min);
    let mut members = vec![Vec::new(); pieces.len()];
    for (piece, peak) in pieces.into_iter().zip(peaks) {
        members[peak].push(piece);
    }
    members.retain(|group| !group.is_empty());
    Groups {
        members,
        shallowest,
    }
}

/// Whether `piece` is dense enough, within sampling error, to carry the group of `peak` with it.
fn can_bridge(piece: &Piece, peak: &Piece) -> bool {
    let error = |piece: &Piece| (piece.rows.len() as f64).sqrt().recip();
    piece.density() * (1.0 + 2.0 * error(piece)) >= BRIDGE * peak.density() * (1.0 - error(peak))
}
