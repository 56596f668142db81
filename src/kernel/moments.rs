//! Per-cluster sums that follow rows as they change cluster.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::distance::with_known_dim;
use super::element::Element;
use super::labels::{Move, UNASSIGNED};
use super::prefetch::prefetch_row;
use super::rows::{Rows, with_values};

/// The scalar sums of one cluster.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub rows: i64,
    pub weight: f64,
    /// Σ w‖x − anchor‖².
    pub scatter: f64,
    /// `weight` and `scatter` with every term counted as positive: their rounding scales with these.
    pub weight_turnover: f64,
    pub scatter_turnover: f64,
}

/// Sums over the rows of each cluster, measured from an anchor point of that cluster.
#[derive(Clone, Debug, Default)]
pub(crate) struct Moments {
    pub tallies: Vec<Tally>,
    /// Σ w(x − anchor), a row a cluster.
    pub offsets: Vec<f64>,
}

impl Moments {
    /// What `moves` change in the sums. `labels` holds the clusters that the rows moved to.
    pub(crate) fn of_moves(
        rows: &Rows<'_>,
        weights: Option<&[f64]>,
        labels: &[u32],
        anchors: &[f64],
        moves: &[Vec<Move>],
    ) -> Self {
        let mut change = Self {
            tallies: vec![Tally::default(); anchors.len() / rows.dim()],
            offsets: vec![0.0; anchors.len()],
        };
        for moves in moves {
            with_values!(rows, values => dispatch!(rows.level(), simd => {
                with_known_dim!(rows.dim(), dim => {
                    for (i, &Move { row, from }) in moves.iter().enumerate() {
                        if dim >= 8 && let Some(ahead) = moves.get(i + 12) {
                            prefetch_row(values, ahead.row as usize, dim);
                        }
                        let row = row as usize;
                        let weight = weights.map_or(1.0, |weights| weights[row]);
                        let values = &values[row * dim..][..dim];
                        change.count(simd, values, anchors, labels[row], weight, 1);
                        if from != UNASSIGNED {
                            change.count(simd, values, anchors, from, weight, -1);
                        }
                    }
                })
            }));
        }
        change
    }

    /// Adds a row to a cluster (`sign` 1), or takes it out (`sign` −1).
    #[inline(always)]
    fn count<S: Simd, F: Element>(
        &mut self,
        simd: S,
        row: &[F],
        anchors: &[f64],
        cluster: u32,
        weight: f64,
        sign: i64,
    ) {
        let (start, dim) = (cluster as usize * row.len(), row.len());
        let signed_weight = sign as f64 * weight;
        let (row, row_tail) = row.as_chunks::<8>();
        let (anchor, anchor_tail) = anchors[start..][..dim].as_chunks::<8>();
        let (offset, offset_tail) = self.offsets[start..][..dim].as_chunks_mut::<8>();

        let mut distance = 0.0;
        if !row.is_empty() {
            let mut squares = f64x8::splat(simd, 0.0);
            for ((x, a), sum) in row.iter().zip(anchor).zip(offset) {
                let difference = F::load_wide(simd, x) - f64x8::load_array_ref(simd, a);
                squares += difference * difference;
                (f64x8::load_array_ref(simd, sum) + difference * signed_weight).store_array(sum);
            }
            distance = squares.reduce_sum();
        }
        for ((&x, a), sum) in row_tail.iter().zip(anchor_tail).zip(offset_tail) {
            let difference = x.into() - a;
            distance += difference * difference;
            *sum += difference * signed_weight;
        }

        self.tallies[cluster as usize].add(&Tally {
            rows: sign,
            weight: signed_weight,
            scatter: signed_weight * distance,
            weight_turnover: weight,
            scatter_turnover: weight * distance,
        });
    }

    /// Adds sums that were measured from the same anchors.
    pub(crate) fn add(&mut self, change: &Self) {
        for (tally, change) in self.tallies.iter_mut().zip(&change.tallies) {
            tally.add(change);
        }
        for (offset, change) in self.offsets.iter_mut().zip(&change.offsets) {
            *offset += change;
        }
    }
}

impl Tally {
    #[inline(always)]
    fn add(&mut self, change: &Self) {
        self.rows += change.rows;
        self.weight += change.weight;
        self.scatter += change.scatter;
        self.weight_turnover += change.weight_turnover;
        self.scatter_turnover += change.scatter_turnover;
    }
}
