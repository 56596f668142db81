//! The cells of one clustering of the sample, which may be whole clusters or parts of them.

use std::collections::BTreeSet;

use ndarray::{Array2, ArrayView2, aview1};

use crate::data::Points;
use crate::estimate::counts::quantile;
use crate::kernel::{Search, blocks, squared_distance};
use crate::lloyd::flat;

/// Each piece is compared with this many of the nearest others: all of them, in a packed plane.
const NEIGHBOURS: usize = 6;

/// A row is a stray if it is this many times further from its centre than most.
const STRAY: f64 = 10.0;

/// Background noise is at least this many times thinner than the densest cluster.
const STANDS_OUT: f64 = 4.0;

/// The sample, with ties spread out, as the tests read it.
#[derive(Debug)]
pub(super) struct Cloud<'a> {
    pub points: &'a Points<'a>,
    view: ArrayView2<'a, f64>,
    /// Each column's range.
    extents: Vec<f64>,
}

/// Some rows of the sample.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub rows: Vec<usize>,
    /// The squared distance of each from `centre`, their mean.
    pub distances: Vec<f64>,
    pub centre: Vec<f64>,
    pub weight: f64,
    pub error: f64,
    /// How many rows of equal weight would say as much (Kish).
    pub observations: f64,
}

impl<'a> Cloud<'a> {
    /// `points` are in `f64`.
    pub(super) fn new(points: &'a Points<'a>) -> Self {
        let view = points.rows().view::<f64>();
        let mut bounds = vec![(f64::INFINITY, f64::NEG_INFINITY); points.dim()];
        for row in flat(&view).chunks_exact(points.dim()) {
            for ((low, high), &value) in bounds.iter_mut().zip(row) {
                (*low, *high) = (low.min(value), high.max(value));
            }
        }
        Self {
            points,
            view,
            extents: bounds.iter().map(|(low, high)| high - low).collect(),
        }
    }

    pub(super) fn row(&self, row: usize) -> &[f64] {
        crate::lloyd::centre(&self.view, row)
    }

    /// The fewest rows that can be a cluster.
    pub(super) fn least_rows(&self) -> usize {
        (self.points.len() / 5).clamp(3, 5)
    }

    /// The rows nearest to each of `centres`, leaving out those that have none.
    pub(super) fn cut(&self, centres: &Array2<f64>) -> Vec<Piece> {
        let mut members = vec![Vec::new(); centres.nrows()];
        let labels = Search::new(self.points.rows(), None, flat(centres)).labels();
        for (row, label) in labels.into_iter().enumerate() {
            members[label].push(row);
        }
        let members = members.into_iter().filter(|rows| !rows.is_empty());
        blocks::map(members, self.work(32), |rows| self.piece(rows))
    }

    /// The work of `passes` passes over the sample.
    pub(super) fn work(&self, passes: usize) -> usize {
        blocks::work(self.points.len(), self.points.dim(), passes)
    }

    /// `rows` is not empty.
    pub(super) fn piece(&self, rows: Vec<usize>) -> Piece {
        let origin = self.row(rows[0]);
        let weights = || rows.iter().map(|&row| self.points.weight(row));
        let weight: f64 = weights().sum();
        let mut centre = vec![0.0; origin.len()];
        for (&row, weight) in rows.iter().zip(weights()) {
            for ((sum, value), origin) in centre.iter_mut().zip(self.row(row)).zip(origin) {
                *sum += weight * (value - origin);
            }
        }
        for (sum, origin) in centre.iter_mut().zip(origin) {
            *sum = origin + *sum / weight;
        }
        let distance = |&row: &usize| squared_distance(self.row(row), &centre);
        let distances: Vec<f64> = rows.iter().map(distance).collect();
        Piece {
            error: weights().zip(&distances).map(|(w, d)| w * d).sum(),
            observations: weight * weight / weights().map(|w| w * w).sum::<f64>(),
            rows,
            distances,
            centre,
            weight,
        }
    }

