//! The mean and the error of each cluster, kept up to date from the rows that move.
//!
//! Running sums lose digits when something huge passes through them: a far outlier, a heavy row.
//! Each cluster therefore also sums the absolute values of its terms, and is recomputed once those
//! far exceed the sum. It is then measured from one of its rows, so equal rows give their own value.

use super::engine::Layout;
use crate::kernel::{Moments, Move, Scalars, blocks};

/// The largest ratio of the absolute terms to their sum. It leaves the sum eight good digits.
const MAX_CANCELLATION: f64 = 1e7;

#[derive(Clone, Debug)]
pub(super) struct Totals {
    dim: usize,
    anchors: Vec<f64>,
    moments: Moments,
}

impl Totals {
    pub(super) fn new(dim: usize) -> Self {
        Self {
            dim,
            anchors: Vec::new(),
            moments: Moments::default(),
        }
    }

    /// The totals of only the rows in `joins`, which `labels` gives to `centres`.
    pub(super) fn of_batch(
        layout: Layout<'_>,
        labels: &[u32],
        centres: &[f64],
        joins: &[Vec<Move>],
    ) -> Self {
        let mut totals = Self {
            anchors: centres.to_vec(),
            ..Self::new(layout.rows.dim())
        };
        totals.resize(centres.len() / totals.dim);
        totals.add(layout, labels, joins);
        let rows = joins.iter().flatten().map(|join| join.row as usize);
        totals.recompute_imprecise(layout, labels, rows);
        totals
    }

    /// Follows `moves`, which have led to `labels` for `centres`.
    pub(super) fn follow(
        &mut self,
        layout: Layout<'_>,
        labels: &[u32],
        centres: &[f64],
        moves: Vec<Vec<Move>>,
    ) {
        // Clusters that are being dropped still have rows to give away.
        let k = centres.len() / self.dim;
        self.resize(k.max(self.len()));
        for (cluster, centre) in centres.chunks_exact(self.dim).enumerate() {
            if self.rows(cluster) == 0 {
                self.clear(cluster, centre);
            }
        }
        let has_moves = moves.iter().any(|moves| !moves.is_empty());
        self.add(layout, labels, &moves);
        drop(moves);
        self.resize(k);
        if has_moves {
            self.recompute_imprecise(layout, labels, 0..labels.len());
        }
    }

    /// The number of clusters.
    pub(super) fn len(&self) -> usize {
        self.moments.scalars.len()
    }

    pub(super) fn rows(&self, cluster: usize) -> i64 {
        self.moments.scalars[cluster].rows
    }

    pub(super) fn weight(&self, cluster: usize) -> f64 {
        self.moments.scalars[cluster].weight
    }

    /// Writes the mean of a cluster that has rows to `mean`.
    pub(super) fn mean(&self, cluster: usize, mean: &mut [f64]) {
        let (weight, start) = (self.weight(cluster), cluster * self.dim);
        let sums = self.anchors[start..]
            .iter()
            .zip(&self.moments.offsets[start..]);
        for (mean, (anchor, offset)) in mean.iter_mut().zip(sums) {
            *mean = anchor + offset / weight;
        }
    }

    /// A cluster's weighted squared error about `point`.
    pub(super) fn error(&self, cluster: usize, point: &[f64]) -> f64 {
        if self.rows(cluster) == 0 {
            return 0.0;
        }
        let (weight, start) = (self.weight(cluster), cluster * self.dim);
        let anchor = &self.anchors[start..][..self.dim];
        let offsets = &self.moments.offsets[start..][..self.dim];
        let share = weight.recip();
        let gap = sum_of([point, anchor, offsets], |[point, anchor, offset]| {
            (offset * share - (point - anchor)).powi(2)
        });
        self.error_about_mean(cluster).max(0.0) + weight * gap
    }

    fn error_about_mean(&self, cluster: usize) -> f64 {
        let scatter = self.moments.scalars[cluster].scatter;
        let offsets = &self.moments.offsets[cluster * self.dim..][..self.dim];
        let share = self.weight(cluster).recip();
        scatter - sum_of([offsets], |[offset]| offset * (offset * share))
    }

