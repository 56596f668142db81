//! Joins pieces into clusters wherever no valley lies between them.

use super::length::row_cost;
use super::pieces::{Cloud, Piece, means, neighbours};
use super::valley::{self, SIGNIFICANT};
use crate::kernel::{blocks, squared_distance};
use crate::lloyd::centre;

/// A valley shallower than this, in standard errors, is what even data usually shows.
const LEVEL: f64 = 2.0;

/// A piece joins two groups only if it has this share of the density of the lower one's peak.
/// Otherwise tails and noise would chain clusters together.
const BRIDGE: f64 = 0.5;

/// Links up to this many times the squared length of another lie along the same border.
const SAME_BORDER: f64 = 1.5;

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

    /// The nats a row that it takes to describe the grouped rows, each group as one round cluster.
    pub(super) fn row_cost(&self, dim: usize) -> f64 {
        let means = means(&self.members, dim);
        let sums = |(index, group): (usize, &Vec<Piece>)| -> (f64, f64) {
            let offset = |piece: &Piece| squared_distance(&piece.centre, centre(&means, index));
            let errors = group
                .iter()
                .map(|piece| piece.error + piece.weight * offset(piece));
            (group.iter().map(|piece| piece.weight).sum(), errors.sum())
        };
        let (weights, errors): (Vec<_>, Vec<_>) = self.members.iter().enumerate().map(sums).unzip();
        row_cost(&weights, &errors, dim, 0.0)
    }
}

/// Two neighbouring pieces, the denser first, and the valley between them.
struct Link {
    pair: [usize; 2],
    depth: f64,
    squared_length: f64,
}

/// Pieces from the densest down, as they are being joined.
struct Joining {
    pieces: Vec<Piece>,
    links: Vec<Link>,
    /// For each piece, the densest one of its group.
    peaks: Vec<usize>,
}

/// Joins the neighbours that are level, and then those with too shallow a valley to be sure of.
pub(super) fn join(cloud: &Cloud<'_>, pieces: Vec<Piece>) -> Groups {
    let mut joining = Joining::new(cloud, pieces);
    // A long chain of pieces has more chances to break.
    let pairs = (joining.pieces.len() as f64 / 2.0).max(1.0);
    let threshold = (SIGNIFICANT.powi(2) + 2.0 * pairs.ln()).sqrt();
    joining.join_where(|_, link| link.depth < LEVEL);
    joining.join_where(|joining, link| {
        link.depth < threshold && joining.border_depth(link) < threshold
    });
    joining.into_groups()
}

impl Joining {
    fn new(cloud: &Cloud<'_>, pieces: Vec<Piece>) -> Self {
        let mut pieces = cloud.substantial(pieces);
        pieces.sort_by(|a, b| b.density().total_cmp(&a.density()));
        let link = |pair @ [a, b]: [usize; 2]| Link {
            pair,
            depth: valley::between(cloud, &pieces, pair),
            squared_length: squared_distance(&pieces[a].centre, &pieces[b].centre),
        };
        let mut links = blocks::map(neighbours(&pieces).into_iter(), cloud.work(512), link);
        // Each piece in turn goes first to the denser neighbour that it is least parted from.
        links.sort_by(|a, b| a.pair[1].cmp(&b.pair[1]).then(a.depth.total_cmp(&b.depth)));
        Self {
            peaks: (0..pieces.len()).collect(),
            pieces,
            links,
        }
    }

    /// The two groups that `link` lies between, the one with the higher peak first.
    fn ends(&self, link: &Link) -> [usize; 2] {
        let [a, b] = link.pair.map(|piece| self.peaks[piece]);
        [a.min(b), a.max(b)]
    }

    fn join_where(&mut self, is_open: impl Fn(&Self, &Link) -> bool) {
        for link in &self.links {
            let [higher, lower] = self.ends(link);
            let (bridge, peak) = (&self.pieces[link.pair[1]], &self.pieces[lower]);
            if higher != lower && can_bridge(bridge, peak) && is_open(self, link) {
                let absorbed = self.peaks.iter_mut().filter(|peak| **peak == lower);
                absorbed.for_each(|peak| *peak = higher);
            }
        }
    }

    /// The mean depth along the border that `link` crosses. Where two long groups lie side by
    /// side, one doubtful place does not outweigh the valley everywhere else.
    fn border_depth(&self, link: &Link) -> f64 {
        let ends = self.ends(link);
        let size = |group| self.peaks.iter().filter(|&&peak| peak == group).count();
        if ends.map(size).contains(&1) {
            return link.depth;
        }
        let reach = SAME_BORDER * link.squared_length;
        let depths: Vec<f64> = (self.links.iter())
            .filter(|other| self.ends(other) == ends && other.squared_length <= reach)
            .map(|other| other.depth.min(2.0 * SIGNIFICANT))
            .collect();
        depths.iter().sum::<f64>() / depths.len() as f64
    }

    fn into_groups(self) -> Groups {
        let between = self.links.iter().filter(|link| {
            let [higher, lower] = self.ends(link);
            higher != lower
        });
        let shallowest = between.map(|link| link.depth).fold(f64::INFINITY, f64::min);
        let mut members = vec![Vec::new(); self.pieces.len()];
        for (piece, peak) in self.pieces.into_iter().zip(self.peaks) {
            members[peak].push(piece);
        }
        members.retain(|group| !group.is_empty());
        Groups {
            members,
            shallowest,
        }
    }
}

/// Whether `piece` is dense enough, within sampling error, to carry the group of `peak` with it.
fn can_bridge(piece: &Piece, peak: &Piece) -> bool {
    let error = |piece: &Piece| piece.observations.sqrt().recip();
    piece.density() * (1.0 + 2.0 * error(piece)) >= BRIDGE * peak.density() * (1.0 - error(peak))
}