    /// `piece` without the rows that lie so far out that they would drag its centre along.
    pub(super) fn without_strays(&self, mut piece: Piece) -> Piece {
        loop {
            let reach = STRAY * STRAY * quantile(&piece.distances, 0.75);
            if piece.distances.iter().all(|&distance| distance <= reach) {
                return piece;
            }
            let rows = piece.rows.iter().zip(&piece.distances);
            let near = rows.filter(|&(_, &distance)| distance <= reach);
            piece = self.piece(near.map(|(&row, _)| row).collect());
        }
    }

    /// Those of `pieces` that could be clusters: neither a few outliers nor background noise.
    pub(super) fn substantial(&self, pieces: Vec<Piece>) -> Vec<Piece> {
        let pieces: Vec<Piece> = (pieces.into_iter())
            .map(|piece| self.without_strays(piece))
            .filter(|piece| piece.rows.len() >= self.least_rows())
            .collect();
        let volumes: Vec<f64> = pieces.iter().map(|piece| self.log_volume(piece)).collect();
        let log_density = |piece: &Piece, volume: f64| piece.weight.ln() - volume;
        let densest = (pieces.iter().zip(&volumes))
            .filter(|&(_, &volume)| volume <= 0.0)
            .map(|(piece, &volume)| log_density(piece, volume))
            .reduce(f64::max);
        // Evenly filled data has wide pieces too, but none that stands out from them.
        let floor = densest.map_or(f64::INFINITY, |densest| densest - STANDS_OUT.ln());
        let kept = (pieces.into_iter().zip(volumes))
            .filter(|(piece, volume)| *volume <= 0.0 || log_density(piece, *volume) > floor);
        kept.map(|(piece, _)| piece).collect()
    }

    /// The logarithm of the share of the sample's box that `piece` fills, taken as a Gaussian.
    /// Above 0, a uniform density over the whole box describes it better.
    fn log_volume(&self, piece: &Piece) -> f64 {
        let mut squares = vec![0.0; self.extents.len()];
        for &row in &piece.rows {
            let weight = self.points.weight(row);
            for ((sum, value), mean) in squares.iter_mut().zip(self.row(row)).zip(&piece.centre) {
                *sum += weight * (value - mean).powi(2);
            }
        }
        let freedom = piece.weight * (1.0 - 1.0 / piece.rows.len() as f64);
        let two_pi_e = std::f64::consts::TAU * std::f64::consts::E;
        (squares.iter().zip(&self.extents))
            .filter(|&(_, &extent)| extent > 0.0)
            .map(|(squares, extent)| (two_pi_e * squares / freedom).ln() / 2.0 - extent.ln())
            .sum()
    }
}

impl Piece {
    /// The weight for each unit of width, which compares pieces as a projection would see them.
    pub(super) fn density(&self) -> f64 {
        self.weight
            / (self.error / self.weight)
                .sqrt()
                .max(f64::MIN_POSITIVE.sqrt())
    }
}

/// The pairs of which one is among the other's nearest, the closest first.
pub(super) fn neighbours(pieces: &[Piece]) -> Vec<[usize; 2]> {
    let distance = |[a, b]: [usize; 2]| squared_distance(&pieces[a].centre, &pieces[b].centre);
    // The bits of non-negative floats sort as the floats do.
    let mut pairs = BTreeSet::new();
    for a in 0..pieces.len() {
        let mut others: Vec<(u64, [usize; 2])> = (0..pieces.len())
            .filter(|&b| b != a)
            .map(|b| [a.min(b), a.max(b)])
            .map(|pair| (distance(pair).to_bits(), pair))
            .collect();
        others.sort_unstable();
        pairs.extend(others.into_iter().take(NEIGHBOURS));
    }
    pairs.into_iter().map(|(_, pair)| pair).collect()
}

/// The mean of each group of pieces, one a row.
pub(super) fn means(groups: &[Vec<Piece>], dim: usize) -> Array2<f64> {
    let mut means = Array2::zeros((groups.len(), dim));
    for (mut mean, group) in means.rows_mut().into_iter().zip(groups) {
        let total: f64 = group.iter().map(|piece| piece.weight).sum();
        for piece in group {
            mean.scaled_add(piece.weight / total, &aview1(&piece.centre));
        }
    }
    means
}