    /// Adds the sums of `moves` in batches that depend on nothing but the moves.
    fn add(&mut self, layout: Layout<'_>, labels: &[u32], moves: &[Vec<Move>]) {
        // Each batch has its own k × dim table, so it needs many more than k moves.
        let least = (8 * self.len()).max(blocks::rows_per_block(self.dim, 0) / 2);
        let total: usize = moves.iter().map(Vec::len).sum();
        let (size, mut count) = (least.max(total.div_ceil(32)), 0);
        let batches = moves.split_inclusive(|moves| {
            count = if count >= size {
                moves.len()
            } else {
                count + moves.len()
            };
            count >= size
        });
        let changes = blocks::map(batches, 4 * blocks::work(total, self.dim, 0), |batch| {
            Moments::of_moves(layout.rows, layout.weights, labels, &self.anchors, batch)
        });
        for change in &changes {
            self.moments.add(change);
        }
    }

    /// Adds up again each cluster whose sums, which are over `rows`, have lost too many digits.
    fn recompute_imprecise(
        &mut self,
        layout: Layout<'_>,
        labels: &[u32],
        rows: impl Iterator<Item = usize>,
    ) {
        let k = self.len();
        let is_imprecise: Vec<bool> = (0..k).map(|cluster| self.is_imprecise(cluster)).collect();
        if !is_imprecise.contains(&true) {
            return;
        }
        // The heaviest row cannot lie far from the mean, compared with the error about it.
        let mut heaviest: Vec<Option<usize>> = vec![None; k];
        let mut members = Vec::new();
        for row in rows.filter(|&row| is_imprecise[labels[row] as usize]) {
            let anchor = heaviest[labels[row] as usize].get_or_insert(row);
            if layout.weight(row) > layout.weight(*anchor) {
                *anchor = row;
            }
            members.push(Move::joining(row));
        }
        for (cluster, row) in heaviest.into_iter().enumerate() {
            if let Some(row) = row {
                self.clear(cluster, &layout.rows.row(row));
            }
        }
        self.add(layout, labels, &[members]);
    }

    fn is_imprecise(&self, cluster: usize) -> bool {
        let sums = self.moments.scalars[cluster];
        if sums.rows == 0 {
            return false;
        }
        let error = self.error_about_mean(cluster);
        // Put this way round, sums that have overflowed count as imprecise.
        let is_sound = sums.absolute_weight <= MAX_CANCELLATION * sums.weight
            && sums.absolute_scatter <= MAX_CANCELLATION * error
            && error.is_finite();
        !is_sound
    }

    fn clear(&mut self, cluster: usize, anchor: &[f64]) {
        self.anchors[cluster * self.dim..][..self.dim].copy_from_slice(anchor);
        self.moments.offsets[cluster * self.dim..][..self.dim].fill(0.0);
        self.moments.scalars[cluster] = Scalars::default();
    }

    fn resize(&mut self, k: usize) {
        self.anchors.resize(k * self.dim, 0.0);
        self.moments.offsets.resize(k * self.dim, 0.0);
        self.moments.scalars.resize(k, Scalars::default());
    }
}

/// The sum of `term` over the columns of `points`, in lanes that do not wait for each other.
fn sum_of<const N: usize>(points: [&[f64]; N], term: impl Fn([f64; N]) -> f64) -> f64 {
    const LANES: usize = 8;
    let parts = points.map(<[f64]>::as_chunks::<LANES>);
    let mut sums = [0.0; LANES];
    for chunk in 0..parts[0].0.len() {
        let chunks = parts.map(|(chunks, _)| &chunks[chunk]);
        for (lane, sum) in sums.iter_mut().enumerate() {
            *sum += term(chunks.map(|chunk| chunk[lane]));
        }
    }
    let tail = (0..parts[0].1.len()).map(|at| term(parts.map(|(_, tail)| tail[at])));
    if parts[0].0.is_empty() {
        tail.sum()
    } else {
        tail.chain(sums).sum()
    }
}
