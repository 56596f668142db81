//! Per-cluster sums that follow rows as they change cluster.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::distance::with_known_dim;
use super::element::Element;
use super::labels::{Move, UNASSIGNED};
use super::prefetch::prefetch_row;
use super::rows::{Rows, with_values};

/// The scalar sums of one cluster.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scalars {
    pub rows: i64,
    pub weight: f64,
    /// Σ w‖x − anchor‖².
    pub scatter: f64,
    /// `weight` and `scatter` with every term taken as positive. These bound their rounding errors.
    pub absolute_weight: f64,
    pub absolute_scatter: f64,
}

/// Sums over the rows of each cluster, measured from an anchor point of that cluster.
#[derive(Clone, Debug, Default)]
pub(crate) struct Moments {
    pub scalars: Vec<Scalars>,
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
            scalars: vec![Scalars::default(); anchors.len() / rows.dim()],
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
                        change.accumulate(simd, values, anchors, labels[row], weight, 1);
                        if from != UNASSIGNED {
                            change.accumulate(simd, values, anchors, from, weight, -1);
                        }
                    }
                })
            }));
        }
        change
    }

    /// Adds a row to a cluster (`sign` 1), or takes it out (`sign` −1).
    #[inline(always)]
    fn accumulate<S: Simd, F: Element>(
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

        self.scalars[cluster as usize].add(&Scalars {
            rows: sign,
            weight: signed_weight,
            scatter: signed_weight * distance,
            absolute_weight: weight,
            absolute_scatter: weight * distance,
        });
    }

    /// Adds sums that were measured from the same anchors.
    pub(crate) fn add(&mut self, change: &Self) {
        for (sums, change) in self.scalars.iter_mut().zip(&change.scalars) {
            sums.add(change);
        }
        for (offset, change) in self.offsets.iter_mut().zip(&change.offsets) {
            *offset += change;
        }
    }
}

impl Scalars {
    #[inline(always)]
    fn add(&mut self, change: &Self) {
        self.rows += change.rows;
        self.weight += change.weight;
        self.scatter += change.scatter;
        self.absolute_weight += change.absolute_weight;
        self.absolute_scatter += change.absolute_scatter;
    }
}
