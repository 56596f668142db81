//! Divides the pieces that hold more than one cluster.
//!
//! The sweep spends its centres on the largest errors, and can pass over a small or tight cluster.

use super::length::row_cost;
use super::line::Line;
use super::pieces::{Cloud, Piece};
use super::valley::{self, CONVINCING};
use crate::estimate::sweep::halve_weighted;
use crate::kernel::blocks;

/// A piece is cut at most this many times over.
const DIVISIONS: usize = 3;

/// Two parts of a piece, and the depth of the valley between them.
pub(super) struct Cut {
    parts: [Piece; 2],
    pub depth: f64,
}

impl Cut {
    /// Cuts `piece` across its longest axis. Weights are ignored, because remote rows were
    /// oversampled in order to be noticed.
    pub(super) fn through_middle(cloud: &Cloud<'_>, piece: &Piece) -> Option<Self> {
        Self::new(cloud, piece, |_| 1.0)
    }

    /// Cuts `piece` as its outer rows alone would have it, which finds a small group far out.
    fn at_fringe(cloud: &Cloud<'_>, piece: &Piece) -> Option<Self> {
        let typical = piece.error / piece.weight;
        Self::new(cloud, piece, |distance| (distance - typical).max(0.0))
    }

    /// Each row weighs `weight(its squared distance from the centre)`. A few outliers that would
    /// make a part of their own are set aside.
    fn new(cloud: &Cloud<'_>, piece: &Piece, weight: impl Fn(f64) -> f64) -> Option<Self> {
        let weights = piece.distances.iter().map(|&distance| weight(distance));
        let mut rows: Vec<(usize, f64)> = piece.rows.iter().copied().zip(weights).collect();
        for _ in 0..4 {
            let mut sides = halve_weighted(cloud.points, &rows)?.is_second.into_iter();
            let (second, first): (Vec<(usize, f64)>, Vec<_>) =
                rows.iter().partition(|_| sides.next() == Some(true));
            if first.len().min(second.len()) >= cloud.least_rows() {
                let parts =
                    [first, second].map(|part| cloud.piece(part.iter().map(|row| row.0).collect()));
                let depth = valley::depth(&Line::new(cloud, &parts[0], &parts[1]));
                return Some(Self { parts, depth });
            }
            rows = std::cmp::max_by_key(first, second, Vec::len);
        }
        None
    }

    /// Whether it follows a valley, and the parts have a shorter description than `whole`.
    fn is_real(&self, whole: &Piece) -> bool {
        let ([a, b], dim) = (&self.parts, whole.centre.len());
        self.depth > CONVINCING
            && row_cost(&[a.weight, b.weight], &[a.error, b.error], dim, 0.0)
                < row_cost(&[whole.weight], &[whole.error], dim, 0.0)
    }
}

/// `pieces`, after every cut that is real.
pub(super) fn divide(cloud: &Cloud<'_>, pieces: Vec<Piece>) -> Vec<Piece> {
    fn parts(cloud: &Cloud<'_>, piece: Piece, divisions: usize) -> Vec<Piece> {
        let cut = [Cut::through_middle, Cut::at_fringe]
            .iter()
            .filter(|_| divisions > 0)
            .find_map(|cut| cut(cloud, &piece).filter(|cut| cut.is_real(&piece)));
        match cut {
            Some(cut) => (cut.parts.into_iter())
                .flat_map(|part| parts(cloud, part, divisions - 1))
                .collect(),
            None => vec![piece],
        }
    }
    let divided = blocks::map(pieces.into_iter(), cloud.work(256), |piece| {
        parts(cloud, piece, DIVISIONS)
    });
    divided.into_iter().flatten().collect()
}
